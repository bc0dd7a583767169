"""Sharing the cores among numpy, torch and a recording's phrases."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

_MOST_THREADS, _FEWEST_ITEMS = 4, 4

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def numpy_on_one_thread() -> Iterator[None]:
    """It and torch each keep threads spinning on all cores, which halves the speed of both."""
    with _pools().limit(limits=1):
        yield


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController().select(internal_api="openblas")


def on_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map`, for the pieces of a long recording. Only a few results wait at a time.

    One piece is too small to keep several cores busy, so each thread takes its own.
    """
    import torch

    count = min(torch.get_num_threads(), _MOST_THREADS)
    if count == 1 or len(items) < _FEWEST_ITEMS:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(count, initializer=_torch_on_one_thread) as pool:
        waiting = deque[Future[Result]]()
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > 2 * count:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _torch_on_one_thread() -> None:
    """In this thread alone, where `torch.set_num_threads` would hold for later ones too."""
    import torch

    torch.get_num_threads()  # its first call in a thread resets the number
    ThreadpoolController().limit(limits=1, user_api="openmp")
