"""The entry point of a Hugging Face Space. Anywhere else it is the same as `emoconv demo`."""

import os
import sys

from emoconv.cli import main

if __name__ == "__main__":
    public = ["--host", "0.0.0.0"] if os.environ.get("SPACE_ID") else []
    sys.exit(main(["demo", *public, *sys.argv[1:]]))
