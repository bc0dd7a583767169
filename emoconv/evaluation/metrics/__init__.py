"""The metrics, a module each. This file is light to import, for the command line's help."""

from importlib import import_module
from importlib.metadata import entry_points
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from emoconv.evaluation.metrics.base import Metric

# Each is a module here, whose `METRIC` is its class.
METRICS = (
    "arousal",
    "emotion",
    "dnsmos",
    "distill-mos",
    "wvmos",
    "words",
    "speaker",
    "prosody",
    "parallel",
)
_GROUP = "emoconv.metrics"


def metric_names() -> list[str]:
    """With those that other installed packages add."""
    return list(dict.fromkeys([*METRICS, *sorted(entry_points(group=_GROUP).names)]))


def metric_class(name: str) -> "type[Metric]":
    if name in METRICS:
        return import_module(f"{__name__}.{name.replace('-', '_')}").METRIC
    return entry_points(group=_GROUP)[name].load()
