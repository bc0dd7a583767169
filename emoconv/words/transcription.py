"""The timed words of a recording of any length, from its sound alone or from a known text."""

import hashlib
import json
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.reading import as_buffer
from emoconv.encoders.transcriber import Transcriber, language_code
from emoconv.errors import EmoconvError, NoSpeech
from emoconv.segmentation.phrases import find_phrases
from emoconv.segmentation.segment import Segment
from emoconv.store import DEFAULT_PROMINENCE
from emoconv.util.files import cache_folder, read_text, text_digest, write_text
from emoconv.util.progress import progress
from emoconv.words.alignment import align
from emoconv.words.prominence import load_prominence
from emoconv.words.word import Word, plain, split_words

WRITER = "openai/whisper-small"
ALIGNER = "openai/whisper-base"

_LONGEST_SECONDS = 20.0  # of a passage, whose letters must fit into the decoder
_LONGEST_PAUSE = 2.0  # within one; a longer one may hold music
_LEAST_LIKENESS = 0.4  # of a text and what is heard, letter by letter
_CHANCE_LIKENESS = 0.75  # that two short words may have
_FEWEST_LEFT_OUT = 2  # words; a single one is more likely misheard
_BATCH = 4


class Heard(NamedTuple):
    language: str
    passages: list[list[str]]  # the words of each


class Said(NamedTuple):
    text: str
    is_wanted: bool = True


@cache
def whisper(name: str) -> Transcriber:
    return Transcriber(name, torch.device("cpu"))


def transcribe(
    source: Any,
    text: str | None = None,
    *,
    language: str | None = None,
    sample_rate: int | None = None,
    model: str = DEFAULT_PROMINENCE,
) -> list[Word]:
    """Each word with its times and its prominence. Whisper is downloaded on first use.

    Args:
        source: A path, or samples as `Converter.convert` takes them.
        text: All that is said. It is aligned, and no word of it is changed.
        language: Such as `en` or `German`. Without it, Whisper names the one that it hears.
        sample_rate: Of the samples, in hertz.
        model: The model of prominence.

    Raises:
        EmoconvError: The source cannot be read or holds no speech, or the text is another's.

    >>> words = emoconv.transcribe("talk.wav", "The train leaves in ten minutes and we still need")
    >>> words[1].text, words[1].start < words[1].end
    ('train', True)
    """
    buffer = as_buffer(source, sample_rate)
    network = load_prominence(model)
    rated = []
    for passage, words in timed_passages(buffer, text, language):
        speech = buffer.between(passage.start, passage.end).speech
        rated += [word.moved(passage.start) for word in network.rate(speech, words)]
    return rated


def timed_words(
    buffer: AudioBuffer, text: str | None, language: str | None, remember: bool = False
) -> list[Word]:
    """Without their prominence. To `remember` is to keep them in the cache folder."""
    passages = timed_passages(buffer, text, language, remember)
    return [word.moved(passage.start) for passage, words in passages for word in words]


def timed_passages(
    buffer: AudioBuffer, text: str | None, language: str | None, remember: bool = False
) -> list[tuple[Segment, list[Word]]]:
    """Those that hold words, which are in the passage's own seconds."""
    if text is not None and not split_words(text):
        raise EmoconvError("the text has no words")
    passages = _passages(find_phrases(buffer))
    sound = _digest(buffer) if remember else None
    name = buffer.name or "the samples"
    listener = WRITER if text is None else ALIGNER
    listen = partial(_listen, buffer, passages, listener, language)
    heard = Heard(*_kept(sound, [listener, language, passages], listen))
    if text is None:
        dealt = [[*map(Said, words)] for words in heard.passages]
    else:
        dealt = _dealt(split_words(text), heard.passages, name)
    timed = []
    for passage, said in progress([*zip(passages, dealt, strict=True)], "aligning", leave=False):
        if any(each.is_wanted for each in said):
            aligning = partial(_aligned, buffer, passage, said, heard.language)
            found = _kept(sound, [ALIGNER, heard.language, passage, said], aligning)
            timed.append((passage, [Word(*each) for each in found]))
    if not timed:
        raise NoSpeech(f"{name}: no words were heard")
    return timed


def _passages(phrases: Sequence[Segment]) -> list[Segment]:
    """Neighbouring phrases together, as Whisper hears better with more context."""
    passages = [phrases[0]]
    for phrase in phrases[1:]:
        last = passages[-1]
        if (
            phrase.end - last.start <= _LONGEST_SECONDS
            and phrase.start - last.end <= _LONGEST_PAUSE
        ):
            passages[-1] = last._replace(end=phrase.end)
        else:
            passages.append(phrase._replace(start=max(phrase.start, last.end)))
    return passages


