"""A stream's delay, load and memory, and how near it comes to the file converter."""

import argparse
import gc
import resource
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import signal

import emoconv
from emoconv.audio.finding import find_audio
from emoconv.audio.reading import read_audio
from emoconv.audio.recording import SPEECH_RATE, resample
from emoconv.converters.base import Converter
from emoconv.evaluation.metrics.distill_mos import DistillMos
from emoconv.evaluation.options import Options
from emoconv.store import DEFAULT_CONVERTER, DEFAULT_JUDGE

SHIFT, BLOCK_SECONDS = 2, 0.01


def timing(converter: Converter[Any], talk: np.ndarray, rate: int) -> None:
    source = resample(talk, SPEECH_RATE, rate)
    stream = converter.stream(rate, shift=SHIFT)
    size, blocks, seconds = round(BLOCK_SECONDS * rate), [], []
    for block in source[: len(source) // size * size].reshape(-1, size):
        start = time.perf_counter()
        blocks.append(stream.push(block))
        seconds.append(time.perf_counter() - start)
    smoothing = np.hanning(rate // 50)
    result, before = (
        signal.fftconvolve(np.abs(each), smoothing) for each in (np.concatenate(blocks), source)
    )
    delay = (signal.correlate(result, before).argmax() - len(before) + 1) / rate
    load = np.mean(seconds) / BLOCK_SECONDS
    on_time = np.mean(np.less(seconds, BLOCK_SECONDS))
    print(
        f"{rate} Hz: {1000 * delay:.1f} ms late, load {load:.1%}, {on_time:.2%} of blocks on time"
    )


def likeness(converter: Converter[Any], clips: list[np.ndarray]) -> None:
    """Each clip meets a new stream, which has yet to learn its voice."""
    judge = emoconv.load_recognizer(DEFAULT_JUDGE)
    naturalness = DistillMos(Options(Path(), Path()), torch.device("cpu"))
    scores = []
    for clip in clips:
        stream = converter.stream(SPEECH_RATE, shift=SHIFT)
        live = np.append(stream.push(clip), stream.flush())[-len(clip) :]
        whole = converter.convert(clip, shift=SHIFT, keep_duration=True, sample_rate=SPEECH_RATE)
        scores.append(
            [
                (judge.predict(each).arousal, naturalness.measure(each, None)["distill_mos"])
                for each in (clip, whole.samples, live)
            ]
        )
    source, *converted = np.mean(scores, axis=0)
    for name, (levels, opinion) in zip(("file", "stream"), converted - source, strict=True):
        print(f"{name}: {levels:+.2f} levels, {opinion:+.2f} of Distill-MOS")


def memory(converter: Converter[Any], talk: np.ndarray, minutes: float) -> None:
    stream, peaks = converter.stream(SPEECH_RATE, shift=SHIFT), []
    for _ in range(round(60 * minutes * SPEECH_RATE / len(talk))):
        stream.push(talk)
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6)
    if peaks:
        print(
            f"peak memory: {peaks[0]:.0f} MB at first, {peaks[-1]:.0f} MB after {minutes:g} minutes"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of clips")
    parser.add_argument("--model", default=DEFAULT_CONVERTER)
    parser.add_argument(
        "--minutes", type=float, default=60, help="of the stream whose memory counts"
    )
    options = parser.parse_args()
    torch.set_num_threads(1)
    converter = emoconv.load_converter(options.model)
    clips = [read_audio(each).speech for each in find_audio(options.data)]
    talk = np.concatenate(clips[::3])
    gc.freeze()  # as `emoconv live` does
    for rate in (16_000, 48_000):
        timing(converter, talk, rate)
    memory(converter, talk, options.minutes)
    likeness(converter, clips)


if __name__ == "__main__":
    main()
