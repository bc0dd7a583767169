"""IEMOCAP (Busso et al., 2008): ten actors in pairs, with each turn rated from 1 to 5."""

import re
import statistics
from pathlib import Path
from typing import Any

from emoconv.audio.finding import audio_by_stem
from emoconv.corpora.layout import entries, entry
from emoconv.corpora.manifest import Clip, Split
from emoconv.emotion.names import emotion_name
from emoconv.emotion.scale import LOWEST, SPAN, clamp_level

_LOWEST, _HIGHEST = 1, 5
_SPLITS: dict[str, Split] = {"Ses04": "dev", "Ses05": "test"}
# Valence comes first. The letter after the last underscore is the speaker's.
_TURN = re.compile(
    r"^\[[\d.\s-]+\]\s+(?P<stem>(?P<session>Ses\d\d)\w+_(?P<sex>[FM])\d+)\s+(?P<emotion>\w+)\s+"
    r"\[(?P<valence>[\d.]+),\s*(?P<arousal>[\d.]+),\s*(?P<dominance>[\d.]+)\](?P<raters>[^\[]*)",
    re.MULTILINE,
)
# The others are the actors' ratings of themselves.
_LISTENER = re.compile(r"^A-E\d+:\s*val\s+(\d+);\s*act\s+(\d+);\s*dom\s+(\d+);", re.MULTILINE)
_TRANSCRIPT = re.compile(r"^(\w+) \[[\d.-]+\]:[ \t]*(.*)$", re.MULTILINE)


def read_iemocap(root: Path) -> list[Clip]:
    clips = []
    for session in sorted(root.glob("[sS]ession*")):
        dialog, sentences = entry(session, "dialog"), entry(entry(session, "sentences"), "wav")
        audio = audio_by_stem(sentences)
        texts = {
            stem: " ".join(re.sub(r"\[.*?\]", " ", text).split())  # such as [LAUGHTER]
            for folder in entries(dialog, "transcriptions")
            for path in folder.glob("Ses*.txt")
            for stem, text in _TRANSCRIPT.findall(_text(path))
        }
        for path in sorted(entry(dialog, "EmoEvaluation").glob("Ses*.txt")):
            clips += [
                Clip(
                    audio=audio.get(turn["stem"], sentences / path.stem / f"{turn['stem']}.wav"),
                    corpus="iemocap",
                    speaker=turn["session"] + turn["sex"],
                    split=_SPLITS.get(turn["session"], "train"),
                    language="en",
                    text=texts.get(turn["stem"]) or None,
                    emotion=None if turn["emotion"] == "xxx" else emotion_name(turn["emotion"]),
                    **_ratings(turn),
                )
                for turn in _TURN.finditer(_text(path))
            ]
    return clips


def _text(path: Path) -> str:
    return path.read_text("latin-1")


def _ratings(turn: re.Match[str]) -> dict[str, Any]:
    listeners = _LISTENER.findall(turn["raters"])
    fields: dict[str, Any] = {"labels": "given", "raters": len(listeners) or None}
    for index, name in enumerate(("valence", "arousal", "dominance")):
        fields[name] = _on_our_scale(turn[name])
        if len(listeners) > 1:
            levels = [_on_our_scale(each[index]) for each in listeners]
            fields[f"{name}_deviation"] = round(statistics.stdev(levels), 4)
    return fields


def _on_our_scale(rating: str) -> float:
    """A few of its ratings lie just off its scale."""
    return round(clamp_level(LOWEST + SPAN * (float(rating) - _LOWEST) / (_HIGHEST - _LOWEST)), 4)
