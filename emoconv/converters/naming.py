"""The names of converted files, which `convert` writes and `evaluate` looks for."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path


def output_stems(relative_paths: Sequence[Path]) -> list[Path]:
    """Each path without its extension, unless that alone tells it from another."""
    stems = [path.with_suffix("") for path in relative_paths]
    counts = Counter(str(stem).casefold() for stem in stems)
    return [
        stem if counts[str(stem).casefold()] == 1 else path
        for stem, path in zip(stems, relative_paths, strict=True)
    ]


def output_name(stem: Path, level: float | None) -> Path:
    """`level` is None for any target but a level of arousal."""
    return stem.with_name(stem.name + ("" if level is None else f"_a{level:g}") + ".wav")
