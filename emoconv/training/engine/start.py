"""Starting from another model's weights, which a recipe's `init` names."""

from collections.abc import Callable, Mapping, Sequence

import torch
from torch import nn

from emoconv.errors import EmoconvError

# A weight's name -> its axis over the emotions, and where on that axis they begin.
EmotionAxis = Callable[[str], tuple[int, int] | None]


def copy_weights(
    network: nn.Module,
    start: nn.Module,
    axis_of: EmotionAxis = lambda _: None,
    emotions: Sequence[str] = (),
    start_emotions: Sequence[str] = (),
) -> None:
    """Layers and emotions that `start` lacks keep their fresh weights, and a converter its own
    recognizer.
    """
    theirs: Mapping[str, torch.Tensor] = start.state_dict()
    for name, weight in network.state_dict().items():
        if name not in theirs or name.startswith("recognizer."):
            continue
        value = theirs[name].to(weight.device)
        if (place := axis_of(name)) and _others(value, place[0]) == _others(weight, place[0]):
            axis, first = place
            fresh, rows = weight.unbind(axis), value.unbind(axis)
            known = dict(zip(start_emotions, rows[first:], strict=False))
            of_emotions = [
                known.get(each, row) for each, row in zip(emotions, fresh[first:], strict=False)
            ]
            rows = (*rows[:first], *of_emotions, *rows[first + len(start_emotions) :])
            value = torch.stack(rows, axis) if rows else weight
        if value.shape != weight.shape:
            raise EmoconvError(
                f"init: its {name} has the shape {tuple(value.shape)}, and this model's "
                f"{tuple(weight.shape)}; leave the sizes of `model` as they are"
            )
        weight.copy_(value)


def _others(weight: torch.Tensor, axis: int) -> torch.Size:
    return weight.movedim(axis, 0).shape[1:]
