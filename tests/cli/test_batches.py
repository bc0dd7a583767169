"""A batch loses nothing and skips nothing in silence."""

import subprocess
import sys

import numpy as np

from emoconv.recognition.base import Recognizer
from emoconv.util import files
from emoconv.util.files import write_text
from tests.helpers import EXAMPLE, voice, write, write_by_ffmpeg

SHORT = voice(seconds=0.4)


def names(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.wav"))


def test_earlier_outputs_are_no_inputs_but_all_else_is(cli, tmp_path):
    source = tmp_path / "in"
    for name in ("in/a.wav", "in/sad/mine.wav", "elsewhere/linked.wav"):
        write(tmp_path / name, SHORT)
    (source / "link").symlink_to(tmp_path / "elsewhere")
    (source / "loop").symlink_to(source)
    write_by_ffmpeg(source / "book.m4b", SHORT, 16_000, "aac")
    expected = ["a.wav", "book.wav", "link/linked.wav", "sad/mine.wav"]
    first = cli("convert", source, "--emotion", "sad", "-o", source / "sad")
    assert names(source / "sad") == sorted([*expected, "mine.wav"])
    assert "converted 0.4 of 0.4 s" in first.out and "asked for" in first.out
    assert (
        "4 earlier conversions"
        in cli("convert", source, "--emotion", "angry", "-o", source / "angry").err
    )
    assert names(source / "angry") == expected
    assert (
        cli(
            "convert", source / "angry", "--emotion", "ang,Sadness", "-o", tmp_path / "again"
        ).status
        == 0
    )
    assert names(tmp_path / "again")[:2] == ["a_angry.wav", "a_sad.wav"]


def test_an_overlong_name_stops_no_other_file(cli, tmp_path):
    for stem in ("a" * 250, "b"):
        write(tmp_path / "in" / f"{stem}.wav", SHORT)
    cli("convert", tmp_path / "in", "--arousal", 6, "-o", tmp_path / "out").refused("too long")
    assert names(tmp_path / "out") == ["b_a6.wav"]


def test_ctrl_c_keeps_the_rows_so_far(cli, tmp_path, monkeypatch):
    recognize = Recognizer.recognize

    def interrupted(self, buffer):
        if buffer.path.stem == "b":
            raise KeyboardInterrupt
        return recognize(self, buffer)

    for stem in "ab":
        write(tmp_path / f"{stem}.wav", SHORT)
    monkeypatch.setattr(Recognizer, "recognize", interrupted)
    finished = cli("recognize", tmp_path, "--model", "arousal-whisper", "--format", "csv")
    assert finished.status == 130 and finished.out.count("\n") == 2 and "\r" not in finished.out


def test_a_time_map_is_always_that_of_its_audio(cli, tmp_path):
    out, times = tmp_path / "out.mp3", tmp_path / "out.mp3.times.csv"
    cli("convert", EXAMPLE, "--arousal", 1, "--time-map", "-o", out)
    before = times.read_text()
    surround = write(tmp_path / "six.wav", np.tile(SHORT[:, None], 6))
    cli("convert", surround, "--arousal", 7, "--time-map", "--overwrite", "-o", out).refused(
        "channels"
    )
    assert times.read_text() == before
    cli("convert", EXAMPLE, "--arousal", 7, "--overwrite", "-o", out)
    assert not times.exists()


def test_a_killed_writers_file_is_removed_and_a_live_ones_is_not(tmp_path):
    program = (
        "import pathlib, sys; from emoconv.util.files import atomic_path\n"
        "with atomic_path(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, tmp_path / "a"], **pipes) as writer:
        writer.stdout.readline()
        write_text(tmp_path / "b", "")
        assert len([*tmp_path.glob(".*.partial")]) == 1
        writer.kill()
    files._next_sweep.clear()
    write_text(tmp_path / "c", "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b", "c"]
