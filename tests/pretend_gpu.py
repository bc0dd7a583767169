"""Apple's GPU, pretended: the arithmetic runs on the CPU, and storages only carry a tag."""

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

GPU = torch.device("mps")
_MAY_MIX = {
    "copy_",
    "__getitem__",
    "__setitem__",
    "_has_compatible_shallow_copy_type",
    "__set__",
    "expand_as",
}


def on_gpu(tensor):
    return getattr(tensor.untyped_storage(), "pretended", False)


class PretendGpu(TorchFunctionMode):
    """Fails where the real one would: on mixed devices, `.numpy()`, float64 and odd layouts."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = getattr(function, "__name__", ""), dict(kwargs or {})
        if name == "_parse_to":
            return function(*args, **kwargs)
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        there = any(map(on_gpu, tensors))
        if function == torch.Tensor.device.__get__:
            return GPU if there else function(*args)
        assert not (there and name in ("numpy", "__array__")), "numpy of a tensor on the GPU"
        if name in ("linear", "conv2d") and there:
            assert args[1].is_contiguous(), f"{name} with weights that are not contiguous"
        devices = [
            torch.device(each)
            for each in (*args[1:] * (name == "to"), kwargs.get("device"))
            if isinstance(each, str | torch.device)
        ]
        if name == "to" and isinstance(args[1], torch.Tensor) if args[1:] else False:
            devices = [GPU if on_gpu(args[1]) else torch.device("cpu")]
        if name == "cpu" or devices:
            there = name != "cpu" and devices[0].type == GPU.type
            args, kwargs = tree_map(_on_cpu, (args, kwargs))
        elif there and name not in _MAY_MIX:
            assert all(on_gpu(each) or not each.dim() for each in tensors), f"{name} mixes devices"
        elif name == "__getitem__":
            assert on_gpu(args[0]) or not there, "an index on the GPU into a tensor on the CPU"
        result = function(*args, **kwargs)
        if name in ("copy_", "__setitem__"):
            return result
        if (
            isinstance(result, torch.Tensor)
            and (devices or name == "cpu")
            and tensors
            and on_gpu(result) != there
        ):
            result = result.clone()
        for each in tree_leaves(result):
            if there and isinstance(each, torch.Tensor):
                assert each.dtype not in (torch.float64, torch.complex128), f"{name} gives float64"
                each.untyped_storage().pretended = True
        return result


def _on_cpu(value):
    is_gpu = isinstance(value, str | torch.device) and str(value).startswith(GPU.type)
    return torch.device("cpu") if is_gpu else value
