"""Draw the README's figure: an example clip between its conversions to both ends of the scale."""

from pathlib import Path

from emoconv import load_converter
from emoconv.dsp.plots import save_figure, spectrograms

ROOT = Path(__file__).parent.parent


def main() -> None:
    analysis = load_converter().analyse(ROOT / "demo" / "examples" / "synthetic-letter.flac")
    speeches = {
        "--arousal 1": analysis.convert(1).recording.speech,
        "the recording": analysis.buffer.read().speech,
        "--arousal 7": analysis.convert(7).recording.speech,
    }
    save_figure(ROOT / "docs" / "levels.png", spectrograms(speeches))


if __name__ == "__main__":
    main()
