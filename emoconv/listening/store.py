"""A listening test's SQLite file: its samples, each listener's trials, and their ratings."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from emoconv.errors import EmoconvError
from emoconv.util.files import write_bytes

FORMAT_VERSION = 2
DATABASE = "ratings.sqlite"

_LOCK_WAIT_SECONDS = 60
_SCHEMA = """
PRAGMA user_version = 1;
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
_TO_VERSION_2 = """
BEGIN IMMEDIATE;
ALTER TABLE samples ADD target_emotion TEXT;
ALTER TABLE samples ADD versus TEXT;
ALTER TABLE samples ADD versus_digest TEXT;
ALTER TABLE samples ADD beeps INTEGER;
ALTER TABLE trials ADD emotion TEXT;
ALTER TABLE trials ADD more_natural INTEGER CHECK (more_natural BETWEEN -2 AND 2);
ALTER TABLE trials ADD nearer_target INTEGER CHECK (nearer_target BETWEEN -2 AND 2);
ALTER TABLE trials ADD swapped INTEGER;
ALTER TABLE trials ADD shown_at REAL;
ALTER TABLE trials ADD seconds REAL;
PRAGMA user_version = 2;
COMMIT;
"""
_RATING_COLUMNS = (
    *("listener", "position", "kind", "system", "file", "level", "voice", "digest", "naturalness"),
    *("arousal", "same_speaker", "rated_at", "seconds", "target_emotion", "emotion", "beeps"),
    *("versus", "versus_digest", "more_natural", "nearer_target", "audio", "checks_left"),
)
_OF_LISTENER = "listener = (SELECT id FROM listeners WHERE token = ?)"


class Sample(NamedTuple):
    kind: Literal["converted", "pair", "real", "check", "trap"]
    system: str | None
    file: str  # the source's name
    level: float | None
    voice: str
    digest: str  # of the file that it was made from
    audio: str  # relative to the test's folder
    reference: str  # of a pair, the other system's
    target_emotion: str | None = None
    versus: str | None = None  # the other system of a pair
    versus_digest: str | None = None
    beeps: int | None = None  # that a trap ends in


class Candidate(NamedTuple):
    id: int
    kind: str
    rated: int  # by so many listeners
    waiting: int = 0  # for so many more, who may never come back


class Answer(NamedTuple):
    naturalness: int | None = None
    arousal: int | None = None
    same_speaker: bool | None = None
    emotion: str | None = None
    # Of a pair, from -2 to 2: how much its `system` is preferred.
    more_natural: int | None = None
    nearer_target: int | None = None


class Trial(NamedTuple):
    sample: Sample
    swapped: bool  # whether a pair's other system is played first
    shown_at: float | None  # seconds since 1970
    answer: Answer | None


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
            self._version = version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT_VERSION:
                raise EmoconvError(f"{self.path}: has format version {version}; upgrade emoconv")
            self.settings = json.loads(database.execute("SELECT json FROM settings").fetchone()[0])

    @classmethod
    def create(
        cls, folder: Path, settings: Mapping[str, Any], samples: Sequence[Sample]
    ) -> "RatingStore":
        with closing(sqlite3.connect(":memory:")) as database:
            database.executescript(_SCHEMA + _TO_VERSION_2)
            database.execute("INSERT INTO settings VALUES (?)", [json.dumps(settings)])
            database.executemany(
                f"INSERT INTO samples VALUES (NULL{', ?' * len(Sample._fields)})", samples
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

    def get_ready(self) -> None:
        """For new ratings: with all its sounds, and in today's format. Reading needs neither."""
        with self._connection() as database:
            for (name,) in database.execute(
                "SELECT audio FROM samples UNION SELECT reference FROM samples"
            ):
                if not (sound := self.path.parent / name).is_file():
                    raise EmoconvError(
                        f"{sound}: is missing; copy a test with its hidden folder too"
                    )
            if self._version == 1:
                database.executescript(_TO_VERSION_2)
                self._version = FORMAT_VERSION

    def enrol(self, token: str, choose: Callable[[list[Candidate]], Sequence[int]]) -> None:
        """A listener, with the samples that `choose` gives, in their order. Once for a token."""
        with self._connection() as database:
            # Written first, so that nobody else chooses from the same counts.
            added = database.execute("INSERT OR IGNORE INTO listeners VALUES (NULL, ?)", [token])
            if not added.rowcount:
                return
            counts = database.execute(
                "SELECT id, kind, count(rated_at), count(sample) - count(rated_at) FROM samples "
                "LEFT JOIN trials ON sample = id GROUP BY id"
            )
            chosen = choose([*map(Candidate._make, counts)])
            database.executemany(
                "INSERT INTO trials (listener, position, sample, swapped) "
                "VALUES (?, ?, ?, random() < 0)",
                [
                    (added.lastrowid, position, sample)
                    for position, sample in enumerate(chosen, start=1)
                ],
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

    def trial(self, token: str, position: int) -> Trial | None:
        with self._connection() as database:
            row = database.execute(
                f"SELECT swapped, shown_at, rated_at, {', '.join(Answer._fields + Sample._fields)} "
                f"FROM trials JOIN samples ON sample = id WHERE {_OF_LISTENER} AND position = ?",
                [token, position],
            ).fetchone()
        if not row:
            return None
        swapped, shown_at, rated_at, *cells = row
        count = len(Answer._fields)
        sample = Sample(*cells[count:])
        answer = Answer(*cells[:count]) if rated_at else None
        return Trial(sample, sample.kind == "pair" and bool(swapped), shown_at, answer)

    def sounds(self, trial: Trial) -> dict[str, Path]:
        """By their roles on its page."""
        names = (trial.sample.audio, trial.sample.reference)[:: -1 if trial.swapped else 1]
        return {"sample": self.path.parent / names[0], "reference": self.path.parent / names[1]}

    def show(self, token: str, position: int) -> None:
        """The time taken runs from the first showing."""
        with self._connection() as database:
            database.execute(
                "UPDATE trials SET shown_at = ? "
                f"WHERE {_OF_LISTENER} AND position = ? AND shown_at IS NULL",
                [time.time(), token, position],
            )

    def rate(self, token: str, position: int, answer: Answer) -> None:
        """The first rating stands: a form that is sent twice changes nothing."""
        with self._connection() as database:
            database.execute(
                f"UPDATE trials SET {' = ?, '.join(Answer._fields)} = ?, "
                "seconds = round(? - shown_at, 2), rated_at = datetime('now') "
                f"WHERE {_OF_LISTENER} AND position = ? AND rated_at IS NULL",
                [*answer, time.time(), token, position],
            )

    def ratings(self) -> list[dict[str, Any]]:
        """What format version 1 did not store is None."""
        with self._connection() as database:
            database.row_factory = sqlite3.Row
            rows = database.execute(
                "SELECT * FROM (SELECT *, sum(kind IN ('check', 'trap') AND rated_at IS NULL) "
                "OVER (PARTITION BY listener) AS checks_left "
                "FROM trials JOIN samples ON sample = id) "
                "WHERE rated_at IS NOT NULL ORDER BY listener, position"
            )
            return [{name: row.get(name) for name in _RATING_COLUMNS} for row in map(dict, rows)]
