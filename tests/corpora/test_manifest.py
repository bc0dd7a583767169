import os
import shutil

import pytest

from emoconv import EmoconvError
from emoconv.corpora.manifest import Clip, read_manifests, write_manifest


def test_a_manifest_survives_moving_with_its_audio(manifest, tmp_path):
    moved = shutil.copytree(manifest.parent, tmp_path / "moved")
    clips = read_manifests([moved / manifest.name])
    assert len(clips) == 12
    assert all(clip.audio.is_file() and clip.audio.parent == moved.resolve() for clip in clips)


def test_mixed_manifests_may_not_put_a_speaker_in_two_splits(tmp_path):
    for split in ("train", "test"):
        clip = Clip(audio=tmp_path / f"{split}.wav", corpus="c", speaker="s", split=split)
        write_manifest(tmp_path / f"{split}.jsonl", [clip])
    with pytest.raises(EmoconvError, match="both train and test"):
        read_manifests([tmp_path / "train.jsonl", tmp_path / "test.jsonl"])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("file,arousal", "not a JSON object"),
        ('{"audio": "a.wav", "corpus": "c", "arousal": 9}', "arousal"),
        ('{"audio": "a.wav", "corpus": "c", "format_version": 2}', "upgrade"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    (tmp_path / "m.jsonl").write_text(f"\n{line}\n")
    with pytest.raises(EmoconvError, match=f"line 2: .*{cause}"):
        read_manifests([tmp_path / "m.jsonl"])


def test_audio_on_another_drive_is_named_in_full(tmp_path, monkeypatch):
    def on_windows(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    monkeypatch.setattr(os.path, "relpath", on_windows)
    write_manifest(
        tmp_path / "m" / "m.jsonl", [Clip(audio=tmp_path / "a.wav", corpus="c", emotion="Angry")]
    )
    (clip,) = read_manifests([tmp_path / "m" / "m.jsonl"])
    assert (clip.audio, clip.emotion) == (tmp_path.resolve() / "a.wav", "anger")
