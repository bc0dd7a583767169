import re
import time
from importlib.util import find_spec

import numpy as np
import pytest
import requests
import soundfile
from gradio_client import Client, handle_file
from playwright.sync_api import expect

from emoconv.audio.finding import ALTERED
from emoconv.audio.reading import read_audio
from emoconv.store import BUNDLED
from tests.helpers import EXAMPLE, OTHER_EXAMPLE, ROOT, said, voice, write

MICROPHONES = """
window.tracks = [];
const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
navigator.mediaDevices.getUserMedia = async (wanted) => {
  const stream = await open(wanted);
  tracks.push(...stream.getTracks());
  return stream;
};
"""


@pytest.fixture(scope="module")
def temporary(tmp_path_factory):
    return tmp_path_factory.mktemp("temporary")


@pytest.fixture(scope="module")
def server(serving, temporary, tmp_path_factory):
    """Started as a Space would."""
    (own := tmp_path_factory.mktemp("demo") / "<i>mine").symlink_to(BUNDLED / "edit")
    options = "--model", own, "--judge", "emotion-small", "--recognizer", "emotion-small"
    with serving(ROOT / "demo" / "app.py", *options, TMPDIR=str(temporary)) as started:
        yield started[0]


@pytest.fixture
def demo(server, page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.add_init_script(MICROPHONES)
    page.goto(server)
    expect(page.get_by_role("button", name="Example: a low voice")).to_be_visible()
    yield page
    assert [url for url in asked if not url.startswith((server, "blob:", "data:"))] == []


def upload(page, path, where="#clip"):
    if (clear := page.locator(where).get_by_label("Clear")).count():
        clear.click()
    page.locator(f"{where} input[type=file]").set_input_files(path)


def has_text(page, where, pattern):
    expect(page.locator(f"{where} textarea, {where} input")).to_have_value(
        re.compile(pattern, re.S)
    )


def downloaded(page, where="#result"):
    with page.expect_download() as started:
        page.locator(f"{where} a[download]").click()
    return started.value.suggested_filename, started.value.path()


def test_a_visitor_converts_on_a_phone(demo, converter, tmp_path):
    demo.set_viewport_size({"width": 375, "height": 667})
    recording = read_audio(EXAMPLE)
    clip = write(
        tmp_path / "my talk.wav", recording.samples, recording.sample_rate, subtype="PCM_24"
    )
    upload(demo, clip)
    has_text(demo, "#verdict", "Before: arousal .*valence.*Asked for: 6.0.*After")
    name, path = downloaded(demo)
    assert name.startswith("my talk") and name.endswith("mine_a6.wav")
    with soundfile.SoundFile(path) as file:
        assert (file.comment, file.samplerate) == (ALTERED, recording.sample_rate)
        np.testing.assert_allclose(file.read(), converter.convert(clip, 6).samples, atol=2e-3)
    assert demo.evaluate("document.documentElement.scrollWidth") <= 375
    demo.get_by_role("button", name="All seven levels").click()
    expect(demo.get_by_text("Level 7: arousal")).to_be_visible()
    demo.get_by_label("hifigan-small").check()
    expect(demo.get_by_label("An emotion")).to_have_count(0)


def test_a_clip_that_is_replaced_during_a_job_never_shows(demo, tmp_path):
    upload(demo, write(tmp_path / "long.wav", np.resize(said(EXAMPLE), 50 * 16_000)))
    expect(demo.locator("#clip").get_by_label("Clear")).to_be_visible()
    demo.get_by_role("button", name="Example: a low voice").click()
    has_text(demo, "#verdict", "After")
    assert downloaded(demo)[0].startswith("synthetic-home")


def test_it_recovers_from_a_dropped_connection(demo):
    upload(demo, EXAMPLE)
    has_text(demo, "#verdict", "After")
    demo.context.set_offline(True)
    demo.get_by_role("button", name="Example: a high voice").click()
    expect(demo.get_by_text(re.compile("connection", re.I)).first).to_be_visible()
    with demo.expect_event("load"):  # the page loads itself anew
        demo.context.set_offline(False)
    demo.get_by_role("button", name="Example: a low voice").click()
    expect(demo.locator("#result a[download]")).to_have_attribute("download", re.compile("home"))


def test_a_bad_clip_is_named_and_a_good_one_recognized(demo, tmp_path):
    upload(demo, write(tmp_path / "long.wav", np.tile(voice(), 90)))
    expect(demo.get_by_text("too long (90.0 s; at most 60)")).to_be_visible()
    upload(demo, EXAMPLE)
    has_text(demo, "#verdict", "After")
    demo.get_by_role("tab", name="Recognize").click()
    demo.get_by_role("button", name="Listen to it").click()
    has_text(demo, "#ratings", "arousal [1-7].*dominance")


def test_a_clicked_word_is_stressed(demo):
    upload(demo, EXAMPLE)
    has_text(demo, "#verdict", "After")
    demo.get_by_role("tab", name="Words").click()
    demo.get_by_role("button", name="Write the words down").click()
    demo.locator("#marked").get_by_text("leaves").click()
    expect(demo.locator("#marked")).to_contain_text("stress")
    demo.get_by_role("button", name="Apply").click()
    name, path = downloaded(demo, "#reworded")
    assert name.endswith("_stress3.wav")
    assert soundfile.info(path).duration > soundfile.info(EXAMPLE).duration + 0.03


def test_the_microphone_is_converted_live_and_never_left_on(demo):
    received = []
    demo.on(
        "websocket", lambda socket: socket.on("framereceived", lambda each: received.append(each))
    )
    demo.get_by_role("tab", name="Live").click()
    assert demo.locator("#live option").all_inner_texts() == ["<i>mine", "edit"]
    demo.locator("#live button").dblclick()
    demo.locator("#live button").click()
    expect(demo.locator("#live")).to_contain_text(re.compile("Live for [2-9]"))
    assert demo.evaluate("tracks.at(-1).getSettings().echoCancellation") is False
    demo.get_by_role("tab", name="Convert").click()
    assert demo.evaluate("tracks.every((track) => track.readyState === 'ended')")
    assert np.frombuffer(b"".join(received), "<i2").std() > 100


@pytest.mark.skipif(not find_spec("piper"), reason="needs the extra coach")
def test_the_coach_takes_up_an_answer(demo):
    demo.get_by_role("tab", name="Coach").click()
    demo.get_by_role("button", name="Start or go on").click()
    has_text(demo, "#question", "What would you like")
    demo.locator("#answer").get_by_label("Upload file").click()
    upload(demo, OTHER_EXAMPLE, "#answer")
    has_text(demo, "#question", "You said, you found the letter")


def test_audio_is_gone_after_a_visitor_leaves(demo, temporary, tmp_path):
    upload(demo, write(tmp_path / "private.wav", np.resize(said(OTHER_EXAMPLE), 30 * 16_000)))
    has_text(demo, "#verdict", "Listening|After")
    assert len([*temporary.rglob("private*")]) >= 2
    demo.close()
    deadline = time.monotonic() + 120
    while any(temporary.rglob("private*")) and time.monotonic() < deadline:
        time.sleep(0.5)
    assert not any(temporary.rglob("private*"))


def test_a_client_calls_the_conversion(server, converter, tmp_path):
    client = Client(server, download_files=tmp_path, analytics_enabled=False)
    path = client.predict(handle_file(EXAMPLE), arousal=2, api_name="/convert")
    client.close()
    np.testing.assert_allclose(
        soundfile.read(path)[0], converter.convert(EXAMPLE, 2).samples, atol=2e-3
    )


def test_it_answers_only_its_own_name_and_page(server):
    assert requests.get(server, headers={"Host": "other.test"}).status_code == 400
    foreign = {"Origin": "http://other.test"}
    assert requests.post(f"{server}/gradio_api/upload", headers=foreign).status_code == 403
