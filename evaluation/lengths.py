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

RATE, LONG_SECONDS = 48_000, 60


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
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of clips")
    parser.add_argument("--seconds", type=float, nargs="+", default=[2, 1200])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        talk, out = Path(folder, "talk.wav"), Path(folder, "out.wav")
        convert = "-m", "emoconv", "convert", talk, "--shift", 1.5, "--overwrite", "-o"
        for seconds in options.seconds:
            write_talk(talk, find_audio(options.data), seconds)
            jobs: dict[str, tuple[object, ...]] = {
                "import torch": ("-c", "import torch"),
                "convert": (*convert, out),
                "recognize by emotion-small": (
                    "-m",
                    "emoconv",
                    "recognize",
                    talk,
                    "--model",
                    "emotion-small",
                ),
            }
            if seconds > LONG_SECONDS:
                jobs["convert 4 s of it"] = *convert, out, "--from", 30, "--to", 34
            turns = 1 if seconds > LONG_SECONDS else 7
            measured = [[measure(*job) for job in jobs.values()] for _ in range(turns)]
            for name, (taken, megabytes) in zip(jobs, np.median(measured, axis=0), strict=True):
                print(f"{seconds:g} s\t{name}\t{taken:.2f} s\t{megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
