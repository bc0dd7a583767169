"""Run the benchmark's evaluations, and keep each one's `summary.json` in `results/`."""

import argparse
import json
import shlex
from pathlib import Path
from typing import Any

from emoconv.cli import main as emoconv
from emoconv.util.files import read_text, write_text

RESULTS = Path(__file__).with_name("results")
_SOUND = "arousal,distill-mos,speaker,prosody"
_EMOTIONS = "--source-emotion neutral --emotions angry,happy,sad"
_TAKES = f"--model edit {_EMOTIONS} --take-level --metrics parallel"
# The last is made by `diffusion_variants.py -o out/variants`.
_GENERATORS = "--model diffusion-small out/variants/difference"
_OF_GENERATORS = "arousal,distill-mos,dnsmos,speaker"
_OF_WORDS = "--clips 36 --levels 2,6 --metrics words"
_RECOGNIZERS = "--model emotion-whisper emotion-small"
# The arguments of `emoconv evaluate`, with the corpora in corpora/ and their manifests in data/.
RUNS = {
    "unseen": f"data/nemo.jsonl --model edit --clips 40 --metrics {_SOUND}",
    "clips": f"corpora/benchmark --model edit --metrics {_SOUND}",
    "words": "corpora/benchmark --model edit --clips 24 --levels 1,3,5,7 --metrics words",
    "meetings": f"corpora/meetings --model edit --levels 1,4,7 --metrics {_SOUND}",
    "emotions": f"data/nemo.jsonl --model edit {_EMOTIONS} --clips 40 "
    "--metrics emotion,distill-mos,speaker",
    "signal": "corpora/benchmark --model edit --levels 1,6,7 --metrics dnsmos",
    "ravdess": "data/ravdess-5-8.jsonl --split all --model edit --source-emotion neutral "
    "--emotions angry,happy,sad --metrics arousal,emotion,distill-mos,parallel",
    "happy-read": "data/librispeech.jsonl --model edit --emotions happy --clips 20 "
    "--metrics emotion",
    "takes-nemo": f"data/nemo.jsonl {_TAKES}",
    "takes-crema-d": f"data/crema-d.jsonl {_TAKES}",
    "takes-emodb": f"data/emodb.jsonl {_TAKES}",
    "hifigan": f"corpora/benchmark --model hifigan-small --metrics {_OF_GENERATORS}",
    "hifigan-nemo": f"data/nemo.jsonl --model hifigan-small --clips 10 --metrics {_OF_GENERATORS}",
    "hifigan-words": f"corpora/benchmark --model hifigan-small {_OF_WORDS}",
    "generators": f"corpora/benchmark {_GENERATORS} --metrics {_OF_GENERATORS}",
    "generators-nemo": f"data/nemo.jsonl {_GENERATORS} --clips 10 --metrics {_OF_GENERATORS}",
    "generators-words": f"corpora/benchmark {_GENERATORS} {_OF_WORDS}",
    "recognizers-crema-d": f"data/crema-d.jsonl {_RECOGNIZERS}",
    "recognizers-nemo": f"data/nemo.jsonl {_RECOGNIZERS}",
}


def compact(value: Any) -> Any:
    """Four digits, and without the scores that were not measured."""
    if isinstance(value, dict):
        return {key: compact(each) for key, each in value.items() if each is not None}
    if isinstance(value, list):
        return [*map(compact, value)]
    return round(value, 4) if isinstance(value, float) else value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", help=f"some of {', '.join(RUNS)} (default: all)")
    for name in parser.parse_args().runs or RUNS:
        report = Path("out", "benchmark", name)
        places = "-o", str(report), "--cache", str(report.with_name("cache")), "--overwrite"
        if emoconv(["evaluate", *shlex.split(RUNS[name]), *places, "--device", "cpu"]):
            raise SystemExit(f"{name} has failed")
        summary = compact(json.loads(read_text(report / "summary.json")))
        write_text(RESULTS / f"{name}.json", json.dumps(summary) + "\n")


if __name__ == "__main__":
    main()
