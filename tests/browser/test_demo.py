import io
import re

import numpy as np
import pytest
import requests
import soundfile
from playwright.sync_api import expect

from emoconv.audio.finding import ALTERED
from emoconv.audio.reading import read_audio
from emoconv.audio.recording import resample
from emoconv.store import BUNDLED
from tests.helpers import EXAMPLE, OTHER_EXAMPLE, ROOT, said, voice, write, write_by_ffmpeg


@pytest.fixture(scope="module")
def server(serving, tmp_path_factory):
    """Started as a Space would."""
    folder, temporary = tmp_path_factory.mktemp("demo"), tmp_path_factory.mktemp("temporary")
    (own := folder / "<i>mine").symlink_to(BUNDLED / "edit")
    quick = "--judge", "emotion-small", "--recognizer", "emotion-small"
    with serving(
        ROOT / "demo" / "app.py", "--model", own, *quick, TMPDIR=str(temporary)
    ) as started:
        yield started[0]
        assert not [path for path in temporary.rglob("*") if path.is_file()]


@pytest.fixture
def demo(server, page):
    errors, asked = [], []
    page.on("pageerror", errors.append)
    page.on("request", lambda request: asked.append(request.url))
    page.goto(server)
    expect(page.get_by_role("button", name="Example: train")).to_be_visible()
    yield page
    assert not errors and all(url.startswith((server, "blob:", "data:")) for url in asked)


def upload(page, path):
    page.get_by_label("Your clip").set_input_files(path)


def downloaded(page):
    with page.expect_download() as started:
        page.get_by_text("Download the result").click()
    return started.value.suggested_filename, started.value.path()


def test_a_visitor_converts_and_compares(demo, converter, tmp_path):
    recording = read_audio(EXAMPLE)
    upload(
        demo,
        clip := write(
            tmp_path / "my talk.wav", recording.samples, recording.sample_rate, subtype="PCM_24"
        ),
    )
    expect(demo.locator("#result")).to_contain_text("Asked for 6. Level reached")
    analysis = converter.analyse(clip)
    expect(demo.locator("#source")).to_contain_text(f"Arousal heard: {analysis.arousal:.1f}")
    expect(demo.locator("#source img:visible, #result img:visible")).to_have_count(2)

    demo.locator("#level input").fill("2")
    expect(demo.locator("#result")).to_contain_text("Asked for 2. Level reached")
    name, path = downloaded(demo)
    assert name == "my talk_<i>mine_a2.wav".replace("<", "_").replace(">", "_")
    with soundfile.SoundFile(path) as file:
        assert (file.comment, file.samplerate) == (ALTERED, recording.sample_rate)
        np.testing.assert_allclose(file.read(), analysis.convert(2).samples, atol=2e-3)

    demo.get_by_role("button", name="All seven levels").click()
    expect(demo.locator("#ladder > div").last).to_contain_text(
        re.compile("Level 7 by <i>mine.*Level reached", re.S)
    )
    demo.get_by_role("button", name="Compare the models").click()
    expect(demo.locator("#comparison").get_by_text("Level reached")).to_have_count(4)
    assert (
        len({each.get_attribute("download") for each in demo.locator("#comparison a").all()}) == 4
    )


def test_an_emotion_a_valence_and_a_reference_on_a_phone(demo, converter):
    demo.set_viewport_size({"width": 375, "height": 667})
    upload(demo, EXAMPLE)
    expect(demo.locator("#result audio")).to_be_in_viewport()
    demo.get_by_label("Aim for").select_option("emotion")
    demo.locator("[name=emotion]").select_option("sad")
    demo.get_by_label("Strength").fill("0.5")
    for aim, fields in {
        "emotion": {"emotion": "sad", "strength": 0.5},
        "valence": {"arousal": 6, "valence": 6},
        "like": {"like": OTHER_EXAMPLE},
    }.items():
        demo.get_by_label("Aim for").select_option(aim)
        if aim == "like":
            expect(demo.get_by_text("Choose a reference clip")).to_be_in_viewport()
            demo.get_by_label("Reference clip").set_input_files(OTHER_EXAMPLE)
        expect(demo.locator("#result")).to_contain_text("Level reached")
        np.testing.assert_allclose(
            soundfile.read(downloaded(demo)[1])[0],
            converter.convert(EXAMPLE, **fields).samples,
            atol=2e-3,
        )
    assert demo.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_clip_that_is_replaced_during_a_job_never_shows(demo):
    upload(demo, EXAMPLE)
    expect(demo.locator("#result")).to_contain_text("Level reached")
    held, cancelled = [], []
    demo.route("**/convert?*", lambda route: held.append(route), times=1)
    demo.on("requestfailed", lambda request: cancelled.append(request.url))
    demo.locator("#level input").fill("3")
    expect(demo.locator("#result .waiting")).to_have_text("Converting…")
    expect(
        demo.locator("#result audio:visible, #result a:visible, #result img:visible")
    ).to_have_count(0)
    for _ in range(2):  # the same file again, too
        upload(demo, OTHER_EXAMPLE)
    expect(demo.locator("#result")).to_contain_text("Asked for 3. Level reached")
    assert downloaded(demo)[0].startswith(OTHER_EXAMPLE.stem) and held[0].request.url in cancelled


