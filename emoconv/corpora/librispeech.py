"""LibriSpeech (Panayotov et al., 2015): transcripts and no emotion labels."""

from pathlib import Path

from emoconv.audio.finding import audio_by_stem
from emoconv.corpora.manifest import Clip, Split
from emoconv.util.files import read_text

# Readers of the train subsets who are held out: the benchmark's five, and four for development.
_HELD_OUT: dict[str, Split] = {
    **dict.fromkeys(("19", "1970", "7367", "7859", "8629"), "test"),
    **dict.fromkeys(("226", "332", "3947", "6848"), "dev"),
}
_SUBSETS: dict[str, Split] = {"dev": "dev", "test": "test"}


def read_librispeech(root: Path) -> list[Clip]:
    texts = {}
    for transcript in root.rglob("[!.]*.trans.txt"):
        for line in read_text(transcript).splitlines():
            stem, _, text = line.strip().partition(" ")
            texts[stem] = text
    clips = []
    for stem, audio in audio_by_stem(root).items():
        if stem in texts:
            speaker = stem.split("-")[0]
            subset = audio.absolute().parent.parent.parent.name.split("-")[0]
            clips.append(
                Clip(
                    audio=audio,
                    corpus="librispeech",
                    speaker=speaker,
                    split=_HELD_OUT.get(speaker) or _SUBSETS.get(subset, "train"),
                    language="en",
                    text=texts[stem],
                )
            )
    return clips
