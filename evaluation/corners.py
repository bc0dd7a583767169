"""What the judge hears at the four corners of arousal and valence."""

import argparse
from collections import Counter
from itertools import product
from pathlib import Path
from statistics import fmean

import emoconv
from emoconv.corpora.manifest import read_manifests, subsample
from emoconv.store import DEFAULT_JUDGE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifests", nargs="+", type=Path)
    parser.add_argument("--clips", type=int, default=20, help="neutral ones of test speakers")
    options = parser.parse_args()
    clips = read_manifests(options.manifests)
    neutral = [clip for clip in clips if (clip.split, clip.emotion) == ("test", "neutral")]
    converter = emoconv.load_converter()
    judge = emoconv.load_recognizer(DEFAULT_JUDGE)
    sources = [converter.analyse(clip.audio) for clip in subsample(neutral, options.clips)]
    for arousal, valence in product((2, 6), repeat=2):
        results = [source.convert(arousal, valence=valence).recording for source in sources]
        heard = [*map(judge.recognize, results)]
        means = fmean(each.arousal for each in heard), fmean(each.valence or 0 for each in heard)
        emotions = Counter(each.emotion for each in heard).most_common(2)
        print(f"{arousal}, {valence}: heard {means[0]:.1f}, {means[1]:.1f}; {emotions}")


if __name__ == "__main__":
    main()
