import json
import runpy
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

from emoconv import Responder
from emoconv.demo.coach import QUESTIONS, Coach, said_back
from tests.helpers import EXAMPLE, OTHER_EXAMPLE, ROOT, said, write


def test_an_answer_is_said_back_in_the_second_person():
    assert said_back("Well, I was hoping to clear my desk.") == "you were hoping to clear your desk"


def test_a_whole_conversation_with_a_break_ends_in_the_plan(converter, tmp_path):
    pytest.importorskip("piper")
    coach, responder, answers = Coach(converter), Responder("soothe"), {}
    assert "work on" in coach.ask(answers, responder).text
    silence = write(tmp_path / "silence.wav", np.zeros(16_000))
    assert (
        coach.hear(answers, responder, silence).text.startswith("I did not catch") and not answers
    )
    for _ in range(3):
        coach.hear(answers, responder, OTHER_EXAMPLE)
    answers, responder = json.loads(json.dumps(answers)), Responder("soothe")
    for _ in range(4):
        turn = coach.hear(answers, responder, EXAMPLE)
    assert coach.open_question(answers) is None and turn.speech.recording.seconds > 5
    assert "Your goal: you found the letter" in turn.text and "step: the train" in turn.text


def test_the_terminal_script_resumes_and_keeps_only_text(tmp_path, monkeypatch, capsys):
    pytest.importorskip("piper")

    @contextmanager
    def microphone(rate, channels, callback):
        callback(said(EXAMPLE)[:, None])
        yield

    played = []
    speaker = SimpleNamespace(InputStream=microphone, play=lambda *each, **_: played.append(each))
    names = yaml.safe_load(QUESTIONS.read_text())["questions"]
    (notes := tmp_path / "notes.json").write_text(json.dumps(dict.fromkeys([*names][:-1], "Rest.")))
    monkeypatch.setitem(sys.modules, "sounddevice", speaker)
    monkeypatch.setattr("builtins.input", lambda _: "")
    monkeypatch.setattr(sys, "argv", ["coach.py", str(notes)])
    runpy.run_path(ROOT / "demo" / "coach.py", run_name="__main__")
    assert len(played) == 2 and "Your goal: rest" in capsys.readouterr().out
    assert "train" in notes.read_text() and [*tmp_path.iterdir()] == [notes]
