"""The visitors' files, and their deletion."""

import shutil
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from emoconv.errors import EmoconvError

LONGEST_SECONDS = 600
_GRACE_SECONDS = 5  # in which a dropped connection may come back
_SWEEP_SECONDS = 1


class Visit:
    def __init__(self, folder: Path) -> None:
        self.folder, self.uploads = folder, set[Path]()
        self.left: float | None = None
        self.is_over = False
        self.wanted: dict[str, Any] = {}  # by tab: the inputs whose result is to be shown

    def new_path(self, name: str) -> Path:
        """In a folder that nobody can guess, since Gradio serves whatever it is asked for."""
        if self.is_over:
            raise EmoconvError("this visit has ended; load the page again")
        (folder := self.folder / uuid.uuid4().hex).mkdir(parents=True)
        return folder / name


class Visits:
    """All files lie under `root`, which is Gradio's own temporary folder."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._visits = dict[str, Visit]()
        self._lock = threading.Lock()
        threading.Thread(target=self._sweep_for_ever, daemon=True).start()

    def of(self, session: str | None, *uploads: str | None) -> Visit:
        with self._lock:
            visit = self._visits.setdefault(str(session), Visit(self.root / uuid.uuid4().hex))
            visit.left = None
            paths = [Path(each) for each in uploads if each]
            visit.uploads |= {path for path in paths if path.is_relative_to(self.root)}
        if not all(path.exists() for path in paths):
            raise EmoconvError("this clip has been deleted from the server; choose it again")
        return visit

    def leave(self, session: str | None) -> None:
        if visit := self._visits.get(str(session)):
            visit.left = time.monotonic()

    def _sweep_for_ever(self) -> None:
        while True:
            time.sleep(_SWEEP_SECONDS)
            self._delete_those_who_left()
            self._delete_old_files()

    def _delete_those_who_left(self) -> None:
        with self._lock:
            for session, visit in [*self._visits.items()]:
                if visit.left and time.monotonic() - visit.left > _GRACE_SECONDS:
                    self._visits.pop(session).is_over = True
                    # Gradio keeps one copy of a file that two visitors have uploaded.
                    shared = set().union(*(each.uploads for each in self._visits.values()))
                    for path in visit.uploads - shared:
                        path.unlink(missing_ok=True)
                    shutil.rmtree(visit.folder, ignore_errors=True)

    def _delete_old_files(self) -> None:
        oldest = time.time() - LONGEST_SECONDS + 2 * _SWEEP_SECONDS
        with suppress(OSError):  # one has gone meanwhile; the next sweep does the rest
            for path in [*self.root.rglob("*")]:
                if path.stat().st_mtime < oldest:
                    if path.is_file():
                        path.unlink()
                    elif not any(path.iterdir()):
                        path.rmdir()
