"""List the bundled models."""

import argparse

from emoconv.cli.shared import print_table
from emoconv.store import BUNDLED, CARD, WEIGHTS, bundled_names, open_model


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--card", choices=bundled_names(), help="print this model's card")


def run(options: argparse.Namespace) -> int:
    if options.card:
        print((BUNDLED / options.card / CARD).read_text(encoding="utf-8"), end="")
        return 0
    rows = [["name", "role", "size", "description"]]
    for name in bundled_names():
        model = open_model(BUNDLED / name)
        role = model.kind if model.kind in ("recognizer", "vocoder", "speaker") else "converter"
        megabytes = (model.folder / WEIGHTS).stat().st_size / 1e6
        rows.append([name, role, f"{megabytes:.1f} MB", model.description])
    print_table(rows)
    return 0
