"""Progress on standard error: a bar in a terminal, a line now and then in a log."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any], label: str, **options: Any) -> Any:
    interval = 0.2 if sys.stderr.isatty() else 20.0
    return tqdm(items, label, mininterval=interval, maxinterval=interval, delay=interval, **options)
