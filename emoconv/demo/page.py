"""The demo's layout, and which control calls which action."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from emoconv.demo.actions import LEVELS, Actions, Page, Panel
from emoconv.demo.visits import IDLE_SECONDS, LONGEST_SECONDS, Visits
from emoconv.emotion.scale import HIGHEST, LOWEST
from emoconv.recognition.base import Recognizer
from emoconv.store import shipped

LARGEST_MEGABYTES = 50
CSS = """
.gradio-container { max-width: 1100px !important; width: 100%; margin: auto; }
.note, .alert { margin: 0; font-size: 1.05rem; }
#ladder, #comparison {
  display: grid; grid-template-columns: repeat(auto-fill, minmax(280px, 1fr));
}
.html-container { padding: 0 !important; }
.alert { background: #fdecea; color: #8a1c12 !important; padding: .6rem .9rem; border-radius: 6px; }
"""

_INTRODUCTION = """# emoconv
Hear the same words in the same voice, calmer or more excited. Convert a voice only with its
owner's consent."""
_SMALL_PRINT = (
    f"A clip may last {LONGEST_SECONDS} s and hold {LARGEST_MEGABYTES} MB. It is deleted when you "
    f"leave, or after {IDLE_SECONDS // 60} idle minutes. Results carry a tag that says they were "
    "altered. The examples are synthetic speech. The level reached is a second model's opinion."
)


def build_page(visits: Visits, models: list[str], load_judge: Callable[[], Recognizer]) -> Any:
    with gr.Blocks(title="emoconv", analytics_enabled=False) as blocks:
        gr.Markdown(_INTRODUCTION)
        with gr.Row():
            with gr.Column():
                upload = gr.Audio(
                    sources=["upload", "microphone"],
                    type="filepath",
                    label="Your clip",
                    editable=False,
                    buttons=[],
                    elem_id="upload",
                )
            with gr.Column():
                level = gr.Slider(
                    LOWEST,
                    HIGHEST,
                    6,
                    step=0.5,
                    label="Arousal: 1 is calm, 7 is excited",
                    elem_id="level",
                )
                model = gr.Radio(models, value=models[0], label="Model")
                with gr.Row():
                    for path in sorted(shipped("demo/examples").glob("*.flac")):
                        name = path.stem.removeprefix("synthetic-")
                        example = gr.Button(f"Example: {name}", size="md", min_width=120)
                        example.click(
                            partial(_example, path), None, upload, api_visibility="private"
                        )
        page, ladder, compare = _results(len(models))
        gr.Markdown(f"<small>{_SMALL_PRINT}</small>")

        actions = Actions(page, visits, models, load_judge)
        shared: dict[str, Any] = {
            "outputs": page.parts,
            "show_progress": "hidden",
            "api_visibility": "private",
            "trigger_mode": "always_last",
            "concurrency_id": "models",  # one job at a time: each uses every core
        }
        prediction = upload.change(actions.listen, [upload], **shared)
        prediction.then(actions.convert, [model, level], **shared)
        gr.on([level.change, model.change], actions.convert, [model, level], **shared)
        ladder.click(actions.ladder, [model], **shared)
        compare.click(actions.compare, [level], **shared)
        blocks.unload(actions.leave)
    return blocks.queue(max_size=100)


def _example(path: Path) -> bytes:
    return path.read_bytes()


def _results(models: int) -> tuple[Page, gr.Button, gr.Button]:
    message = gr.HTML(elem_id="message", padding=False)
    with gr.Column(visible=False) as results:
        with gr.Row():
            source, result = _panel("Source"), _panel("Result")
        with gr.Row():
            download = gr.DownloadButton("Download the result", variant="primary")
            ladder, compare = gr.Button("All seven levels"), gr.Button("Compare the models")
        progress = gr.HTML(padding=False)
        players = _players(len(LEVELS), "ladder"), _players(models, "comparison")
    return Page(message, results, source, result, download, progress, *players), ladder, compare


def _panel(title: str) -> Panel:
    with gr.Column(elem_id=title.lower()):
        note = gr.HTML(padding=False)
        audio = gr.Audio(label=title, interactive=False, buttons=[])
        picture = gr.Image(
            label="Spectrogram and pitch", show_label=False, interactive=False, buttons=[]
        )
    return Panel(audio, picture, note)


def _players(count: int, name: str) -> list[gr.Audio]:
    with gr.Row(elem_id=name):
        return [
            gr.Audio(interactive=False, visible=False, buttons=["download"]) for _ in range(count)
        ]
