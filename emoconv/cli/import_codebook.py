"""Turn fairseq's km.bin into a plain codebook for the recipe key `codebook`."""

import argparse
from pathlib import Path

from emoconv.cli.shared import needing_extra
from emoconv.errors import EmoconvError
from emoconv.util.files import refuse_existing


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "kmeans",
        type=Path,
        metavar="KM.bin",
        help="a pickle, which can run any code: import only a file that you trust",
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="CODEBOOK.safetensors")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing codebook")


def run(options: argparse.Namespace) -> int:
    with needing_extra("train"):
        from emoconv.training.data.codebook import unpickle_kmeans, write_codebook

    if options.output.suffix.lower() != ".safetensors":
        raise EmoconvError(f"{options.output}: a codebook's name ends in .safetensors")
    refuse_existing(options.output, options.overwrite)
    centroids = unpickle_kmeans(options.kmeans)
    write_codebook(options.output, centroids)
    print(f"{options.output}: {len(centroids)} clusters of width {centroids.shape[1]}")
    return 0
