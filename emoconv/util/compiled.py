"""Loops over single periods of a voice, which are too small for numpy, go through Numba."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    """On its first call, and kept on disk. Its sums may be reordered, and other threads run on."""
    jit = partial(numba.njit, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
    try:
        return cast(Function, jit(function, cache=True))
    except RuntimeError:  # no folder can be written, as in some containers
        return cast(Function, jit(function))
