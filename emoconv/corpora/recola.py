"""RECOLA (Ringeval et al., 2013): six listeners' arousal and valence every 40 ms."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from emoconv.audio.finding import audio_by_stem
from emoconv.audio.recording import LONGEST_SECONDS
from emoconv.corpora.layout import entries, entry, tables_in
from emoconv.corpora.manifest import TRACE_SECONDS, Clip
from emoconv.corpora.own_table import split_by_speaker
from emoconv.corpora.traces import Consensus, agree, on_our_scale, trace_labels
from emoconv.emotion.scale import DIMENSIONS
from emoconv.errors import EmoconvError
from emoconv.util.table import read_table


def read_recola(root: Path, consensus: Consensus = "mean") -> list[Clip]:
    annotations = entry(entry(root, "RECOLA-Annotation"), "emotional_behaviour")
    folder = entry(root, "RECOLA-Audio-recordings")
    audio = {stem.upper(): path for stem, path in audio_by_stem(folder).items()}
    ratings: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for name in DIMENSIONS:
        for table in (table for each in entries(annotations, name) for table in tables_in(each)):
            ratings[table.stem.upper()][name] = _ratings(table)
    clips = [
        Clip(
            audio=audio.get(speaker, folder / f"{speaker}.wav"),
            corpus="recola",
            speaker=speaker,
            language="fr",
            **trace_labels(
                {name: agree(each, consensus) for name, each in by_dimension.items()},
                min(map(len, by_dimension.values())),
            ),
        )
        for speaker, by_dimension in ratings.items()
    ]
    return split_by_speaker(clips)


def _ratings(table: Path) -> np.ndarray:
    """(raters, steps) on 1..7."""
    rows = read_table(table, "time")
    raters = [column for column in rows[0].cells if column not in ("time", "")] if rows else []
    if not raters:
        raise EmoconvError(f"{table}: has no ratings")
    values = np.array([[row.number(column) for column in ("time", *raters)] for row in rows], float)
    if (gaps := np.isnan(values).any(1)).any():
        raise EmoconvError(f"{rows[gaps.argmax()].where}: lacks a time or a rating")
    seconds, *columns = values[np.argsort(values[:, 0])].T
    if not 0 <= seconds[0] <= seconds[-1] <= LONGEST_SECONDS:
        raise EmoconvError(
            f"{table}: its times, {seconds[0]:g} to {seconds[-1]:g}, are not seconds"
        )
    steps = np.arange(round(seconds[-1] / TRACE_SECONDS) + 1) * TRACE_SECONDS
    return np.stack([np.interp(steps, seconds, on_our_scale(each, 1, table)) for each in columns])
