import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emoconv import EmoconvError
from emoconv.corpora.manifest import read_manifests
from emoconv.corpora.own_table import read_own_table
from emoconv.corpora.sound import read_clip
from tests.helpers import median_f0, voice, write

ROWS = [["a b.wav", "007", "2.5", "Yes, ça va"], ["c.wav", "8", "6", "No"]]


@given(
    separator=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\r\n"]),
    mark=st.sampled_from(["", "\ufeff"]),
    above=st.sampled_from([[], ["My ratings"], ["", "Ratings, 2026; final", ""]]),
    header=st.sampled_from(
        [("file", "speaker", "arousal", "text"), ("File Name", "SpkrID", " EmoAct ", "TEXT")]
    ),
    decimal=st.sampled_from(".,"),
)
def test_tables_read_alike_however_saved(
    tmp_path_factory, separator, ending, mark, above, header, decimal
):
    rows = [[file, who, level.replace(".", decimal), text] for file, who, level, text in ROWS]
    lines = [separator.join(f'"{cell}"' for cell in row) for row in [header, *rows]]
    lines.insert(2, separator * 3)
    table = tmp_path_factory.mktemp("table") / "labels.csv"
    table.write_bytes((mark + ending.join([*above, *lines, ""])).encode())
    read = [
        (clip.audio.name, clip.speaker, clip.arousal, clip.text) for clip in read_own_table(table)
    ]
    assert read == [("a b.wav", "007", 2.5, "Yes, ça va"), ("c.wav", "8", 6.0, "No")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"file,arousal\na.wav,0.4\n", "line 2: arousal 0.4 is outside 1..7"),
        (b"file,arousal\na.wav,high\n", "not a number"),
        (b"file,arousal\na.wav,2,5\n", "more cells"),
        (b'file,text\na.wav,"open\nb.wav,x\n', "quotes"),
        (b"name,arousal\na.wav,2\n", "column named 'file'"),
        ("file,text\na.wav,é\n".encode("cp1252"), "UTF-8"),
    ],
)
def test_ambiguous_tables_name_the_cause(tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(EmoconvError, match=cause):
        read_own_table(tmp_path)


def test_a_declared_scale_is_mapped_and_speakers_are_held_out(tmp_path):
    rows = [f"{number}.wav,{number % 10},{number % 3 - 1}" for number in range(30)]
    (tmp_path / "t.csv").write_text("\n".join(["file,speaker,arousal", *rows]))
    clips = read_own_table(tmp_path, (-1, 1))
    assert [clip.arousal for clip in clips[:3]] == [1, 4, 7]
    splits = sorted(split for _, split in {(clip.speaker, clip.split) for clip in clips})
    assert splits == ["dev", "test", *["train"] * 8]


def test_one_speaker_in_any_case_and_none_for_a_placeholder(tmp_path):
    rows = [
        "a.wav,Anna,Angry",
        "b.wav,anna,ang",
        "c.wav,Anna,ANGER",
        "d.wav,N/A,n/a",
        "e.wav,Ben,Smug",
    ]
    (tmp_path / "t.csv").write_text("\n".join(["file,speaker,emotion", *rows]))
    assert [(clip.speaker, clip.emotion) for clip in read_own_table(tmp_path)] == [
        *[("Anna", "anger")] * 3,
        (None, None),
        ("Ben", "smug"),
    ]


def test_stretches_are_checked_against_their_file(cli, tmp_path):
    write(tmp_path / "a.wav", np.stack([voice(120, 2), voice(240, 2)], 1))
    (tmp_path / "t.csv").write_text(
        "file,start,end,channel\na.wav,0.5,1.5,1\na.wav,1,9,0\na.wav,0,1,2\n"
    )
    finished = cli("prepare", "csv", tmp_path, "-o", tmp_path / "m.jsonl")
    assert "past the file's end" in finished.err and "channels are 0 to 1" in finished.err
    (clip,) = read_manifests([tmp_path / "m.jsonl"])
    assert clip.seconds == 1 and median_f0(read_clip(clip).speech) == pytest.approx(240, abs=2)