def _listen(
    buffer: AudioBuffer, passages: Sequence[Segment], model: str, language: str | None
) -> Heard:
    """The longest passage tells the language for all."""

    def speech(passage: Segment) -> np.ndarray:
        return buffer.between(passage.start, passage.end).speech

    texts: list[str] = []
    if language is None and len(passages) > 1:
        longest = max(passages, key=lambda passage: passage.seconds)
        language = whisper(model).transcribe(speech(longest)).language
    for first in progress(range(0, len(passages), _BATCH), "transcribing", leave=False):
        speeches = [*map(speech, passages[first : first + _BATCH])]
        transcripts = whisper(model).transcribe_all(speeches, language)
        texts = texts + [each.text for each in transcripts]
        language = transcripts[0].language
    return Heard(language_code(str(language)), [*map(split_words, texts)])


def _dealt(given: list[str], heard: list[list[str]], name: str) -> list[list[Said]]:
    """The given words of each passage: they go where the heard ones that they match are.

    What is heard but not in the text, such as a heading, is aligned too, or its neighbours would
    be stretched over it.
    """
    flat = [word for passage in heard for word in passage]
    ours, theirs = [*map(plain, given)], [*map(plain, flat)]
    blocks = SequenceMatcher(None, theirs, ours).get_opcodes()
    matched = 0.0
    for _, first, last, our_first, our_last in blocks:
        spelled = "".join(theirs[first:last]), "".join(ours[our_first:our_last])
        matched += _likeness(*spelled) * sum(map(len, spelled))
    if matched < _LEAST_LIKENESS * sum(map(len, ours + theirs)):
        raise EmoconvError(
            f"{name}: the text is not all that is said, which begins {' '.join(flat[:8])!r}; "
            "is it this recording's, and is the language right?"
        )
    owners = np.repeat(np.arange(len(heard)), [*map(len, heard)])
    dealt: list[list[Said]] = [[] for _ in heard]
    for _, first, last, our_first, our_last in blocks:
        count = our_last - our_first
        start, stop = first, last
        if last - first >= count + _FEWEST_LEFT_OUT:
            start = first + _likest_place(theirs[first:last], ours[our_first:our_last], not first)
            stop = start + count
        places = np.linspace(start, stop, count, endpoint=False).astype(int).tolist()
        placed = [(place, Said(flat[place], False)) for place in range(first, start)]
        placed += zip(places, map(Said, given[our_first:our_last]), strict=True)
        placed += [(place, Said(flat[place], False)) for place in range(stop, last)]
        for place, said in placed:
            dealt[owners.take(place, mode="clip")].append(said)
    return dealt


def _likest_place(heard: list[str], given: list[str], is_opening: bool) -> int:
    """Where among more heard words the given ones begin. In doubt, beside the matched text."""
    places = range(len(heard) - len(given) + 1)

    def likeness(place: int) -> float:
        found = _likeness("".join(heard[place : place + len(given)]), "".join(given))
        return max(found, _CHANCE_LIKENESS)

    return max(reversed(places) if is_opening else places, key=likeness)


def _aligned(buffer: AudioBuffer, passage: Segment, said: list[Said], language: str) -> list[Word]:
    speech = buffer.between(passage.start, passage.end).speech
    words = align(whisper(ALIGNER), speech, [each.text for each in said], language)
    return [word for word, each in zip(words, said, strict=True) if each.is_wanted]


def _likeness(first: str, second: str) -> float:
    if first == second:
        return 1.0
    return SequenceMatcher(None, first[:500], second[:500], autojunk=False).ratio()


def _digest(buffer: AudioBuffer) -> str:
    digest = hashlib.sha256(str(buffer.sample_rate).encode())
    for block in buffer.blocks():
        digest.update(block.tobytes())
    return digest.hexdigest()


def _kept(sound: str | None, settings: list[Any], compute: Callable[[], Any]) -> Any:
    """From the cache, for the sound with that digest."""
    if sound is None:
        return compute()
    path = cache_folder() / "words" / f"{text_digest(json.dumps([sound, *settings]))}.json"
    if not path.exists():
        result = compute()
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        write_text(path, json.dumps(result))
    return json.loads(read_text(path))
