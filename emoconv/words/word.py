"""A word, and how a text falls into words."""

import re
import unicodedata
from typing import NamedTuple

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_CHARACTER = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_CHARACTER}][^\w\s]*|[^\s{_CHARACTER}]+")


class Word(NamedTuple):
    """Its `text` as it was written, its `start` and `end` in seconds, and a `prominence` from 0
    to 1. Above 0.5, a word stands out.
    """

    text: str
    start: float
    end: float
    prominence: float = 0.0

    def moved(self, seconds: float) -> "Word":
        """So much later, to the millisecond."""
        return self._replace(start=round(self.start + seconds, 3), end=round(self.end + seconds, 3))


def plain(text: str) -> str:
    """Its letters, marks and digits in lower case: what two spellings of a word share."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(each for each in folded if unicodedata.category(each)[0] in "LMN")


def split_words(text: str) -> list[str]:
    """Punctuation stays with its word; a dash between spaces is none."""
    return [word for word in _WORD.findall(text) if plain(word)]
