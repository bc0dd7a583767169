import atexit
import gc
import os
import sys


def program() -> int:
    # torch makes a million objects as it is imported. Looking for garbage among them, and taking
    # them apart at the end, takes longer than converting a sentence.
    gc.set_threshold(200_000)
    status = None

    @atexit.register  # first, and so run last
    def leave() -> None:
        if status == 0:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(0)

    from emoconv.cli import main

    status = main()
    return status


if __name__ == "__main__":
    sys.exit(program())
