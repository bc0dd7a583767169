"""A small set like the benchmark, but of development speakers: the one to tune on."""

import argparse
from pathlib import Path

from emoconv.corpora.manifest import read_manifests, subsample, write_manifest
from emoconv.util.files import refuse_existing

CLIPS = {"crema-d": 12, "librispeech": 8, "emodb": 4}
LONGEST_SECONDS = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifests", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--overwrite", action="store_true")
    options = parser.parse_args()
    refuse_existing(options.output, options.overwrite)

    short = [
        clip
        for clip in read_manifests(options.manifests)
        if clip.split == "dev" and (clip.seconds or 0) <= LONGEST_SECONDS
    ]
    chosen = []
    for corpus, count in CLIPS.items():
        chosen += subsample([clip for clip in short if clip.corpus == corpus], count)
    write_manifest(options.output, chosen)


if __name__ == "__main__":
    main()
