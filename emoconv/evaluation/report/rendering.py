"""Filling a report's template."""

import secrets
from collections.abc import Mapping
from typing import Any

import jinja2

from emoconv.evaluation.report.numbers import interval, number


def render(template: str, context: Mapping[str, Any]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("emoconv.evaluation.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "interval": interval}
    # The page may run the script of its copy buttons, and no other.
    return environment.get_template(f"{template}.html").render(context, nonce=secrets.token_hex(12))
