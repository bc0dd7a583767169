"""The tab Convert."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import gradio as gr

from emoconv.audio.naming import target_tag
from emoconv.demo.studio import ONE_AT_A_TIME, PRIVATE, Studio, picture, player, read_clip, refusing
from emoconv.emotion.names import adjective
from emoconv.emotion.target import Target
from emoconv.errors import EmoconvError

_LEVEL, _EMOTION, _VALENCE, _LIKE = "A level", "An emotion", "A level and a valence", "Another clip"
_LEVELS = range(1, 8)


class Wish(NamedTuple):
    """The values of the tab's controls."""

    clip: str | None
    model: str
    aim: str
    level: float
    emotion: str
    strength: float
    valence: float
    reference: str | None

    def target(self) -> Target:
        if self.aim == _EMOTION:
            return Target(emotion=self.emotion, strength=self.strength)
        if self.aim != _LIKE:
            return Target(self.level, valence=self.valence if self.aim == _VALENCE else None)
        if not self.reference:
            raise EmoconvError("choose the clip to sound like")
        return Target(like=read_clip(self.reference).read())

    def file_name(self) -> str:
        """Each result has its own."""
        tags = {
            _LEVEL: f"a{self.level:g}",
            _EMOTION: f"{self.emotion}{self.strength:g}",
            _VALENCE: f"a{self.level:g}_v{self.valence:g}",
            _LIKE: f"like_{Path(self.reference or '').stem}",
        }
        return f"{Path(str(self.clip)).stem[:80]}_{self.model}_{tags[self.aim][:80]}.wav"


