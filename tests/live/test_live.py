import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np

from emoconv.live.pcm import PcmStream
from tests.helpers import median_f0, voice


def test_raw_pcm_through_a_pipe(converter):
    content = (voice() * 32_767).astype("<i2").tobytes()
    command = [sys.executable, "-m", "emoconv", "live", "--shift", "2", "--raw", "16000"]
    piped = subprocess.run(command, input=content, capture_output=True, check=True).stdout
    own = PcmStream(converter.stream(16_000, shift=2))
    expected = np.frombuffer(own.push(content) + own.flush(), "<i2")
    assert np.abs(np.frombuffer(piped, "<i2") - expected).max() < 50


def test_an_unknown_device(cli, monkeypatch):
    def query_devices(*_):
        raise ValueError

    pretended = SimpleNamespace(query_devices=query_devices, PortAudioError=OSError)
    monkeypatch.setitem(sys.modules, "sounddevice", pretended)
    cli("live", "--shift", 2, "--input", "tin can").refused("tin can", "--list")
    cli("live", "--shift", 2).refused("no input device")


def test_a_device_that_drops_a_block_and_is_then_unplugged(cli, monkeypatch):
    played = np.zeros((100, 160, 2), np.float32)

    @contextmanager
    def stream(*_, callback, **__):
        for index, block in enumerate(voice().reshape(100, 160, 1)):
            callback(
                block,
                played[index],
                160,
                None,
                index == 7 and SimpleNamespace(priming_output=False),
            )
        yield SimpleNamespace(latency=(0.01, 0.01), active=False, abort=lambda **_: None)

    device = {"name": "headset", "index": 0, "default_samplerate": 16_000, "max_output_channels": 2}
    pretended = SimpleNamespace(
        query_devices=lambda *_: device, Stream=stream, PortAudioError=OSError
    )
    monkeypatch.setitem(sys.modules, "sounddevice", pretended)
    monkeypatch.setattr("torch.set_num_threads", lambda _: None)
    status, _, messages = cli("live", "--pitch", 4)
    assert status == 1 and "1 dropouts" in messages and "unplugged" in messages
    assert median_f0(played[..., 1].flatten()) > 1.2 * median_f0(voice())
