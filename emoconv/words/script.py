"""A transcript with directions: `[angry]`, `[6]` or `[-2]` holds to the next tag or the line's
end, `[/]` ends one sooner, and `*word*` is stressed.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from emoconv.emotion.target import Controls, Target
from emoconv.errors import EmoconvError
from emoconv.util.files import read_text
from emoconv.words.word import split_words


class Direction(NamedTuple):
    words: range  # their numbers in the script
    fields: dict[str, Any]  # of their target; empty where they are only stressed
    stressed: list[range]
    where: str  # for messages


class Script(NamedTuple):
    words: list[str]
    directions: list[Direction]


def read_script(path: Path, controls: Controls) -> Script:
    script = Script([], [])
    for number, line in enumerate(read_text(path).splitlines(), 1):
        where = f"{path}, line {number}"
        try:
            for fields, text in _tagged_parts(line, controls):
                first = len(script.words)
                stressed = _add_words(script.words, text)
                if fields and first == len(script.words):
                    raise EmoconvError("a tag has no words after it")
                if fields or stressed:
                    words = range(first, len(script.words))
                    script.directions.append(Direction(words, fields, stressed, where))
        except EmoconvError as error:
            raise EmoconvError(f"{where}: {error}") from error
    if not script.directions:
        raise EmoconvError(f"{path}: has no direction, such as [angry], [6] or a *stressed* word")
    return script


def _tagged_parts(line: str, controls: Controls) -> Iterator[tuple[dict[str, Any], str]]:
    opening, *rest = re.split(r"\[([^\[\]]*)\]", line)
    for tag, text in zip(["/", *rest[::2]], [opening, *rest[1::2]], strict=True):
        if re.search(r"[\[\]]", text):
            raise EmoconvError("a bracket has no partner")
        yield _fields(tag, controls), text


def _fields(tag: str, controls: Controls) -> dict[str, Any]:
    """A signed number is a shift, and another one a level. An emotion may go with either."""
    if tag.strip() == "/":
        return {}
    fields: dict[str, Any] = {}
    for part in re.split(r"\s+|,(?!\d)|(?<!\d),", tag.replace("\N{MINUS SIGN}", "-")):
        if re.fullmatch(r"[+-]?\d+([.,]\d+)?", part):
            name = "shift" if part[0] in "+-" else "arousal"
            value = float(part.replace(",", "."))
        elif part:
            name, value = "emotion", part  # type: ignore[assignment]
        else:
            continue
        if name in fields:
            raise EmoconvError(f"[{tag}] is not like [angry], [6], [-2] or [angry 6]")
        fields[name] = value
    controls.resolve(Target(**fields))
    return fields


def _add_words(words: list[str], text: str) -> list[range]:
    """Gives those between asterisks."""
    parts, stressed = text.split("*"), []
    if len(parts) % 2 == 0:
        raise EmoconvError("an asterisk has no partner")
    for number, part in enumerate(parts):
        first = len(words)
        words += split_words(part)
        if number % 2 and len(words) > first:
            stressed.append(range(first, len(words)))
    return stressed
