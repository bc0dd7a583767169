"""The model of prominence on test readers and on focused questions, and what `--stress` does."""

import argparse
from collections import defaultdict
from pathlib import Path

import jiwer
import numpy as np
import torch
from sklearn.metrics import f1_score

import emoconv
from emoconv.audio.reading import read_audio
from emoconv.audio.recording import SPEECH_RATE
from emoconv.corpora.librispeech import read_librispeech
from emoconv.corpora.manifest import Clip, subsample
from emoconv.dsp.f0 import HOP_SECONDS, bridged_log_f0, track_f0
from emoconv.dsp.intonation import vowel_decibels
from emoconv.evaluation.metrics.distill_mos import DistillMos
from emoconv.evaluation.options import Options
from emoconv.training.prominence.labels import read_labels
from emoconv.util.table import read_table
from emoconv.words.alignment import align
from emoconv.words.prominence import load_prominence
from emoconv.words.transcription import ALIGNER, whisper
from emoconv.words.word import Word, plain, split_words

PHRASE_WORDS = 8
NETWORK = load_prominence("prominence")


def rated(speech: np.ndarray, text: str) -> list[Word]:
    return NETWORK.rate(speech, align(whisper(ALIGNER), speech, split_words(text), "en"))


def plain_measures(speech: np.ndarray, words: list[Word]) -> dict[str, np.ndarray]:
    """Each (words,), against the clip's median word."""
    spans = [
        slice(int(each.start / HOP_SECONDS), int(each.end / HOP_SECONDS) + 1) for each in words
    ]
    decibels = vowel_decibels(speech)
    pitch = bridged_log_f0(track_f0(speech)).log_f0
    measures = {
        "loudness": [decibels[span].max() for span in spans],
        "length": [np.log(span.stop - span.start) for span in spans],
        "pitch": [12 * pitch[span].max() / np.log(2) for span in spans],
    }
    return {name: np.array(each) - np.median(each) for name, each in measures.items()}


def on_readers(clips: list[Clip], labels: dict[str, np.ndarray], said: list[list[Word]]) -> None:
    """A plain measure gets the threshold that is best on these very words."""
    columns: dict[str, list[float]] = defaultdict(list)
    for clip, words in zip(clips, said, strict=True):
        found = plain_measures(read_audio(clip.audio).speech, words)
        found |= {"model": np.array([word.prominence for word in words]), "label": labels[clip.key]}
        for name, values in found.items():
            columns[name] += [*values[labels[clip.key] >= 0]]
    table = {name: np.array(values) for name, values in columns.items()}
    label = table.pop("label")
    for name, values in table.items():
        cuts = [0.5] if name == "model" else np.quantile(values, np.linspace(0.2, 0.8, 13))
        best = max(f1_score(label > 0, values > cut, average="macro") for cut in cuts)
        gap = values[label == 2].mean() - values[label == 0].mean()
        print(f"{name}: macro F1 {best:.3f} on {len(label)} words; highly less plain {gap:.2f}")


def on_questions(folder: Path, count: int) -> None:
    """The four takes of a question share the words that Whisper hears in the first."""
    takes: dict[str, dict[int, Path]] = defaultdict(dict)
    for row in read_table(folder / "questions.csv", "file"):
        number = int(row.required("focused_word_number")) - 1
        takes[row.required("file").rpartition("-")[0]][number] = folder / row.required("file")
    higher, top = [], []
    for question in [*takes.values()][:: max(len(takes) // count, 1)][:count]:
        speeches = {number: read_audio(path).speech for number, path in question.items()}
        text = whisper(ALIGNER).transcribe(next(iter(speeches.values())), "en").text
        if len(split_words(text)) <= max(speeches):
            continue
        scores = {
            key: [word.prominence for word in rated(each, text)] for key, each in speeches.items()
        }
        for focus, of_take in scores.items():
            top.append(np.argmax(of_take) == focus)
            higher += [
                of_take[focus] > other[focus] for key, other in scores.items() if key != focus
            ]
    print(f"questions: higher with the focus in {np.mean(higher):.0%} of {len(higher)} pairs")
    print(f"the top word is the focus in {np.mean(top):.0%} of {len(top)} takes")


def of_stress(clips: list[Clip], said: list[list[Word]]) -> None:
    """In each clip's first words, the longest one that is not prominent is stressed."""
    converter = emoconv.load_converter()
    judge = DistillMos(Options(Path(), Path()), torch.device("cpu"))
    highest, lost, missed = [], [], np.zeros(3)
    for clip, whole in zip(clips, said, strict=True):
        words = whole[:PHRASE_WORDS]
        speech = read_audio(clip.audio).speech[: round((words[-1].end + 0.04) * SPEECH_RATE)]
        words = NETWORK.rate(speech, words)
        if not (choices := [word for word in words if word.prominence < 0.5]):
            continue
        chosen = max(choices, key=lambda word: word.end - word.start)
        result = converter.convert(speech, sample_rate=SPEECH_RATE, focus=[chosen[1:3]]).samples
        after = rated(result, " ".join(word.text for word in words))
        highest.append(np.argmax([word.prominence for word in after]) == words.index(chosen))
        before_mos, after_mos = (
            judge.measure(each, None)["distill_mos"] for each in (speech, result)
        )
        lost.append(before_mos - after_mos)
        heard = whisper(ALIGNER).transcribe_all([speech, result], "en")
        wanted = " ".join(plain(word.text) for word in words)
        errors = [jiwer.wer(wanted, " ".join(map(plain, split_words(each.text)))) for each in heard]
        missed += len(words) * np.array([*errors, 1])
    print(f"stress: the highest in {np.mean(highest):.0%} of {len(highest)} phrases")
    print(f"Distill-MOS lost {np.mean(lost):.2f}; word errors {(missed[:2] / missed[2]).round(3)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--clips", type=int, default=30)
    parser.add_argument("--questions", type=int, default=20)
    options = parser.parse_args()
    clips = read_librispeech(options.corpora / "librispeech")
    labels = read_labels(options.corpora / "focus" / "prominence.csv", clips)
    clips = [clip for clip in clips if clip.split == options.split and clip.key in labels]
    clips = subsample(clips, options.clips)
    said = [rated(read_audio(clip.audio).speech, str(clip.text)) for clip in clips]
    on_readers(clips, labels, said)
    of_stress(clips, said)
    if options.questions:
        on_questions(options.corpora / "focus", options.questions)


if __name__ == "__main__":
    main()
