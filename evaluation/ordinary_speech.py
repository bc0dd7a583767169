"""How many seconds of meetings and of read speech a recognizer calls sad."""

import argparse
from collections import Counter
from pathlib import Path

from emoconv import load_recognizer
from emoconv.audio.finding import find_audio
from emoconv.corpora.manifest import read_manifests, subsample
from emoconv.store import DEFAULT_RECOGNIZER

READ_CLIPS = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meetings", type=Path, help="a folder")
    parser.add_argument("read", type=Path, help="a manifest, whose test speakers are rated")
    parser.add_argument("--model", nargs="+", default=[DEFAULT_RECOGNIZER])
    options = parser.parse_args()
    read = [clip for clip in read_manifests([options.read]) if clip.split == "test"]
    kinds = {
        "meetings": find_audio(options.meetings),
        "read": [each.audio for each in subsample(read, READ_CLIPS)],
    }
    for model in options.model:
        recognizer = load_recognizer(model)
        for kind, files in kinds.items():
            heard = Counter(
                each.prediction.emotion for file in files for each in recognizer.timeline(file)
            )
            shares = (f"{name} {count / heard.total():.0%}" for name, count in heard.most_common())
            print(f"{model}, {heard.total()} s of {kind}: {', '.join(shares)}", flush=True)


if __name__ == "__main__":
    main()
