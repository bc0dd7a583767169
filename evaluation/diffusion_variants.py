"""Copy a diffusion model with other sampling and output settings, for `emoconv evaluate`."""

import argparse
import json
import shutil
from pathlib import Path
from typing import Any

from emoconv.store import CONFIG, WEIGHTS, open_model
from emoconv.util.files import read_text, write_text

VARIANTS: dict[str, dict[str, dict[str, Any]]] = {
    "guidance-1": {"sampling": {"guidance": 1}},
    "guidance-3": {"sampling": {"guidance": 3}},
    "steps-1": {"sampling": {"steps": 1}},
    "steps-10": {"sampling": {"steps": 10}},
    "unstraightened": {"sampling": {"straightening": 0}},
    "griffin-lim": {"output": {"kind": "griffin-lim"}},
    "difference": {"output": {"kind": "difference"}},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="diffusion-small")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a new folder")
    options = parser.parse_args()
    original = open_model(options.model).folder
    for name, changes in VARIANTS.items():
        config = json.loads(read_text(original / CONFIG))
        folder = options.output / name
        for section, values in changes.items():
            config["model"][section] |= values
        folder.mkdir(parents=True)
        shutil.copy(original / WEIGHTS, folder)
        write_text(folder / CONFIG, json.dumps(config, indent=2))


if __name__ == "__main__":
    main()
