import pytest

from emoconv import EmoconvError
from emoconv.corpora.converted import ConvertedFiles, system_names
from emoconv.corpora.sources import read_sources
from emoconv.emotion.target import Target
from emoconv.evaluation.report.tables import latex, markdown


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_converted_files_are_found_but_never_guessed(tmp_path):
    touch(tmp_path / "data", "a/x.wav", "b/x.wav", "b/é.v2.wav")
    touch(
        tmp_path / "out",
        "a/x_a1.wav",
        "x_a2.wav",
        "E\u0301.V2_A1.0.FLAC",
        "é.v2_a2.wav",
        "é.v2_a2.mp3",
    )
    sources = read_sources(tmp_path / "data", None)
    files = ConvertedFiles(tmp_path / "out", sources)
    first_x, second_x, accented = (
        lambda level, own=each: files.find(own, Target(level)) for each in sources
    )
    assert first_x(1) == tmp_path / "out/a/x_a1.wav"
    assert accented(1).suffix == ".FLAC"
    for find, level, cause in [
        (second_x, 1, "no such"),
        (first_x, 2, "no such"),
        (accented, 2, "only"),
    ]:
        with pytest.raises(EmoconvError, match=cause):
            find(level)


def test_a_folder_is_its_table_and_its_other_audio_but_not_its_outputs(tmp_path):
    touch(tmp_path, "listed.wav", "extra.wav", "out/listed_a1.wav")
    (tmp_path / "Clips.CSV").write_text("File;Text\nlisted.wav;hello\ngone.wav;bye\n")
    sources = read_sources(tmp_path, None, [tmp_path / "out"])
    found = [(source.name, source.clip.text) for source in sources]
    assert found == [("listed.wav", "hello"), ("gone.wav", "bye"), ("extra.wav", None)]


def test_a_manifest_gives_its_test_clips_unless_told_otherwise(manifest):
    assert {source.clip.split for source in read_sources(manifest, None)} == {"test"}
    assert len(read_sources(manifest, "all")) == 12


def test_systems_have_short_distinct_names():
    assert system_names(["runs/a", "x/out", "y/out"]) == ["a", "x/out", "y/out"]


def test_names_stay_text_in_markdown_and_latex():
    table = [["System", "MSE"], ["a|b_<i>\\input{x}%", "0.1"]]
    assert markdown(table).endswith(r"| a\|b\_\<i\>\\input{x}% | 0.1 |")
    assert r"b\_\textless{}i\textgreater{}\textbackslash{}input\{x\}\% & 0.1 \\" in latex(table)


def test_other_names_are_found_by_a_pattern_or_a_table(tmp_path):
    touch(tmp_path / "data", "a/x.wav", "b/x.wav", "y_1.wav")
    touch(tmp_path / "out", "Angry/conv-y_1.flac", "1.wav", "2.wav", "y_1_ang.wav", "y_1_v7.wav")
    first, second, other = sources = read_sources(tmp_path / "data", None)
    angry = Target(emotion="anger")
    assert ConvertedFiles(tmp_path / "out", sources).targets == {angry, Target(valence=7)}
    by_pattern = ConvertedFiles(tmp_path / "out", sources, "{emotion}/*-{stem}.wav")
    assert by_pattern.find(other, angry).name == "conv-y_1.flac"
    table = tmp_path / "out" / "pairs.csv"
    table.write_text("Source;File;Emotion;Arousal\ndata\\b\\x.wav;1.wav;ANG;\na/x;2.wav;;6,5\n")
    by_table = ConvertedFiles(table, sources)
    assert [by_table.find(*each).name for each in ((second, angry), (first, Target(6.5)))] == [
        "1.wav",
        "2.wav",
    ]
    table.write_text("source,file,level\nx.wav,1.wav,2\n")
    with pytest.raises(EmoconvError, match="line 2: several clips"):
        ConvertedFiles(table, sources)
    with pytest.raises(EmoconvError, match="--pattern"):
        ConvertedFiles(tmp_path / "out", sources, "{name}")
