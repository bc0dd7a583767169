"""A batch of files on a process for each core."""

import uuid
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

_FILES_A_PROCESS, _BYTES_A_PROCESS = 24, 3e6  # either is worth the start of one

Worker = Callable[[Any], Iterable[Any]]
_workers: dict[str, Worker] = {}


def on_all_cores(worker: Worker, jobs: Mapping[Path, Any]) -> Iterable[Iterable[Any]]:
    """What `worker` gives for each of `jobs.items()`, in their order."""
    size = sum(path.stat().st_size for path in jobs) if len(jobs) > 1 else 0
    useful = min(len(jobs), int(len(jobs) / _FILES_A_PROCESS + size / _BYTES_A_PROCESS))
    if useful < 2:
        return map(worker, jobs.items())
    from joblib import Parallel, cpu_count, delayed

    run = uuid.uuid4().hex
    parallel = Parallel(min(useful, cpu_count()), return_as="generator")
    return parallel(delayed(_work)(run, worker, job) for job in jobs.items())


def _work(run: str, worker: Worker, job: Any) -> list[Any]:
    """A process keeps its first copy of the worker, and so the models that it has loaded."""
    return list(_workers.setdefault(run, worker)(job))
