"""The Berlin EmoDB (Burkhardt et al., 2005), with labels derived from the acted emotion."""

import re
from pathlib import Path

from emoconv.audio.finding import audio_by_stem
from emoconv.corpora.manifest import Clip, Split
from emoconv.corpora.ratings import ACTED

_NAME = re.compile(
    r"(?P<speaker>\d\d)(?P<sentence>[ab]\d\d)(?P<emotion>[WFAENLT])[a-z]", re.IGNORECASE
)
_SPLITS: dict[str, Split] = {"12": "dev", "14": "dev", "15": "test", "16": "test"}
_EMOTIONS = {
    "W": "anger",
    "F": "happiness",
    "A": "fear",
    "E": "disgust",
    "N": "neutral",
    "L": "boredom",
    "T": "sadness",
}
_SENTENCES = {
    "a01": "Der Lappen liegt auf dem Eisschrank.",
    "a02": "Das will sie am Mittwoch abgeben.",
    "a04": "Heute Abend könnte ich es ihm sagen.",
    "a05": "Das schwarze Stück Papier befindet sich da oben neben dem Holzstück.",
    "a07": "In sieben Stunden wird es soweit sein.",
    "b01": "Was sind denn das für Tüten, die da unter dem Tisch stehen?",
    "b02": "Sie haben es gerade hochgetragen und jetzt gehen sie wieder runter.",
    "b03": "An den Wochenenden bin ich jetzt immer nach Hause gefahren und habe Agnes besucht.",
    "b09": "Ich will das eben wegbringen und dann mit Karl was trinken gehen.",
    "b10": "Die wird auf dem Platz sein, wo wir sie immer hinlegen.",
}


def read_emodb(root: Path) -> list[Clip]:
    clips = []
    for stem, audio in audio_by_stem(root).items():
        if name := _NAME.fullmatch(stem):
            emotion = _EMOTIONS[name["emotion"].upper()]
            clips.append(
                Clip(
                    audio=audio,
                    corpus="emodb",
                    speaker=name["speaker"],
                    split=_SPLITS.get(name["speaker"], "train"),
                    language="de",
                    text=_SENTENCES.get(name["sentence"].lower()),
                    emotion=emotion,
                    labels="derived",
                    **ACTED[emotion]._asdict(),
                )
            )
    return clips
