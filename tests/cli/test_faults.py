import csv
import resource
import struct
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from emoconv import EmoconvError
from emoconv.audio import writing
from emoconv.audio.reading import read_audio
from emoconv.audio.recording import Recording
from tests.helpers import EXAMPLE, ROOT, voice, write, write_by_ffmpeg

LONG = np.tile(voice(), 12)


def saved(path):
    codecs = {".m4a": "aac", ".webm": "libopus"}
    if path.suffix in codecs:
        return write_by_ffmpeg(path, LONG, 16_000, codecs[path.suffix])
    if path.suffix == ".aiff":
        return write(path, LONG)
    writing.write_audio(path, Recording(LONG[:, None], 16_000))
    return path


@pytest.mark.parametrize(
    "suffix", [".wav", ".flac", ".mp3", ".ogg", ".opus", ".aiff", ".m4a", ".webm"]
)
def test_a_truncated_file_is_named(tmp_path, suffix):
    path = saved(tmp_path / f"cut{suffix}")
    assert read_audio(path).seconds == pytest.approx(12, abs=0.15)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(EmoconvError, match=rf"cut\{suffix}: .*truncated"):
        read_audio(path)


def test_a_wav_from_a_pipe_is_whole_and_mp3_has_no_clicks_between_blocks(tmp_path):
    content = bytearray(write(tmp_path / "pipe.wav", voice()).read_bytes())
    content[4:8] = content[40:44] = b"\xff" * 4
    (tmp_path / "pipe.wav").write_bytes(content)
    assert read_audio(tmp_path / "pipe.wav").seconds == 1
    whole = soundfile.read(saved(tmp_path / "a.mp3"), dtype="float32")[0]
    np.testing.assert_allclose(read_audio(tmp_path / "a.mp3").samples[:, 0], whole, atol=1e-4)


def test_a_silent_film_a_playlist_and_five_hours_are_refused(tmp_path):
    write_by_ffmpeg(tmp_path / "film.mp4", None, None, None, video=True)
    write(tmp_path / "other.wav", voice())
    (tmp_path / "list.m4a").write_text(f"ffconcat version 1.0\nfile '{tmp_path / 'other.wav'}'\n")
    size, path = 5 * 3600 * 8_000 * 2, write(tmp_path / "long.wav", np.zeros(0), 8_000)
    with path.open("r+b") as file:
        file.seek(40)
        file.write(struct.pack("<I", size))
        file.truncate(44 + size)
    for name, cause in {
        "film.mp4": "no sound",
        "list.m4a": "not readable",
        "long.wav": "too long",
    }.items():
        with pytest.raises(EmoconvError, match=cause):
            read_audio(tmp_path / name)


def test_after_ctrl_c_nothing_is_half_written_and_a_rerun_does_the_rest(cli, tmp_path, monkeypatch):
    encode, out = writing.encode, tmp_path / "out"

    def interrupted(*arguments):
        encode(*arguments)
        if any(out.glob("*.wav")):
            raise KeyboardInterrupt

    command = "convert", EXAMPLE, "--arousal", "2,6", "-o", out
    with monkeypatch.context() as patch:
        patch.setattr(writing, "encode", interrupted)
        assert cli(*command).status == 130
    (done,) = out.iterdir()
    stamp = done.stat().st_mtime_ns
    again = cli(*command, "--skip-existing", "--time-map")
    assert (again.status, again.out.count("\n"), done.stat().st_mtime_ns) == (0, 1, stamp)
    with (out / f"{EXAMPLE.stem}_a6.wav.times.csv").open() as file:
        last = list(csv.DictReader(file))[-1]
    lengths = [soundfile.info(path).duration for path in (EXAMPLE, out / f"{EXAMPLE.stem}_a6.wav")]
    assert [float(last["source_seconds"]), float(last["result_seconds"])] == pytest.approx(
        lengths, abs=1e-3
    )
    assert cli(*command, "--skip-existing") == (
        0,
        "",
        "emoconv: skipped 2 of 2 outputs, which exist already\n",
    )


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".mp3", ".ogg", ".opus"])
def test_a_disk_that_fills_up_keeps_the_old_file(tmp_path, suffix):
    path = saved(tmp_path / f"a{suffix}")
    whole, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in (len(whole) // 2, len(whole) - 300):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(EmoconvError, match="cannot be written"):
                saved(path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert [each.read_bytes() for each in tmp_path.iterdir()] == [whole]


@pytest.mark.parametrize("curve", ["0:2,0:3", "3:2,1:4", "0:9", "2", "nan:3", "-1:3"])
def test_a_bad_curve_gets_one_line(cli, tmp_path, curve):
    cli("convert", EXAMPLE, f"--curve={curve}", "-o", tmp_path / "a.wav").refused("--curve")


def test_help_imports_no_torch_and_a_conversion_opens_no_connection(converter, tmp_path):
    program = (
        "import contextlib, sys, emoconv.cli\n"
        "with contextlib.suppress(SystemExit): emoconv.cli.main(['--help'])\n"
        "assert 'torch' not in sys.modules\n"
        "events = []\n"
        "sys.addaudithook(lambda event, _: events.append(event))\n"
        "assert emoconv.cli.main(sys.argv[1:]) == 0\n"
        "assert not {'socket.connect', 'socket.getaddrinfo'} & set(events)\n"
        "assert 'transformers' not in sys.modules"
    )
    arguments = "convert", EXAMPLE, "--curve", "0:2,3.5:6", "-o", tmp_path / "a.wav"
    subprocess.run(
        [sys.executable, "-c", program, *arguments], cwd=ROOT, check=True, capture_output=True
    )