class ConvertTab:
    def __init__(self, studio: Studio, clip: gr.Audio) -> None:
        self._studio, first = studio, studio.choices[0][1]
        emotions = self._emotions(first)
        with gr.Row():
            with gr.Column():
                aim = gr.Radio(self._aims(first), value=_LEVEL, label="Aim for")
                level = gr.Slider(1, 7, 6, step=0.5, label="Arousal: 1 is calm, 7 excited")
                emotion = gr.Radio(
                    emotions, value=[*emotions, None][0], label="Emotion", visible=False
                )
                strength = gr.Slider(0, 1, 1, step=0.1, label="Strength", visible=False)
                valence = gr.Slider(
                    1, 7, 6, step=0.5, label="Valence: 1 is negative", visible=False
                )
                reference = player(label="Sound like this", visible=False)
                model = gr.Radio(studio.choices, value=first, label="Model")
                button = gr.Button("Convert", variant="primary")
            with gr.Column():
                result = player(label="Result", interactive=False, elem_id="result")
                verdict = gr.Textbox(
                    label="What the judge hears",
                    info=f"A second model, {studio.judge_name}, rates both from 1 to 7.",
                    lines=3,
                    elem_id="verdict",
                )
                plot = gr.Image(
                    label="Spectrogram and pitch", show_label=False, interactive=False, buttons=[]
                )
        with gr.Row():
            ladder, comparison = gr.Button("All seven levels"), gr.Button("Compare the models")
        count = max(len(_LEVELS), len(studio.converters))
        players = [player(interactive=False, visible=False) for _ in range(count)]

        controls = [clip, model, aim, level, emotion, strength, valence, reference]
        outputs = [result, verdict, plot]
        aim.change(_shown_for, aim, controls[3:], queue=False, **PRIVATE)
        model.change(self._offer, [model, aim], [aim, emotion], queue=False, **PRIVATE)
        changes = [button.click, *(each.change for each in controls)]
        cleared = gr.on(
            changes,
            self._clear,
            controls,
            [*outputs, *players],
            queue=False,
            trigger_mode="always_last",
            **PRIVATE,
        )
        cleared.then(
            self._convert, controls, outputs, trigger_mode="always_last", **PRIVATE, **ONE_AT_A_TIME
        )
        for click, work in ((ladder.click, self._ladder), (comparison.click, self._comparison)):
            click(work, controls, players, show_progress_on=verdict, **PRIVATE, **ONE_AT_A_TIME)
        self._count = count

    def _emotions(self, model: str) -> list[str]:
        return [*map(adjective, self._studio.converters[model].controls.emotions)]

    def _aims(self, model: str) -> list[str]:
        controls = self._studio.converters[model].controls
        offered = {
            _LEVEL: True,
            _EMOTION: controls.emotions,
            _VALENCE: controls.valence,
            _LIKE: True,
        }
        return [aim for aim, is_offered in offered.items() if is_offered]

    def _offer(self, model: str, aim: str) -> tuple[Any, Any]:
        """Only what the model can do."""
        aims, emotions = self._aims(model), self._emotions(model)
        return (
            gr.update(choices=aims, value=aim if aim in aims else _LEVEL),
            gr.update(choices=emotions, value=emotions[0]) if emotions else gr.skip(),
        )

    def _clear(self, request: gr.Request, *values: Any) -> list[Any]:
        """At once, so that no old result stands beside a new clip."""
        wish = Wish(*values)
        with refusing():
            visit = self._studio.visits.of(request.session_hash, wish.clip, wish.reference)
        visit.wanted["convert"] = wish
        return [None, "", None, *[gr.update(value=None, visible=False)] * self._count]

    def _convert(self, request: gr.Request, *values: Any) -> Iterator[Any]:
        wish, studio = Wish(*values), self._studio
        with refusing():
            visit = studio.visits.of(request.session_hash, wish.clip, wish.reference)

            def if_wanted(*shown: Any) -> Any:
                return shown if visit.wanted.get("convert") == wish else gr.skip()

            if not wish.clip or visit.wanted.get("convert") != wish:
                yield gr.skip()
                return
            if wish.aim == _LIKE and not wish.reference:
                yield None, "Choose the clip to sound like.", None
                return
            source = read_clip(wish.clip)
            result = studio.converters[wish.model].convert(source, wish.target())
            result.save(path := visit.new_path(wish.file_name()))
            yield if_wanted(str(path), "Listening…", None)
            before, after = studio.verdict(source), studio.verdict(result.buffer)
            verdict = f"Before: {before}\nAsked for: {result.target_arousal:.1f}\nAfter: {after}"
            plot = picture(visit.new_path("plot.png"), source, result.buffer)
            yield if_wanted(gr.skip(), verdict, plot)

    def _ladder(self, request: gr.Request, *values: Any) -> list[Any]:
        wish = Wish(*values)._replace(aim=_LEVEL)
        return self._several(
            request, {f"Level {each}": wish._replace(level=each) for each in _LEVELS}
        )

    def _comparison(self, request: gr.Request, *values: Any) -> list[Any]:
        wish = Wish(*values)
        able = [
            name
            for name in self._studio.converters
            if wish.aim in self._aims(name)
            and (wish.aim != _EMOTION or wish.emotion in self._emotions(name))
        ]
        return self._several(request, {name: wish._replace(model=name) for name in able})

    def _several(self, request: gr.Request, wishes: dict[str, Wish]) -> list[Any]:
        studio, shown = self._studio, []
        with refusing():
            first = next(iter(wishes.values()))
            visit = studio.visits.of(request.session_hash, first.clip, first.reference)
            asked = visit.wanted.get("convert")
            source = read_clip(first.clip)
            for title, wish in wishes.items():
                result = studio.converters[wish.model].convert(source, wish.target())
                result.save(path := visit.new_path(wish.file_name()))
                label = f"{title}: {studio.verdict(result.buffer)}"
                shown.append(gr.update(value=str(path), label=label, visible=True))
        if visit.wanted.get("convert") != asked:
            shown = []
        return shown + [gr.update(value=None, visible=False)] * (self._count - len(shown))


def _shown_for(aim: str) -> list[Any]:
    """The level, the emotion, its strength, the valence and the reference."""
    aims = (_LEVEL, _VALENCE), [_EMOTION], [_EMOTION], [_VALENCE], [_LIKE]
    return [gr.update(visible=aim in each) for each in aims]


def add_api(studio: Studio) -> None:
    """`/convert`, for `gradio_client`."""

    def convert(
        request: gr.Request, clip: str, arousal: float | None, emotion: str | None, model: str
    ) -> str:
        with refusing():
            visit = studio.visits.of(request.session_hash, clip)
            target = Target(arousal or None, emotion=emotion or None)
            result = studio.converters[model].convert(read_clip(clip), target)
            result.save(path := visit.new_path(f"{Path(clip).stem[:80]}_{target_tag(target)}.wav"))
        return str(path)

    with gr.Column(visible=False):
        models = gr.Radio([*studio.converters], value=studio.choices[0][1])
        inputs = [gr.File(), gr.Number(0), gr.Textbox(""), models]
        gr.Button().click(convert, inputs, gr.File(), api_name="convert", **ONE_AT_A_TIME)
