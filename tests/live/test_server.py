import asyncio
import io
import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
import requests
import soundfile
from starlette.requests import ClientDisconnect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from emoconv.demo.server import Jobs
from emoconv.live.pcm import PcmStream
from tests.helpers import EXAMPLE, voice

CLIENTS = 12


@pytest.fixture(scope="module")
def address():
    limits = ["--max-megabytes", "2", "--max-minutes", "1", "--max-clients", str(CLIENTS)]
    command = [sys.executable, "-m", "emoconv", "serve", "--port", "0", *limits]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip().removeprefix("http://")
        server.terminate()


def call(address, path, method="POST", **options):
    with requests.Session() as session:
        session.trust_env = False  # no proxy
        return session.request(method, f"http://{address}{path}", timeout=120, **options)


def pcm(samples):
    return (samples * 32_767).astype("<i2").tobytes()


def test_eight_clients_each_get_their_own_result(address, converter):
    def upload(level):
        answer = call(address, f"/convert?arousal={level}", data=EXAMPLE.read_bytes())
        return soundfile.read(io.BytesIO(answer.content))[0]

    def stream(shift):
        with connect(f"ws://{address}/stream?shift={shift}", proxy=None) as client:
            content = pcm(voice(150 + 10 * shift))
            for start in range(0, len(content), 3_201):
                client.send(content[start : start + 3_201])
            return b"".join(client.recv() for _ in range(10))

    levels, shifts = (1, 3, 5, 7), (-2, -1, 1, 2)
    with ThreadPoolExecutor(8) as pool:
        files, streams = pool.map(upload, levels), pool.map(stream, shifts)
    for level, samples in zip(levels, files, strict=True):
        assert samples == pytest.approx(converter.convert(EXAMPLE, level).samples, abs=2e-3)
    for shift, content in zip(shifts, streams, strict=True):
        alone = PcmStream(converter.stream(16_000, shift=shift)).push(pcm(voice(150 + 10 * shift)))
        assert np.abs(np.frombuffer(content, "<i2") - np.frombuffer(alone, "<i2")).max() < 50


def test_a_form_and_the_page(address):
    files = {"file": EXAMPLE.read_bytes()}
    fields = {"emotion": "sad", "arousal": "", "format": "flac"}
    assert call(address, "/convert", files=files, data=fields).content.startswith(b"fLaC")
    assert 1 <= call(address, "/recognize", files=files).json()["arousal"] <= 7
    page = call(address, "/docs", "GET").text
    assert "2 MB" in page and 'name="arousal"' in page and "//" not in page


@pytest.mark.parametrize(
    ("path", "options", "status", "word"),
    [
        ("/convert?arousal=9", {}, 400, "scale"),
        ("/convert?like=talk.wav", {}, 422, "like"),
        ("/convert?arousal=6", {"data": b"no sound"}, 400, "the upload: is not readable"),
        ("/convert?arousal=6", {"data": bytes(2_100_000)}, 413, "2 MB"),
        ("/recognize", {"data": iter([bytes(700_000)] * 3)}, 413, "2 MB"),
        ("/recognize", {"headers": {"Origin": "https://example.org"}}, 403, "other sites"),
        ("/recognize", {"headers": {"Host": "example.org"}}, 400, "host"),
    ],
)
def test_refusals(address, path, options, status, word):
    answer = call(address, path, **{"data": EXAMPLE.read_bytes()} | options)
    assert (answer.status_code, word in answer.text) == (status, True)


def test_a_long_recording_is_refused(address):
    soundfile.write(content := io.BytesIO(), np.tile(voice(rate=8_000), 70), 8_000, format="WAV")
    assert "too long" in call(address, "/recognize", data=content.getvalue()).text


def test_a_stream_refuses_other_sites_and_bad_targets(address):
    with pytest.raises(InvalidStatus):
        connect(f"ws://{address}/stream?shift=1", origin="https://example.org", proxy=None)
    with connect(f"ws://{address}/stream?shift=1", proxy=None) as client:
        client.send(json.dumps({"emotion": "sad"}))
        client.send(bytes(320))
        assert client.recv() == bytes(320)
        client.send(json.dumps({"arousal": 12}))
        assert "scale" in client.recv()


def test_a_stalled_client_harms_no_other_and_a_full_server_says_so(address):
    host, port = address.split(":")
    with socket.create_connection((host, int(port))) as stalled, ExitStack() as others:
        stalled.sendall(
            f"POST /recognize HTTP/1.1\r\nHost: {address}\r\nContent-Length: 99\r\n\r\n".encode()
        )
        assert call(address, "/recognize", data=EXAMPLE.read_bytes()).ok
        with pytest.raises(InvalidStatus, match="503"):
            for _ in range(CLIENTS):
                others.enter_context(connect(f"ws://{address}/stream?shift=1", proxy=None))


def test_the_demo_drops_the_job_of_a_visitor_who_has_moved_on():
    class Gone:
        async def is_disconnected(self):
            return True

    with ThreadPoolExecutor() as pool, pytest.raises(ClientDisconnect):
        pool.submit(asyncio.run, Jobs().run(Gone(), pytest.fail)).result()
