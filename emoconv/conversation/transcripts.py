"""One person's timed words, from a TextGrid or from their sound."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from emoconv.audio.reading import read_buffer
from emoconv.encoders.transcriber import Transcriber
from emoconv.errors import EmoconvError, first_line
from emoconv.segmentation.phrases import find_phrases

DEFAULT_WHISPER = "openai/whisper-small"

_PAUSES = {"", "#", "+", "sil", "sp", "<sil>"}
_TIER_NAMES = ("transcription", "words", "ipus")
_BATCH = 8


class Utterance(NamedTuple):
    start: float  # seconds
    end: float
    text: str


class TimedWords(NamedTuple):
    utterances: list[Utterance]
    seconds: float


def is_textgrid(path: Path) -> bool:
    return path.suffix.lower() == ".textgrid"


def read_words(path: Path, language: str, whisper: Callable[[], Transcriber]) -> TimedWords:
    """Whisper is loaded only for sound."""
    if is_textgrid(path):
        return read_textgrid(path)
    buffer, utterances = read_buffer(path), []
    phrases = find_phrases(buffer)
    for first in range(0, len(phrases), _BATCH):
        own = phrases[first : first + _BATCH]
        heard = whisper().transcribe_all(
            [buffer.between(*each[:2]).speech for each in own], language
        )
        utterances += [
            Utterance(*each[:2], words.text) for each, words in zip(own, heard, strict=True)
        ]
    return TimedWords(utterances, buffer.seconds)


def read_textgrid(path: Path) -> TimedWords:
    try:
        from praatio import textgrid
        from praatio.utilities.errors import PraatioException
    except ModuleNotFoundError as error:
        raise EmoconvError("praatio is missing: install emoconv[interlocutor]") from error

    try:
        grid = textgrid.openTextgrid(
            str(path), includeEmptyIntervals=False, reportingMode="silence"
        )
    except (OSError, ValueError, LookupError, TypeError, PraatioException) as error:
        raise EmoconvError(f"{path}: is not a readable TextGrid ({first_line(error)})") from error
    tiers = [each for each in grid.tiers if isinstance(each, textgrid.IntervalTier)]
    if len(tiers) > 1:
        tiers = [each for each in tiers if each.name.lower() in _TIER_NAMES]
    if len(tiers) != 1:
        raise EmoconvError(
            f"{path}: needs one interval tier, or one that is named Transcription, with one "
            "person's words"
        )
    utterances = [
        Utterance(*each) for each in tiers[0].entries if each.label.strip() not in _PAUSES
    ]
    return TimedWords(utterances, float(grid.maxTimestamp))
