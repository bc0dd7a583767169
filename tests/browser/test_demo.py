import time
from urllib.parse import unquote

import numpy as np
import pytest
import requests
import soundfile
from playwright.sync_api import expect

from emoconv.audio.finding import ALTERED
from emoconv.audio.reading import read_audio
from emoconv.demo import visits
from emoconv.store import BUNDLED
from tests.helpers import EXAMPLE, ROOT, voice, write


@pytest.fixture(scope="module")
def server(serving, tmp_path_factory):
    """Started as a Space would, in an environment that asks for all that is unsafe."""
    folder = tmp_path_factory.mktemp("demo")
    (own := folder / "<i>mine").symlink_to(BUNDLED / "edit")
    closed = "http://127.0.0.1:9"
    asking = {"http_proxy": closed, "HTTP_PROXY": closed, "no_proxy": "", "NO_PROXY": ""} | {
        "GRADIO_SERVER_NAME": "0.0.0.0",
        "GRADIO_ALLOWED_PATHS": str(ROOT),
    }
    with serving(ROOT / "demo" / "app.py", "--model", own, TMPDIR=str(folder), **asking) as started:
        yield started[0], folder
    assert not list(folder.glob("emoconv-demo-*"))


def upload(page, path):
    if (clear := page.locator("#upload").get_by_role("button", name="Clear")).count():
        clear.click()
    page.locator("#upload input[type=file]").set_input_files(path)


def sounds(folder):
    return list(folder.glob("emoconv-demo-*/**/*.wav"))


def test_a_visitor_converts_compares_and_leaves_nothing(server, page, converter, tmp_path):
    address, folder = server
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(address)
    recording = read_audio(EXAMPLE)
    clip = write(
        tmp_path / "my talk.wav", recording.samples, recording.sample_rate, subtype="PCM_24"
    )
    upload(page, clip)
    expect(page.locator("#result")).to_contain_text("Asked for 6. Level reached")
    analysis = converter.analyse(clip)
    expect(page.locator("#source")).to_contain_text(f"Arousal heard: {analysis.arousal:.1f}")
    expect(page.locator("#source img, #result img")).to_have_count(2)

    page.locator("#level input[type=range]").fill("2")
    expect(page.locator("#result")).to_contain_text("Asked for 2. Level reached")
    with page.expect_download() as started:
        page.get_by_role("button", name="Download the result").click()
    assert started.value.suggested_filename == "my talk_a2.wav"
    with soundfile.SoundFile(started.value.path()) as file:
        assert (file.comment, file.samplerate) == (ALTERED, recording.sample_rate)
        np.testing.assert_allclose(file.read(), analysis.convert(2).samples, atol=2e-3)

    page.get_by_role("button", name="All seven levels").click()
    expect(page.locator("#ladder")).to_contain_text("Level 7 by <i>mine")
    page.get_by_role("button", name="Compare the models").click()
    for model in ("<i>mine", "edit", "diffusion-small", "hifigan-small"):
        expect(page.locator("#comparison")).to_contain_text(f"{model} at 2")
    assert all(url.startswith((address, "blob:", "data:")) for url in asked)

    assert any("my talk" in unquote(url) for url in asked) and len(sounds(folder)) > 10
    assert "my talk" not in requests.get(f"{address}/config").text
    page.close()
    for _ in range(600):
        if not sounds(folder):
            break
        time.sleep(0.1)
    assert not sounds(folder)


def test_bad_uploads_are_named_and_the_page_goes_on(server, page, tmp_path):
    page.goto(server[0])
    (text := tmp_path / "notes.wav").write_text("not a sound")
    for path, cause in [
        (text, "notes.wav: is not readable audio"),
        (write(tmp_path / "quiet.wav", np.zeros(16_000)), "quiet.wav: is silent"),
        (write(tmp_path / "long.wav", np.tile(voice(), 61)), "too long (61.0 s; at most 60)"),
    ]:
        upload(page, path)
        expect(page.locator("#message")).to_contain_text(cause)
    (large := tmp_path / "large.wav").write_bytes(bytes(51 * 2**20))
    upload(page, large)
    expect(page.get_by_text("size").first).to_be_visible()
    page.get_by_role("button", name="Example: letter").click()
    expect(page.locator("#result")).to_contain_text("Level reached")


def test_a_recording_from_the_microphone_is_converted(server, page):
    page.goto(server[0])
    page.get_by_role("button", name="Record audio").click()
    page.get_by_role("button", name="Record", exact=True).click()
    expect(page.locator("#upload")).to_contain_text("0:02")
    page.get_by_role("button", name="Stop", exact=True).first.click()
    expect(page.locator("#result")).to_contain_text("Level reached")


def test_it_serves_only_its_own_files_to_its_own_name(server):
    address, folder = server
    (private := folder / "private.wav").write_text("private")
    own = next(folder.glob("emoconv-demo-*"))
    for path in (private, ROOT / "README.md", own, f"{own}/%2E%2E/private.wav"):
        assert requests.get(f"{address}/gradio_api/file={path}").status_code in (403, 404)
    assert requests.get(address, headers={"Host": "other.test"}).status_code == 400
    assert requests.get(f"{address}/config").json()["analytics_enabled"] is False


def test_visits_stay_apart_and_idle_ones_are_deleted(converter, tmp_path, monkeypatch):
    everyone = visits.Visits(tmp_path, {"edit": converter})
    shared, unused = (write(tmp_path / name / "clip.wav", voice()) for name in "ab")
    first, second = (everyone.begin(session, shared) for session in "12")
    paths = [visit.converted("edit", 6)[0] for visit in (first, second)]
    assert paths[0] != paths[1] and everyone.get("3") is None
    assert first.analysis("edit") is first.analysis("edit")
    everyone.end("1")
    everyone.sweep()
    assert [path.exists() for path in (*paths, shared, unused)] == [False, True, True, True]
    monkeypatch.setattr(visits, "IDLE_SECONDS", -1)
    everyone.sweep()
    assert not list(tmp_path.rglob("*.wav"))
