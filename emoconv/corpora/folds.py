"""Speaker-independent cross-validation: the clips of each fold."""

from collections import defaultdict
from collections.abc import Sequence

from emoconv.corpora.manifest import Clip, Split
from emoconv.errors import EmoconvError
from emoconv.util.files import text_digest

FEWEST_FOLDS = 3  # one each to test on, to choose a state by and to learn from


def speakers_labels(labelled: Sequence[tuple[str, str | None]]) -> dict[str, str]:
    """From each clip's voice and label. Empty unless no voice has two labels."""
    pairs = {(voice, label) for voice, label in labelled if label}
    return dict(pairs) if len(dict(pairs)) == len(pairs) else {}


def split_into_folds(clips: Sequence[Clip], count: int) -> list[list[Clip]]:
    """Every fold has all train and dev clips, split anew. Test speakers take no part."""
    usable = [clip for clip in clips if clip.split != "test"]
    by_corpus = defaultdict(set)
    labels = speakers_labels([(clip.voice, clip.emotion) for clip in usable])
    for clip in usable:
        if clip.speaker:
            by_corpus[clip.corpus, labels.get(clip.voice, "")].add(clip.voice)
    # Dealt out by corpus, and by a label that is the speaker's own, so that a small group is in
    # as many folds as it can be.
    voices = [
        voice
        for _, of_corpus in sorted(by_corpus.items())
        for voice in sorted(of_corpus, key=text_digest)
    ]
    if not FEWEST_FOLDS <= count <= len(voices):
        raise EmoconvError(
            f"--folds: must lie between {FEWEST_FOLDS} and the number of known speakers outside "
            f"the test split, which is {len(voices)}"
        )
    groups = {voice: index % count for index, voice in enumerate(voices)}
    folds = []
    for fold in range(count):
        held_out: dict[int | None, Split] = {fold: "test", (fold + 1) % count: "dev"}
        splits = [held_out.get(groups.get(clip.voice), "train") for clip in usable]
        folds.append(
            [
                clip.model_copy(update={"split": split})
                for clip, split in zip(usable, splits, strict=True)
            ]
        )
    return folds
