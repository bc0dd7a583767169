"""Write the tables of the READMEs from `results/`. Each follows a comment with its name."""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from emoconv.evaluation.report.tables import Table, interval, markdown, number
from emoconv.util.files import read_text, write_text

HERE = Path(__file__).parent
PAGES = HERE / "README.md", HERE.parent / "README.md"
_COLUMNS = {  # each score's title and digits; None is a percentage
    "mse": ("Arousal MSE", 3),
    "reached": ("Level reached", 1),
    "valence_drift": ("Valence drift", 3),
    "distill_mos": ("Distill-MOS", 2),
    "distill_mos_lost": ("Distill-MOS lost", 2),
    "dnsmos_sig": ("DNSMOS SIG", 2),
    "speaker_cosine": ("Speaker cosine", 2),
    "wer": ("Word errors", None),
    "length_ratio": ("Length over the source's", 2),
    "emotion_accuracy": ("Heard as asked", None),
    "envelope_gain": ("Envelope gain", 2),
    "pitch_gain": ("Pitch gain", 2),
    "movement_ratio": ("Movement over the take's", 2),
    "take_length_ratio": ("Length over the take's", 2),
    "ending_rises": ("Endings that turn", None),
    "ccc": ("Arousal CCC", 3),
    "valence_ccc": ("Valence CCC", 3),
    "uar": ("Unweighted accuracy", None),
}
_SETS = {"unseen": "nEMO", "clips": "the 60 clips", "meetings": "meetings"}
_CORPORA = {"nemo": "nEMO", "crema-d": "CREMA-D", "emodb": "EmoDB", "librispeech": "LibriSpeech"}

Entry = Mapping[str, Any]


def result(name: str) -> Entry:
    return json.loads(read_text(HERE / "results" / f"{name}.json"))


def cell(entry: Entry, score: str) -> str:
    value, digits = entry.get(score), _COLUMNS[score][1]
    return f"{value:.1%}" if digits is None and value is not None else number(value, digits or 0)


def table(corner: str, rows: Mapping[str, Entry], scores: str) -> Table:
    header = [corner, *(_COLUMNS[each][0] for each in scores.split())]
    return [
        header,
        *([name, *(cell(row, each) for each in scores.split())] for name, row in rows.items()),
    ]


def headline() -> Table:
    rows = {
        f"{_SETS[name]}: {system['name']}": system
        for name in ("unseen", "clips")
        for system in result(name)["systems"]
    }
    return table("Speech and system", rows, "mse distill_mos speaker_cosine")


def by_corpus() -> Table:
    rows = {title: result(name)["systems"][0] for name, title in _SETS.items()}
    of_clips = rows[_SETS["clips"]]["by_corpus"]
    parts = {
        f"its {_CORPORA.get(each['corpus'].lower(), each['corpus'])}": each for each in of_clips
    }
    rows = dict([*[*rows.items()][:2], *parts.items(), *[*rows.items()][2:]])
    found = table("Speech", rows, "mse valence_drift distill_mos_lost speaker_cosine")
    for line, row in zip(found[1:], rows.values(), strict=True):
        if bounds := interval(row.get("intervals", {}).get("mse"), 3):
            line[1] += f" ({bounds})"
    return found


def by_level(name: str) -> Table:
    rows = {f"{each['level']:g}": each for each in result(name)["systems"][0]["by_target_level"]}
    scores = "reached distill_mos_lost speaker_cosine length_ratio"
    return [*map(list, zip(*table("Target", rows, scores), strict=True))]


def emotions() -> Table:
    summary = result("emotions")
    converted, unconverted, real = (
        {each["target_emotion"]: each for each in system["by_emotion"]}
        for system in (*summary["systems"], summary["real"])
    )
    header, *body = table("Emotion", converted, "emotion_accuracy distill_mos_lost speaker_cosine")
    others = [
        [cell(each[line[0]], "emotion_accuracy") for each in (unconverted, real)] for line in body
    ]
    return [[header[0], "Heard in the sources", "Heard in real clips", *header[1:]]] + [
        [line[0], *cells, *line[1:]] for line, cells in zip(body, others, strict=True)
    ]


def takes() -> Table:
    rows = {
        f"{_CORPORA[corpus]}, {each['target_emotion']}": each
        for corpus in ("nemo", "crema-d", "emodb")
        for each in result(f"takes-{corpus}")["systems"][0]["by_emotion"]
    }
    return table(
        "Take", rows, "envelope_gain pitch_gain movement_ratio take_length_ratio ending_rises"
    )


def ravdess() -> Table:
    summary = result("ravdess")
    rows = {
        f"{each['target_emotion']}, {name}": each
        for name, system in (("converted", summary["systems"][0]), ("real", summary["real"]))
        for each in system["by_emotion"]
    }
    scores = "reached distill_mos emotion_accuracy pitch_gain movement_ratio"
    return table("RAVDESS", dict(sorted(rows.items())), scores)


def words() -> Table:
    converted, unconverted = result("words")["systems"]
    rows = {f"level {each['level']:g}": each for each in converted["by_target_level"]}
    rows = {"sources": unconverted, "all levels": converted, **rows}
    return [*map(list, zip(*table("Speech", rows, "wer"), strict=True))]


def _generator_systems(suffix: str) -> list[Entry]:
    return [result(f"hifigan{suffix}")["systems"][0], *result(f"generators{suffix}")["systems"]]


def generators() -> Table:
    sets = {"": "the 60 clips", "-nemo": "10 of nEMO"}
    rows = {
        f"{title}: {each['name']}": each
        for suffix, title in sets.items()
        for each in _generator_systems(suffix)
    }
    return table("Speech and system", rows, "mse distill_mos dnsmos_sig speaker_cosine")


def generators_words() -> Table:
    systems = _generator_systems("-words")
    return [["Word errors", *(each["language"] for each in systems[0]["by_language"])]] + [
        [system["name"], *(cell(each, "wer") for each in system["by_language"])]
        for system in systems
    ]


def recognizers() -> Table:
    rows = {
        f"{each['name']} on {_CORPORA[corpus]}": each
        for corpus in ("crema-d", "nemo")
        for each in result(f"recognizers-{corpus}")["systems"]
    }
    return table("Recognizer", rows, "ccc valence_ccc uar")


TABLES: dict[str, Callable[[], Table]] = {
    each.__name__: each
    for each in (
        headline,
        by_corpus,
        emotions,
        takes,
        ravdess,
        words,
        generators,
        generators_words,
        recognizers,
    )
} | {"unseen_by_level": lambda: by_level("unseen"), "clips_by_level": lambda: by_level("clips")}


def with_tables(page: Path) -> str:
    return re.sub(
        r"(<!-- (\w+) -->\n)(?:\|.*\n)*",
        lambda found: f"{found[1]}{markdown(TABLES[found[2]]())}\n",
        read_text(page),
    )


if __name__ == "__main__":
    for page in PAGES:
        write_text(page, with_tables(page))