def test_a_dropped_connection_loses_nothing(demo):
    upload(demo, EXAMPLE)
    expect(demo.locator("#result")).to_contain_text("Level reached")
    demo.context.set_offline(True)
    assert read_audio(downloaded(demo)[1]).seconds > 2
    demo.locator("#level input").fill("1")
    expect(demo.locator("#result")).to_contain_text("cannot be reached")
    demo.context.set_offline(False)
    expect(demo.locator("#result")).to_contain_text("Asked for 1. Level reached")


def test_bad_uploads_are_named_and_videos_are_taken(demo, tmp_path):
    (text := tmp_path / "notes.wav").write_text("not a sound")
    (large := tmp_path / "large.wav").write_bytes(bytes(51 * 10**6))
    for path, cause in [
        (text, "notes.wav: is not readable audio"),
        (write(tmp_path / "quiet.wav", np.zeros(16_000)), "quiet.wav: is silent"),
        (write(tmp_path / "long.wav", np.tile(voice(), 61)), "too long (61.0 s; at most 60)"),
        (large, "more than 50 MB"),
    ]:
        upload(demo, path)
        expect(demo.locator("#message.alert")).to_contain_text(cause)
    upload(demo, write_by_ffmpeg(tmp_path / "film.mp4", said(EXAMPLE), 16_000, "aac", video=True))
    expect(demo.locator("#result")).to_contain_text("Level reached")
    demo.get_by_role("tab", name="Recognize").click()
    expect(demo.locator("#recognition")).to_contain_text("The likeliest emotion")
    expect(demo.locator("#recognition img")).to_be_visible()


@pytest.mark.parametrize(
    ("name", "codec", "rate"), [("a.m4a", "aac", 16_000), ("a.webm", "libopus", 48_000)]
)
def test_exactly_a_minute_is_taken(server, tmp_path, name, codec, rate):
    path = write_by_ffmpeg(
        tmp_path / name, np.resize(resample(said(EXAMPLE), 16_000, rate), 60 * rate), rate, codec
    )
    reply = requests.post(f"{server}/source", files={"file": path.read_bytes()})
    assert reply.ok, reply.text
    assert soundfile.info(io.BytesIO(reply.content)).duration == pytest.approx(60, abs=0.1)


def test_the_microphone_is_recorded_and_converted_live(demo):
    demo.get_by_role("button", name="Record").click()
    expect(demo.locator("#message")).to_have_text("Recording…")
    demo.wait_for_timeout(2500)
    demo.get_by_role("button", name="Stop recording").click()
    expect(demo.locator("#result")).to_contain_text("Level reached")

    sent, received = [], []
    demo.on(
        "websocket",
        lambda socket: (
            socket.on("framesent", lambda each: sent.append(each)),
            socket.on("framereceived", lambda each: received.append(each)),
        ),
    )
    demo.get_by_role("tab", name="Live").click()
    demo.get_by_role("button", name="Start").click()
    expect(demo.locator("#live")).to_contain_text(re.compile("Live for [1-9]"))
    demo.locator("#level input").fill("2")
    expect(demo.locator("#live")).to_contain_text(re.compile("Live for [3-9]"))
    demo.get_by_role("button", name="Stop").click()
    assert '{"arousal":"2"}' in sent and np.frombuffer(b"".join(received), "<i2").std() > 100
    demo.get_by_label("hifigan-small").check()
    demo.get_by_role("button", name="Start").click()
    expect(demo.locator("#live .alert")).to_contain_text("cannot run live")


def test_it_answers_only_its_own_name_and_page(server):
    assert requests.get(server, headers={"Host": "other.test"}).status_code == 400
    assert (
        requests.post(f"{server}/source", headers={"Origin": "http://other.test"}).status_code
        == 403
    )
    assert requests.get(f"{server}/examples/%2E%2E/app.py").status_code == 404
