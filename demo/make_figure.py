"""Draw the README's figure: a neutral sentence, its conversion, and the speaker's real take."""

import argparse
from pathlib import Path

from emoconv import load_converter
from emoconv.audio.finding import find_audio
from emoconv.audio.reading import read_audio
from emoconv.dsp.plots import save_figure, spectrograms

FIGURE = Path(__file__).parent.parent / "docs" / "levels.png"
NEUTRAL, ANGRY = "15a02Na", "15a02Wd"  # of a test speaker


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("emodb", type=Path, help="the corpus's folder")
    files = {path.stem: path for path in find_audio(parser.parse_args().emodb)}
    speeches = {
        "the neutral recording": read_audio(files[NEUTRAL]).speech,
        "--emotion angry": load_converter()
        .convert(files[NEUTRAL], emotion="angry")
        .recording.speech,
        "the speaker's real angry take": read_audio(files[ANGRY]).speech,
    }
    save_figure(FIGURE, spectrograms(speeches))


if __name__ == "__main__":
    main()
