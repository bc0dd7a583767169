import csv
import shutil

import pytest

from emoconv.corpora.manifest import read_manifests
from emoconv.corpora.msp_podcast import read_msp_podcast
from tests.helpers import miniature_msp_podcast


@pytest.fixture
def root(tmp_path):
    return miniature_msp_podcast(tmp_path / "msp")


def rewrite(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def without_paths(clips):
    return [clip.model_dump() | {"audio": clip.audio.name} for clip in clips]


def test_labels_raters_and_transcripts_reach_the_manifest(cli, root, tmp_path):
    finished = cli("prepare", "msp-podcast", root, "-o", tmp_path / "msp.jsonl")
    assert "left out 3 clips of other test sets" in finished.err
    clips = read_manifests([tmp_path / "msp.jsonl"])
    assert [clip.split for clip in clips] == ["train"] * 6 + ["dev"] * 3 + ["test"] * 3
    sad, undecided = clips[:2]
    assert (sad.arousal, sad.valence, sad.dominance, sad.emotion) == (2, 3.5, 5, "sadness")
    assert (sad.arousal_ratings, sad.valence_ratings, sad.raters) == ((1, 3), (3, 4), 2)
    assert (sad.arousal_deviation, sad.dominance_deviation) == (1.4142, 0)
    assert (sad.text, undecided.text, undecided.emotion) == ("ah, ah", None, None)
    assert len({clip.voice for clip in clips[3:6]}) == 3  # Unknown is not one speaker


def test_another_test_set_can_be_chosen(cli, root, tmp_path):
    cli("prepare", "msp-podcast", root, "--test-set", "test2", "-o", tmp_path / "msp.jsonl")
    clips = read_manifests([tmp_path / "msp.jsonl"])
    assert {clip.speaker for clip in clips if clip.split == "test"} == {"5"}


def test_an_older_release_reads_alike(root):
    expected = without_paths(read_msp_podcast(root))
    (root / "Audios").rename(root / "Audio")
    labels = (root / "Labels").rename(root / "label")
    table = (labels / "labels_consensus.csv").rename(labels / "labels_concensus.csv")
    rewrite(table, "Development", "Validation")
    assert without_paths(read_msp_podcast(root)) == expected


def test_ratings_in_columns_read_like_packed_ones(root):
    expected = read_msp_podcast(root)
    with (root / "Labels" / "labels_detailed.csv").open("w", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerow(["FileName", "EmoDom", "EmoVal", "EmoAct"])
        for clip in expected:
            columns = clip.dominance_ratings, clip.valence_ratings, clip.arousal_ratings
            writer.writerows([clip.audio.name, *each] for each in zip(*columns, strict=True))
    assert read_msp_podcast(root) == expected


def test_a_held_out_speaker_is_not_trained_on(cli, root, tmp_path):
    rewrite(root / "Labels" / "labels_consensus.csv", ",1,Male,Train", ",4,Male,Train")
    finished = cli("prepare", "msp-podcast", root, "-o", tmp_path / "msp.jsonl")
    assert "3 clips of speakers who are also held out: 4" in finished.err
    clips = read_manifests([tmp_path / "msp.jsonl"])
    assert {clip.split for clip in clips if clip.speaker == "4"} == {"test"}


def test_a_raters_incomplete_row_is_left_out_and_named(cli, root, tmp_path):
    rewrite(root / "Labels" / "labels_detailed.csv", "A:1.000000", "A:")
    finished = cli("prepare", "msp-podcast", root, "-o", tmp_path / "msp.jsonl")
    assert "5 rows that lack a rating" in finished.err and "line 2" in finished.err
    assert read_manifests([tmp_path / "msp.jsonl"])[0].arousal_ratings == (3,)


def test_missing_and_empty_audio_is_named(cli, root, tmp_path):
    missing, empty = sorted((root / "Audios").iterdir())[:2]
    missing.unlink()
    empty.write_bytes(b"")
    finished = cli("prepare", "msp-podcast", root, "-o", tmp_path / "msp.jsonl")
    assert missing.name in finished.err and empty.name in finished.err
    assert len(read_manifests([tmp_path / "msp.jsonl"])) == 10


@pytest.mark.parametrize(
    ("table", "old", "new", "words"),
    [
        ("labels_consensus.csv", "EmoAct", "Act", "no column 'emoact'"),
        ("labels_consensus.csv", "Development", "Spare", "line 8: the split 'spare'"),
        ("labels_consensus.csv", ",3.5,", ",0.4,", "line 2: valence 0.4 is outside"),
        ("labels_detailed.csv", "; V:", "; Valence:", "line 2: lacks a rating"),
    ],
)
def test_a_broken_table_is_refused_with_its_line(cli, root, tmp_path, table, old, new, words):
    rewrite(root / "Labels" / table, old, new)
    cli("prepare", "msp-podcast", root, "-o", tmp_path / "msp.jsonl").refused(table, words)


def test_a_later_release_is_never_taken_for_the_papers(cli, root, tmp_path):
    earlier = root / "Previous_releases_information"
    shutil.copytree(root / "Labels", earlier / "previous_releases_info" / "v1.10" / "Labels")
    rewrite(root / "Labels" / "labels_consensus.csv", "Test2", "Test1")
    dropped = earlier / "files_removed_from_prev_versions" / "v1.10_removed_files"
    dropped.mkdir(parents=True)
    shutil.move(min((root / "Audios").iterdir()), dropped)
    command = "prepare", "msp-podcast", root, "-o", tmp_path / "msp.jsonl"
    cli(*command).refused("--release 1.10", "--release latest")
    cli(*command, "--release", "1.10")
    assert len(read_manifests([tmp_path / "msp.jsonl"])) == 12
    assert sum(clip.split == "test" for clip in read_msp_podcast(root, release="latest")) == 6
