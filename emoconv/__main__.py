import gc
import sys


def program() -> int:
    # torch makes a million objects as it is imported. Looking for garbage among them, again and
    # again and once more at the end, takes longer than converting a sentence.
    gc.set_threshold(200_000)
    from emoconv.cli import main

    try:
        return main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    sys.exit(program())
