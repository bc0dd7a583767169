"""Numbers as a report shows them."""

from collections.abc import Sequence


def number(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:z.{digits}f}"


def interval(bounds: Sequence[float] | None, digits: int) -> str:
    return f"{number(bounds[0], digits)} to {number(bounds[1], digits)}" if bounds else ""
