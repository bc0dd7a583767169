import os
import subprocess
import sys
import zipfile

import soundfile

from tests.helpers import EXAMPLE, ROOT


def test_the_wheel_converts_away_from_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        assert {
            "emoconv/evaluation/report/templates/base.html",
            "emoconv/listening/templates/trial.html",
            f"emoconv/demo/examples/{EXAMPLE.name}",
        } <= set(wheel.namelist())
    program = (
        "import sys, emoconv.store, emoconv.cli\n"
        "assert emoconv.store.BUNDLED.parent.parent.name == 'site'\n"
        "status = emoconv.cli.main(sys.argv[1:])\n"
        "assert not any(name.startswith('emoconv.training') for name in sys.modules)\n"
        "sys.exit(status)"
    )
    subprocess.run(
        [sys.executable, "-c", program, "convert", EXAMPLE, "--arousal", "6", "-o", "out.wav"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        check=True,
    )
    assert soundfile.info(tmp_path / "out.wav").samplerate == soundfile.info(EXAMPLE).samplerate
