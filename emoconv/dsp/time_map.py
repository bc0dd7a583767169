"""Between the seconds of a source and those of its conversion."""

from dataclasses import dataclass

import numpy as np

from emoconv.audio.recording import FRAME_SECONDS
from emoconv.util.spreadsheet import csv_text

CSV_COLUMNS = ("source_seconds", "result_seconds")


@dataclass(frozen=True)
class TimeMap:
    """Straight between its points, each (points,) and rising, and of slope 1 beyond them."""

    source: np.ndarray
    result: np.ndarray

    @classmethod
    def stretched(cls, stretch: np.ndarray, seconds: float) -> "TimeMap":
        """From each frame's stretch factor, and the source's length."""
        source = np.append(np.arange(len(stretch)) * FRAME_SECONDS, seconds)
        return cls(source, np.append(0, np.cumsum(np.diff(source) * stretch)))

    @classmethod
    def unchanged(cls, seconds: float) -> "TimeMap":
        return cls(np.array([0, seconds]), np.array([0, seconds]))

    @property
    def seconds(self) -> float:
        """Of the result."""
        return float(self.result[-1])

    def to_result(self, seconds: np.ndarray) -> np.ndarray:
        return seconds + np.interp(seconds, self.source, self.result - self.source)

    def to_source(self, seconds: np.ndarray) -> np.ndarray:
        return seconds + np.interp(seconds, self.result, self.source - self.result)

    def as_csv(self) -> str:
        points = np.column_stack([self.source, self.result]).round(3).tolist()
        return csv_text(CSV_COLUMNS, (dict(zip(CSV_COLUMNS, each, strict=True)) for each in points))
