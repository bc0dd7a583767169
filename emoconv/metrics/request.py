"""What to evaluate, and with which judges. Light to import, for the command line's defaults."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from emoconv.store import DEFAULT_JUDGE

METRICS = ("arousal", "dnsmos", "distill-mos", "wvmos", "words", "speaker", "prosody")


@dataclass(frozen=True)
class Request:
    data: Path
    output: Path
    models: Sequence[str] = ()
    converted: Sequence[Path] = ()
    split: str | None = None
    levels: Sequence[float] = (1, 2, 3, 4, 5, 6, 7)
    metrics: Sequence[str] = METRICS
    judge: str = DEFAULT_JUDGE
    whisper: str = "openai/whisper-small"
    speaker_model: str = "ge2e"
    wvmos: Path | None = None
    ratings: Path | None = None  # a listening test
    cache: Path | None = None  # None: `cache` inside the output
    device: str | None = None
    seed: int = 0
    overwrite: bool = False
