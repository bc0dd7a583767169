"""The clips that a report shows and plays: a few from all over the data, and the worst."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from emoconv.audio.reading import read_audio
from emoconv.audio.recording import SPEECH_RATE
from emoconv.dsp.plots import spectrograms
from emoconv.emotion.names import adjective
from emoconv.evaluation.report.figures import figure_address, sound_address
from emoconv.evaluation.scores import Row

EXCERPT_SECONDS = 20
_EXAMPLES = 3
_WORST = 2
# The columns that each kind of failure needs, and how bad a row is.
_FAILURES: dict[str, tuple[str, Callable[[Row], float]]] = {
    "Levels off the target": (
        "arousal",
        lambda row: abs(row["arousal"] - (row["level"] or row["arousal"])),
    ),
    "SIG lost": ("dnsmos_sig", lambda row: row["source_dnsmos_sig"] - row["dnsmos_sig"]),
    "Word error rate": ("words", lambda row: row["word_errors"] / row["words"]),
    "Speaker cosine lost": ("speaker_cosine", lambda row: 1 - row["speaker_cosine"]),
}


def _excerpt(path: Path) -> np.ndarray:
    return read_audio(path).speech[: EXCERPT_SECONDS * SPEECH_RATE]


def describe(row: Row) -> str:
    """Its target."""
    if row["target_emotion"]:
        return adjective(row["target_emotion"])
    return f"level {row['level']:g}" if row["level"] else f"valence {row['target_valence']:g}"


def examples(rows: Sequence[Row]) -> Iterator[dict[str, Any]]:
    """Chosen by their place in the data, not by their scores."""
    scored = [row for row in rows if not row["problem"]]
    files = list(dict.fromkeys(row["file"] for row in scored))
    places = sorted({(2 * index + 1) * len(files) // (2 * _EXAMPLES) for index in range(_EXAMPLES)})
    for file in (files[place] for place in places if files):
        of_file = [row for row in scored if row["file"] == file]
        speeches = {"source": _excerpt(of_file[0]["source_audio"])}
        if take := next((row for row in of_file if row["take_audio"]), None):
            speeches |= {
                describe(take): _excerpt(take["audio"]),
                "the real take": _excerpt(take["take_audio"]),
            }
        else:
            of_file.sort(key=lambda row: row["level"] or 0)
            speeches |= {describe(row): _excerpt(row["audio"]) for row in (of_file[0], of_file[-1])}
        yield {
            "file": file,
            "text": of_file[0].get("reference"),
            "figure": figure_address(spectrograms(speeches), "jpeg"),
            "players": {title: sound_address(speech) for title, speech in speeches.items()},
        }


def worst_cases(rows: Sequence[Row]) -> Iterator[dict[str, Any]]:
    for title, (column, badness) in _FAILURES.items():
        ranked = sorted((row for row in rows if row.get(column)), key=badness, reverse=True)
        for row in ranked[:_WORST]:
            if badness(row) > 1e-3:
                yield {
                    "title": title,
                    "value": badness(row),
                    "row": row,
                    "target": describe(row),
                    "source": sound_address(_excerpt(row["source_audio"])),
                    "result": sound_address(_excerpt(row["audio"])),
                }
