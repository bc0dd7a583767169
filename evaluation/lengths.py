"""Time and peak memory of the whole command, from a cold start, for recordings of each length."""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

from emoconv.audio.finding import find_audio
from emoconv.audio.reading import read_audio
from emoconv.audio.recording import SPEECH_RATE, resample

RATE = 44_100


def write_talk(path: Path, clips: list[Path], seconds: float) -> None:
    """The clips one after another, in stereo."""
    with soundfile.SoundFile(path, "w", RATE, 2) as file:
        for clip in itertools.cycle(clips):
            if (missing := round(seconds * RATE) - file.frames) <= 0:
                return
            file.write(
                np.outer(resample(read_audio(clip).speech, SPEECH_RATE, RATE), [1, 0.7])[:missing]
            )


def measure(*arguments: object) -> tuple[float, float]:
    """Seconds, and megabytes on Linux."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "emoconv", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of clips")
    parser.add_argument("--seconds", type=float, nargs="+", default=[3, 120, 1200])
    options = parser.parse_args()
    print("recording, s\tconvert, s\tMB\trecognize, s\tMB")
    with tempfile.TemporaryDirectory() as folder:
        talk, out = Path(folder, "talk.wav"), Path(folder, "out.wav")
        for seconds in options.seconds:
            write_talk(talk, find_audio(options.data), seconds)
            converting = measure("convert", talk, "--shift", 1.5, "-o", out, "--overwrite")
            figures = (f"{each:.1f}" for each in (*converting, *measure("recognize", talk)))
            print(f"{seconds:g}", *figures, sep="\t", flush=True)


if __name__ == "__main__":
    main()
