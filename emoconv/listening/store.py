"""A listening test's SQLite file: its samples, each listener's trials, and their ratings."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from emoconv.errors import EmoconvError
from emoconv.util.files import write_bytes

FORMAT_VERSION = 1
DATABASE = "ratings.sqlite"

_LOCK_WAIT_SECONDS = 60
_SCHEMA = f"""
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE settings (json TEXT NOT NULL);
CREATE TABLE samples (
    id INTEGER PRIMARY KEY, kind TEXT NOT NULL, system TEXT, file TEXT NOT NULL, level REAL,
    voice TEXT NOT NULL, digest TEXT NOT NULL, audio TEXT NOT NULL, reference TEXT NOT NULL
);
CREATE TABLE listeners (id INTEGER PRIMARY KEY, token TEXT NOT NULL UNIQUE);
CREATE TABLE trials (
    listener INTEGER NOT NULL REFERENCES listeners, position INTEGER NOT NULL,
    sample INTEGER NOT NULL REFERENCES samples,
    naturalness INTEGER CHECK (naturalness BETWEEN 1 AND 5),
    arousal INTEGER CHECK (arousal BETWEEN 1 AND 7),
    same_speaker INTEGER CHECK (same_speaker IN (0, 1)),
    rated_at TEXT,
    PRIMARY KEY (listener, position)
);
CREATE INDEX trials_of_a_sample ON trials (sample);
"""
_OF_LISTENER = "listener = (SELECT id FROM listeners WHERE token = ?)"


class Sample(NamedTuple):
    kind: Literal["converted", "real", "check"]
    system: str | None
    file: str  # the source's name
    level: float | None
    voice: str
    digest: str  # of the file that it was made from
    audio: str  # relative to the test's folder
    reference: str


class Candidate(NamedTuple):
    id: int
    kind: str
    uses: int  # how many listeners have it among their trials


class Progress(NamedTuple):
    position: int | None  # of the next trial, from 1; None once all are rated
    total: int


class RatingStore:
    """Every call is a transaction of its own, so threads and processes can share the file."""

    def __init__(self, location: Path) -> None:
        """`location` is the test's folder, or the file in it."""
        self.path = location / DATABASE if location.is_dir() else location
        if not self.path.is_file():
            raise EmoconvError(f"{location}: is not a listening test, as it has no {DATABASE}")
        with self._connection() as database:
            if (version := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
                raise EmoconvError(f"{self.path}: has format version {version}; upgrade emoconv")
            self.settings = json.loads(database.execute("SELECT json FROM settings").fetchone()[0])

    @classmethod
    def create(
        cls, folder: Path, settings: Mapping[str, Any], samples: Sequence[Sample]
    ) -> "RatingStore":
        with closing(sqlite3.connect(":memory:")) as database:
            database.executescript(_SCHEMA)
            database.execute("INSERT INTO settings VALUES (?)", [json.dumps(settings)])
            database.executemany(
                "INSERT INTO samples VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", samples
            )
            database.commit()
            write_bytes(folder / DATABASE, database.serialize())
        return cls(folder)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, _LOCK_WAIT_SECONDS)) as database, database:
                yield database
        except sqlite3.Error as error:
            raise EmoconvError(
                f"{self.path}: cannot be used as a listening test ({error})"
            ) from error

    def enrol(self, token: str, choose: Callable[[list[Candidate]], Sequence[int]]) -> None:
        """A new listener, with the samples that `choose` gives, in their order."""
        with self._connection() as database:
            # Written first, so that nobody else chooses from the same counts.
            listener = database.execute("INSERT INTO listeners VALUES (NULL, ?)", [token]).lastrowid
            counts = database.execute(
                "SELECT id, kind, count(sample) FROM samples "
                "LEFT JOIN trials ON sample = id GROUP BY id"
            )
            chosen = choose([*map(Candidate._make, counts)])
            database.executemany(
                "INSERT INTO trials (listener, position, sample) VALUES (?, ?, ?)",
                [(listener, position, sample) for position, sample in enumerate(chosen, start=1)],
            )

    def progress(self, token: str) -> Progress | None:
        """None for an unknown listener."""
        with self._connection() as database:
            position, total = database.execute(
                "SELECT min(CASE WHEN rated_at IS NULL THEN position END), count(*) "
                f"FROM trials WHERE {_OF_LISTENER}",
                [token],
            ).fetchone()
        return Progress(position, total) if total else None

    def sounds(self, token: str, position: int) -> dict[str, Path]:
        """A trial's `sample` and `reference`; empty if there is no such trial."""
        with self._connection() as database:
            names = database.execute(
                "SELECT audio, reference FROM trials JOIN samples ON sample = id "
                f"WHERE {_OF_LISTENER} AND position = ?",
                [token, position],
            ).fetchone()
        roles = zip(("sample", "reference"), names or (), strict=False)
        return {role: self.path.parent / name for role, name in roles}

    def rate(
        self, token: str, position: int, naturalness: int, arousal: int, same_speaker: bool
    ) -> None:
        """The first rating stands: a form that is sent twice changes nothing."""
        with self._connection() as database:
            database.execute(
                "UPDATE trials SET naturalness = ?, arousal = ?, same_speaker = ?, "
                f"rated_at = datetime('now') "
                f"WHERE {_OF_LISTENER} AND position = ? AND rated_at IS NULL",
                [naturalness, arousal, same_speaker, token, position],
            )

    def ratings(self) -> list[dict[str, Any]]:
        with self._connection() as database:
            database.row_factory = sqlite3.Row
            rows = database.execute(
                "SELECT listener, position, kind, system, file, level, voice, digest, naturalness, "
                "arousal, same_speaker, rated_at FROM trials JOIN samples ON sample = id "
                "WHERE rated_at IS NOT NULL ORDER BY listener, position"
            )
            return [*map(dict, rows)]
