"""The transcripts of talks with a human and with a robot (Rauchbauer et al., 2020)."""

import re
from pathlib import Path

from emoconv.corpora.manifest import Clip, real_location
from emoconv.corpora.own_table import split_by_speaker

# Only the participant's side: the robot's fixed phrases would give it away.
_NAME = re.compile(r"subj-(\d+)_.*agent-([12])_.*_participant\.textgrid", re.IGNORECASE)


def read_convers(root: Path) -> list[Clip]:
    """It has no test split, as it is small, and is scored in folds."""
    clips = [
        Clip(
            audio=real_location(path),
            corpus="convers",
            speaker=match[1],
            language="fr",
            interlocutor="human" if match[2] == "1" else "machine",
        )
        for path in sorted(root.rglob("[!.]*"))
        if (match := _NAME.fullmatch(path.name))
    ]
    return [
        clip.model_copy(update={"split": "dev"}) if clip.split == "test" else clip
        for clip in split_by_speaker(clips)
    ]
