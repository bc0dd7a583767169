"""A batch of files on several processes: a launcher's, or one for each core."""

import os
import uuid
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

# As `accelerate launch` and torchrun set them, and as MPI does for Accelerate on CPUs.
_LAUNCHERS = (
    ("RANK", "WORLD_SIZE", "LOCAL_RANK"),
    ("PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"),
)
_FILES_A_PROCESS, _BYTES_A_PROCESS = 24, 3e6  # either is worth the start of one

Worker = Callable[[Any], Iterable[Any]]
_workers: dict[str, Worker] = {}


class Share(NamedTuple):
    rank: int = 0
    processes: int = 1
    local_rank: int = 0

    @property
    def alone(self) -> bool:
        return self.processes == 1

    def device(self, name: str) -> str:
        return f"cuda:{self.local_rank}" if name == "cuda" and not self.alone else name


def launched() -> Share:
    for names in _LAUNCHERS:
        if all(os.environ.get(name, "").isdecimal() for name in names):
            return Share(*(int(os.environ[name]) for name in names))
    return Share()


def on_all_cores(worker: Worker, jobs: Mapping[Path, Any]) -> Iterable[Iterable[Any]]:
    """What `worker` gives for each of `jobs.items()`, in their order."""
    size = sum(path.stat().st_size for path in jobs) if len(jobs) > 1 else 0
    if (useful := min(len(jobs), int(len(jobs) / _FILES_A_PROCESS + size / _BYTES_A_PROCESS))) < 2:
        return map(worker, jobs.items())
    from joblib import Parallel, cpu_count, delayed

    run, parallel = uuid.uuid4().hex, Parallel(min(useful, cpu_count()), return_as="generator")
    return parallel(delayed(_work)(run, worker, job) for job in jobs.items())


def _work(run: str, worker: Worker, job: Any) -> list[Any]:
    """A process keeps its first copy of the worker, and so the models that it has loaded."""
    return list(_workers.setdefault(run, worker)(job))
