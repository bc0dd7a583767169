"""CREMA-D (Cao et al., 2014), with labels derived from its listeners' voice-only votes."""

import statistics
from pathlib import Path
from typing import Any

from emoconv.audio.finding import audio_by_stem
from emoconv.corpora.manifest import Clip, Split
from emoconv.corpora.ratings import ACTED, rating_of_vote
from emoconv.emotion.scale import DIMENSIONS
from emoconv.errors import EmoconvError
from emoconv.util.table import Row, read_table

# audEERING's speaker split.
_DEV = "1049 1053 1054 1055 1058 1059 1061 1062 1063 1064 1065 1066 1067 1068 1070 1075 1080 1085"
_TEST = "1048 1069 1071 1074 1076 1077 1078 1079 1082 1083 1084 1086 1087 1088 1089 1090 1091"
_SPLITS: dict[str, Split] = {
    **dict.fromkeys(_DEV.split(), "dev"),
    **dict.fromkeys(_TEST.split(), "test"),
}

_SENTENCES = {
    "DFA": "Don't forget a jacket",
    "IEO": "It's eleven o'clock",
    "IOM": "I'm on my way to the meeting",
    "ITH": "I think I have a doctor's appointment",
    "ITS": "I think I've seen this before",
    "IWL": "I would like a new alarm clock",
    "IWW": "I wonder what this is about",
    "MTI": "Maybe tomorrow it will be cold",
    "TAI": "The airplane is almost full",
    "TIE": "That is exactly what happened",
    "TSI": "The surface is slick",
    "WSI": "We'll stop in a couple of minutes",
}
# By its code in file names: the emotion, and its columns of votes and of mean intensity.
_EMOTIONS = {
    "ANG": ("anger", "a", "meanangerresp"),
    "DIS": ("disgust", "d", "meandisgustresp"),
    "FEA": ("fear", "f", "meanfearresp"),
    "HAP": ("happiness", "h", "meanhappyresp"),
    "NEU": ("neutral", "n", "meanneutralresp"),
    "SAD": ("sadness", "s", "meansadresp"),
}
# Listeners who miss an emotion vote for neutral, though the voice is still aroused.
_ACTED_SHARE = 0.25
_FIRST_FACE_ROW = 200_000  # from here on, the listeners also or only saw the video


def read_crema_d(root: Path) -> list[Clip]:
    votes = read_table(root / "processedResults" / "tabulatedVotes.csv", "filename", {"row": [""]})
    by_voice = {
        row.text("filename"): row for row in votes if (row.number("row") or 0) < _FIRST_FACE_ROW
    }
    clips = []
    for stem, audio in audio_by_stem(root).items():
        if stem not in by_voice:
            continue
        speaker, sentence, acted, _ = stem.split("_")
        clips.append(
            Clip(
                audio=audio,
                corpus="crema-d",
                speaker=speaker,
                split=_SPLITS.get(speaker, "train"),
                language="en",
                text=_SENTENCES[sentence],
                emotion=_EMOTIONS[acted][0],
                **_derived_labels(by_voice[stem], _EMOTIONS[acted][0]),
            )
        )
    return clips


def _derived_labels(row: Row, acted: str) -> dict[str, Any]:
    ratings = []
    for emotion, votes, intensity in _EMOTIONS.values():
        if count := int(row.number(votes) or 0):
            ratings += [rating_of_vote(emotion, max(row.number(intensity) or 0, 0))] * count
    if len(ratings) < 2:
        raise EmoconvError(f"{row.where}: has fewer than two votes")
    labels: dict[str, Any] = {"raters": len(ratings), "labels": "derived"}
    for dimension, meant, *values in zip(DIMENSIONS, ACTED[acted], *ratings, strict=True):
        share = _ACTED_SHARE if dimension == "arousal" else 0
        labels[dimension] = round((1 - share) * statistics.fmean(values) + share * meant, 4)
        labels[f"{dimension}_deviation"] = round(statistics.stdev(values), 4)
    return labels
