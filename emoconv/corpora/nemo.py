"""nEMO (Christop, 2024): Polish actors who say the same sentences in six emotions."""

from pathlib import Path

from emoconv.audio.finding import audio_by_stem
from emoconv.corpora.layout import entry
from emoconv.corpora.manifest import Clip, Split
from emoconv.emotion.names import emotion_name
from emoconv.util.table import read_table

_SPLITS: dict[str, Split] = {
    **dict.fromkeys(("KD0", "KS0", "TP0"), "dev"),
    **dict.fromkeys(("EB0", "IC0", "SM0", "WR0"), "test"),
}


def read_nemo(root: Path) -> list[Clip]:
    audio, clips = audio_by_stem(root), []
    for row in read_table(entry(root, "data.tsv"), "file_id"):
        file, speaker, emotion = (
            row.required(name) for name in ("file_id", "speaker_id", "emotion")
        )
        clips.append(
            Clip(
                audio=audio.get(Path(file).stem, root / "samples" / file),
                corpus="nemo",
                speaker=speaker.upper(),
                split=_SPLITS.get(speaker.upper(), "train"),
                language="pl",
                text=row.text("raw_text"),
                emotion=emotion_name(emotion),
            )
        )
    return clips
