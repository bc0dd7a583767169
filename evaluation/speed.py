"""Time a loaded converter beside the papers' pipeline, and seven levels beside one."""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import torch
import transformers

from emoconv import load_converter
from emoconv.audio.finding import find_audio
from emoconv.audio.reading import read_audio
from emoconv.converters.base import Converter
from emoconv.models.generators.upsampling import UpsamplingGenerator, UpsamplingSettings
from emoconv.store import DEFAULT_CONVERTER

PAPERS = "the papers' pipeline"

Job = Callable[[Path, float], object]


def papers_pipeline() -> Job:
    """At its true size, with random weights: they take as long as trained ones.

    Its generator is this project's, which is faster than transformers'.
    """
    hubert = transformers.HubertModel(transformers.HubertConfig(num_hidden_layers=6)).eval()
    wavlm = transformers.WavLMForXVector(transformers.WavLMConfig()).eval()
    generator = UpsamplingGenerator(128 + 512 + 128, UpsamplingSettings()).eval()
    codebook, table, arousal = torch.randn(100, 768), torch.randn(100, 128), torch.randn(128)

    @torch.no_grad()
    def convert(file: Path, level: float) -> torch.Tensor:
        speech = torch.from_numpy(read_audio(file).speech)[None]
        units = torch.cdist(hubert(speech).last_hidden_state[0], codebook).argmin(-1)
        whole = torch.cat([wavlm(speech).embeddings[0], level * arousal])
        return generator(torch.cat([table[units], whole.expand(len(units), -1)], -1)[None])

    return convert


def seven_levels(converter: Converter) -> Job:
    def convert(file: Path, _: float) -> object:
        analysis = converter.analyse(file)
        return [analysis.convert(level).samples for level in range(1, 8)]

    return convert


def one_level(converter: Converter) -> Job:
    return lambda file, level: converter.convert(file, level).samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of clips")
    parser.add_argument("--model", nargs="+", default=[DEFAULT_CONVERTER])
    options = parser.parse_args()

    files = find_audio(options.data)
    jobs = {PAPERS: papers_pipeline()}
    for name in options.model:
        converter = load_converter(name, "cpu")
        jobs |= {name: one_level(converter), f"{name}, seven levels": seven_levels(converter)}
    taken = Counter[str]()
    for index, file in enumerate([files[0], *files]):
        for name, job in jobs.items():  # in turns, so that a change in load reaches all alike
            start = time.perf_counter_ns()
            job(file, 1 + index % 7)
            taken[name] += time.perf_counter_ns() - start if index else 0  # the first warms up
    seconds = sum(read_audio(file).seconds for file in files)
    print(f"{torch.get_num_threads()} threads\tseconds a second\ttimes as fast as {PAPERS}")
    for name, nanoseconds in taken.items():
        print(f"{name}\t{nanoseconds / 1e9 / seconds:.4f}\t{taken[PAPERS] / nanoseconds:.1f}")


if __name__ == "__main__":
    main()
