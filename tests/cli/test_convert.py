import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from emoconv.store import bundled_names
from tests.helpers import EXAMPLE, OTHER_EXAMPLE, ROOT, voice, write


def names(folder):
    return sorted(
        path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()
    )


@pytest.mark.parametrize(
    "target", [("--arousal", "6"), ("--shift", "-1.5"), ("--like", OTHER_EXAMPLE)]
)
def test_one_file_to_one_file(cli, tmp_path, target):
    assert cli("convert", EXAMPLE, *target, "-o", tmp_path / "out.mp3").status == 0
    info = soundfile.info(tmp_path / "out.mp3")
    assert (info.format, info.samplerate) == ("MP3", soundfile.info(EXAMPLE).samplerate)


def test_a_folder_is_mirrored_and_a_bad_file_does_not_stop_it(cli, tmp_path):
    for name in ("a.wav", "a.flac", "deep/b.v2.WAV"):
        write(tmp_path / "in" / name, voice(seconds=0.4))
    (tmp_path / "in" / "bad.wav").write_text("text")
    cli("convert", tmp_path / "in", "--arousal", "1,2.5", "-o", tmp_path / "out").refused("bad.wav")
    stems = ("a.flac", "a.wav", "deep/b.v2")
    assert names(tmp_path / "out") == [
        f"{stem}_a{level}.wav" for stem in stems for level in (1, 2.5)
    ]


def test_bad_inputs_get_one_line(cli, tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("not audio")
    write(tmp_path / "silent.wav", np.zeros(16_000))
    causes = {
        "gone": "no such file",
        "empty": "is empty",
        "text": "not readable",
        "silent": "is silent",
    }
    for stem, cause in causes.items():
        finished = cli(
            "convert", tmp_path / f"{stem}.wav", "--arousal", 6, "-o", tmp_path / "out.wav"
        )
        finished.refused(f"{stem}.wav", cause)
    assert not (tmp_path / "out.wav").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--arousal", "7.5"), "outside the scale"),
        (("--arousal", "high"), "--arousal"),
        (("--arousal", "1,7"), "must be a folder"),
        (("--shift", "nan"), "--shift"),
        (("--arousal", "6", "--model", "edti"), "edti"),
        (("--arousal", "6", "--device", "abacus"), "abacus"),
    ],
)
def test_bad_options_get_one_line(cli, tmp_path, options, cause):
    cli("convert", EXAMPLE, *options, "-o", tmp_path / "out.wav").refused(cause)


def test_nothing_is_overwritten_by_accident(cli, tmp_path):
    source, kept = shutil.copy(EXAMPLE, tmp_path / "in.flac"), tmp_path / "kept.wav"
    kept.write_text("mine")
    (tmp_path / "link.flac").symlink_to(source)
    cli("convert", source, "--arousal", 6, "-o", kept).refused("kept.wav", "--overwrite")
    for name in ("in.flac", "link.flac"):
        cli("convert", source, "--arousal", 6, "-o", tmp_path / name, "--overwrite").refused(
            "input"
        )
    assert (kept.read_text(), source.read_bytes()) == ("mine", EXAMPLE.read_bytes())
    assert cli("convert", source, "--arousal", 6, "-o", kept, "--overwrite").status == 0
    assert soundfile.info(kept).duration > 1


def test_without_a_network_an_encoder_gets_one_line_and_the_default_works(tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    finished = subprocess.run(
        [
            sys.executable,
            "-m",
            "emoconv",
            "convert",
            EXAMPLE,
            "--shift=1",
            "--model=hifigan-small",
            "-o",
            tmp_path / "a.wav",
        ],
        cwd=ROOT,
        env=os.environ | offline,
        capture_output=True,
        text=True,
    )
    (line,) = finished.stderr.splitlines()
    assert (
        finished.returncode == 1
        and "openai/whisper-base" in line
        and "cannot be downloaded" in line
    )
    default = [each for each in finished.args if each != "--model=hifigan-small"]
    assert subprocess.run(default, cwd=ROOT, env=os.environ | offline).returncode == 0


def test_recognize_prints_json_and_inert_csv(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLE, "=cmd.flac")
    (heard,) = json.loads(cli("recognize", "=cmd.flac", "--format", "json").out)
    assert heard["file"] == "=cmd.flac" and 1 <= heard["arousal"] <= 7
    assert f"'=cmd.flac,{heard['arousal']}," in cli("recognize", ".", "--format", "csv").out


def test_prepare_names_the_clips_that_it_leaves_out(cli, tmp_path):
    write(tmp_path / "a.wav", voice())
    (tmp_path / "t.csv").write_text("file,arousal\na.wav,3\ngone.wav,4\n")
    command = "prepare", "csv", tmp_path, "-o", tmp_path / "m.jsonl"
    assert "gone.wav" in cli(*command).err
    assert json.loads((tmp_path / "m.jsonl").read_text())["audio"] == "a.wav"
    cli(*command).refused("--overwrite")


def test_models_lists_the_bundled_ones(cli):
    names = [line.split()[0] for line in cli("models").out.splitlines()]
    assert names[1:] == bundled_names()
    assert "## Limits" in cli("models", "--card", "edit").out
