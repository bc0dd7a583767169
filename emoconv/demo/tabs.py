"""The demo's page: a clip, and the tabs that work on it."""

import html
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import gradio as gr

from emoconv.converters.base import Converter
from emoconv.demo.coach import Answers, Coach
from emoconv.demo.converting import ConvertTab, add_api
from emoconv.demo.studio import ONE_AT_A_TIME, PRIVATE, Studio, player, read_clip, refusing
from emoconv.demo.words import WordsTab
from emoconv.dsp.plots import save_figure
from emoconv.emotion.names import adjective
from emoconv.recognition.plots import timeline_plot
from emoconv.recognition.responder import Responder
from emoconv.store import shipped

EXAMPLES = {"A high voice": "synthetic-garden.flac", "A low voice": "synthetic-home.flac"}
_OPENING = """# emoconv
The same words in the same voice, calmer or more excited. A clip may last a minute.
Your audio is deleted when you leave, and at the latest after ten minutes."""


def page(studio: Studio) -> gr.Blocks:
    def leave(request: gr.Request) -> None:
        studio.visits.leave(request.session_hash)

    with gr.Blocks(title="emoconv", analytics_enabled=False) as blocks:
        gr.Markdown(_OPENING)
        clip = player(label="Your clip", elem_id="clip")
        with gr.Row():
            for title, name in EXAMPLES.items():
                _example(studio, clip, title, name)
        with gr.Tab("Convert"):
            ConvertTab(studio, clip)
        with gr.Tab("Words"):
            WordsTab(studio, clip)
        with gr.Tab("Recognize"):
            _recognize(studio, clip)
        with gr.Tab("Live"):
            _live(studio)
        if find_spec("piper"):
            with gr.Tab("Coach"):
                _coach(studio)
        add_api(studio)
        blocks.unload(leave)
    return blocks


def _example(studio: Studio, clip: gr.Audio, title: str, name: str) -> None:
    def copied(request: gr.Request) -> str:
        path = studio.visits.of(request.session_hash).new_path(name)
        return str(shutil.copyfile(shipped("demo/examples") / name, path))

    gr.Button(f"Example: {title.lower()}", size="sm").click(copied, None, clip, **PRIVATE)


def _recognize(studio: Studio, clip: gr.Audio) -> None:
    def clear(request: gr.Request, path: str | None) -> tuple[Any, ...]:
        studio.visits.of(request.session_hash).wanted["recognize"] = path
        return "", None, None

    def recognize(request: gr.Request, path: str | None) -> Any:
        with refusing():
            visit = studio.visits.of(request.session_hash, path)
            source = read_clip(path)
            rated = studio.recognizer().recognize(source)
            moments = studio.recognizer().timeline(source)
            save_figure(plot := visit.new_path("timeline.png"), timeline_plot({"": moments}))
        names = [name for name in ("arousal", "valence", "dominance") if getattr(rated, name)]
        ratings = ", ".join(f"{name} {getattr(rated, name):.1f}" for name in names)
        emotions = {adjective(name): each for name, each in rated.categories.items()}
        return (ratings, emotions, str(plot)) if visit.wanted["recognize"] == path else gr.skip()

    button = gr.Button("Listen to it", variant="primary")
    outputs = [
        gr.Textbox(label="How it sounds, from 1 to 7", elem_id="ratings"),
        gr.Label(label="The likeliest emotions"),
        gr.Image(label="Second by second", interactive=False, buttons=[]),
    ]
    clip.change(clear, clip, outputs, queue=False, **PRIVATE)
    button.click(recognize, clip, outputs, **PRIVATE, **ONE_AT_A_TIME)


def _live(studio: Studio) -> None:
    """Plain elements, which `page/live.js` works."""
    options = [
        f"<option>{html.escape(name)}</option>"
        for name, each in studio.converters.items()
        if type(each).stream is not Converter.stream
    ]
    markup = (Path(__file__).parent / "page" / "live.html").read_text("utf-8")
    gr.HTML(markup.replace("<!-- models -->", "".join(options)))


def _coach(studio: Studio) -> None:
    coach = Coach(next(each for each in studio.converters.values() if each.controls.valence))

    def reply(request: gr.Request, answers: Answers, answer: str | None) -> tuple[Any, ...]:
        with refusing():
            visit = studio.visits.of(request.session_hash, answer)
            answers = dict(answers or {})
            responder = visit.wanted.setdefault("coach", Responder("soothe"))
            if answer:
                turn = coach.hear(answers, responder, read_clip(answer))
                Path(answer).unlink(missing_ok=True)
            else:
                turn = coach.ask(answers, responder)
            turn.speech.save(path := visit.new_path("coach.wav"))
        return answers, turn.text, str(path), None

    def anew(request: gr.Request) -> tuple[Any, ...]:
        return reply(request, {}, None)

    gr.Markdown(
        "It asks seven questions in English, and gives no advice. Answers stay in this browser."
    )
    answers = gr.BrowserState({}, storage_key="emoconv-coach", secret="emoconv")
    with gr.Row():
        go_on, begin = gr.Button("Start or go on", variant="primary"), gr.Button("Start anew")
    question = gr.Textbox(label="The coach", lines=2, elem_id="question")
    voice = player(label="Its voice", interactive=False, autoplay=True)
    answer = player(sources=["microphone", "upload"], label="Your answer", elem_id="answer")
    outputs = [answers, question, voice, answer]
    triggers = [go_on.click, answer.stop_recording, answer.upload]
    gr.on(triggers, reply, [answers, answer], outputs, **PRIVATE, **ONE_AT_A_TIME)
    begin.click(anew, None, outputs, **PRIVATE, **ONE_AT_A_TIME)
