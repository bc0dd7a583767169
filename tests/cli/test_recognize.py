import csv
import io
import json
from xml.etree import ElementTree

import numpy as np
import pytest

from emoconv.audio.reading import read_audio
from tests.helpers import EXAMPLE, OTHER_EXAMPLE, write

SPACE = {"": "http://www.w3.org/2009/10/emotionml"}


@pytest.fixture
def talk(tmp_path):
    """Two phrases with five silent seconds between them, under an awkward name."""
    first, second = (read_audio(path).speech[:48_000] for path in (EXAMPLE, OTHER_EXAMPLE))
    return write(tmp_path / "<a & $b_{$ é>#.wav", np.concatenate([first, np.zeros(80_000), second]))


def test_the_default_gives_deviations_and_a_timeline_without_the_pauses(cli, talk, tmp_path):
    plot = "--plot", tmp_path / "talk.png"
    (heard,) = json.loads(cli("recognize", talk, "--timeline", "--format", "json", *plot).out)
    assert all(
        0.2 < heard[f"{name}_deviation"] < 2.5 for name in ("arousal", "valence", "dominance")
    )
    assert sum(heard["categories"].values()) == pytest.approx(1, abs=0.01)
    assert [moment["start"] for moment in heard["timeline"]] == [0, 1, 2, 8, 9, 10]
    assert plot[1].read_bytes().startswith(b"\x89PNG")
    cli("recognize", talk, *plot).refused("already exists")
    rows = csv.DictReader(io.StringIO(cli("recognize", talk, "--timeline", "--format", "csv").out))
    assert [float(row["arousal"]) for row in rows] == [
        each["arousal"] for each in heard["timeline"]
    ]


def test_emotionml_declares_its_vocabularies_and_runs_from_0_to_1(cli, talk):
    (heard,) = json.loads(cli("recognize", talk, "--format", "json").out)
    root = ElementTree.fromstring(cli("recognize", talk, "--format", "emotionml").out)
    assert root.get("version") == "1.0" and root.get("dimension-set").endswith("#pad-dimensions")
    vocabulary, emotion = root
    assert root.get("category-set") == f"#{vocabulary.get('id')}"
    assert [item.get("name") for item in vocabulary] == list(heard["categories"])
    order = [child.tag.rpartition("}")[2] for child in emotion]
    assert order == ["info", *["category"] * 6, *["dimension"] * 3, "reference"]
    values = {
        each.get("name"): float(each.get("value")) for each in emotion.findall("dimension", SPACE)
    }
    assert 1 + 6 * values["pleasure"] == pytest.approx(heard["valence"], abs=0.01)
    assert emotion.find("reference", SPACE).get("uri") == talk.as_uri()
    timed = ElementTree.fromstring(
        cli("recognize", talk, "--format", "emotionml", "--timeline").out
    )
    assert timed.findall("emotion/reference", SPACE)[3].get("uri").endswith(".wav#t=8.000,9.000")
