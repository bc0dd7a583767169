"""The twelve linguistic features of Hmamouche et al. (2022), twice a second."""

import json
import math
import re
import unicodedata
from functools import cache
from pathlib import Path

import numpy as np

from emoconv.conversation.signals import STEP_SECONDS
from emoconv.conversation.transcripts import TimedWords
from emoconv.errors import EmoconvError
from emoconv.util.files import packaged_file, read_text

_LISTED = ("filled_pauses", "feedback", "discourse_markers", "particles")
_OF_AN_UTTERANCE = ("type_token_ratio", "lexical_richness", "polarity", "subjectivity")
FEATURES = (
    "speech_activity",
    "speech_rate",
    "laughter",
    *_LISTED,
    "interpersonal",
    *_OF_AN_UTTERANCE,
)

_LAUGHTER = "@"
_WORD = re.compile(r"@|[^\W_]+(?:'[^\W_]+)*'?")
_WORD_LISTS = Path(__file__).parent / "words"


class Language:
    """Its word lists, and Pattern's lexicons (De Smedt and Daelemans, 2012) through TextBlob."""

    def __init__(self, code: str) -> None:
        from textblob.en import Lexicon, Sentiment

        if code not in (known := sorted(each.stem for each in _WORD_LISTS.glob("*.json"))):
            raise EmoconvError(
                f"there are word lists for {' and '.join(known)}, and none for {code}"
            )
        self.lists = lists = json.loads(read_text(_WORD_LISTS / f"{code}.json"))
        package, *files = lists["lexicons"]
        tags, sentiments = (
            str(packaged_file(package, each, "install emoconv[interlocutor]")) for each in files
        )
        self.tags = Lexicon(path=tags)
        self.sentiment = Sentiment(
            path=sentiments,
            negations=lists["negations"],
            modifiers=("RB",),
            modifier=lambda word: word.endswith(lists["adverb_ending"]),
        )

    def tokens(self, text: str) -> list[str]:
        plain = (
            unicodedata.normalize("NFC", text)
            .lower()
            .replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
        )
        tokens = []
        for word in _WORD.findall(re.sub(r"[\[(<]laugh\w*[\])>]", _LAUGHTER, plain)):
            head, apostrophe, rest = word.partition("'")
            splits = (
                head + apostrophe in self.lists["elisions"] and word not in self.lists["feedback"]
            )
            tokens += [head + apostrophe, rest] if splits and rest else [word]
        return tokens

    def qualities(self, words: list[str]) -> list[float]:
        """The features of a whole utterance."""
        describing = sum(self.tags.get(word, "").startswith(("JJ", "RB")) for word in words)
        return [len(set(words)) / len(words), describing / len(words), *self.sentiment(words)]


language_of = cache(Language)


def linguistic_features(timed: TimedWords, code: str) -> np.ndarray:
    """(steps, features). An utterance's words are taken to be equally long."""
    language = language_of(code)
    steps = max(math.ceil(timed.seconds / STEP_SECONDS), 1)
    series = {name: np.zeros(steps) for name in FEATURES}
    edges = np.arange(steps + 1) * STEP_SECONDS
    for start, end, text in timed.utterances:
        tokens = language.tokens(text)
        for place, token in enumerate(tokens):
            step = min(
                int((start + (place + 0.5) / len(tokens) * (end - start)) / STEP_SECONDS), steps - 1
            )
            phrases = {token, " ".join(tokens[place : place + 2])}
            found = {name for name in _LISTED if phrases.intersection(language.lists[name])}
            found |= {"laughter", "feedback"} if token == _LAUGHTER else set()
            if found:
                found.add("interpersonal")
            for name in found:
                series[name][step] += 1
        if (words := [each for each in tokens if each != _LAUGHTER]) and end > start:
            span = slice(int(start / STEP_SECONDS), math.ceil(end / STEP_SECONDS))
            covered = np.diff(edges[span.start : span.stop + 1].clip(start, end)) / STEP_SECONDS
            held = [1, len(words) / (end - start), *language.qualities(words)]
            for name, value in zip((*FEATURES[:2], *_OF_AN_UTTERANCE), held, strict=True):
                series[name][span] += covered * value
    return np.stack([*series.values()], 1).astype(np.float32)
