"""What a recording is to become, and which targets a model can take."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from emoconv.emotion.curve import check_curve
from emoconv.emotion.names import adjective, emotion_name
from emoconv.emotion.scale import HIGHEST, LOWEST, MIDDLE, check_level
from emoconv.errors import EmoconvError

LEVEL_FIELDS = ("arousal", "shift", "like", "curve")
EMOTION_FIELDS = ("emotion", "valence")
LOUDNESSES = ("source", "natural")
NAMED_LEVELS = {"calm": 2.0, "excitement": 6.0}
_MOST_SEMITONES, _SLOWEST, _FASTEST = 12, 0.5, 2


def asks(fields: Mapping[str, Any]) -> bool:
    """Whether these fields of a `Target` name anything to change."""
    names = *LEVEL_FIELDS, *EMOTION_FIELDS, "pitch", "rate", "focus"
    return any(fields.get(name) is not None for name in names)


def target_fields(target: "Target | float | None", fields: Mapping[str, Any]) -> dict[str, Any]:
    """From a public call's arguments: a `Target` or a level, and keywords."""
    if unknown := sorted(fields.keys() - Target.__dataclass_fields__.keys()):
        known = ", ".join(Target.__dataclass_fields__)
        raise EmoconvError(f"a target has no {unknown[0]}, only {known}")
    return {**(vars(target) if isinstance(target, Target) else {"arousal": target}), **fields}


@dataclass(frozen=True)
class Target:
    """One of `arousal`, `shift`, `like` and `curve`, an `emotion` or a `valence`, or one of each.

    A `pitch` and a `rate` go on top of these, or stand alone.

    Attributes:
        arousal: The level for every phrase, from 1 (calm) to 7 (excited).
        shift: Levels up or down from each phrase's own, as far as the scale goes.
        like: A recording to match, as a path or as samples at the source's rate.
        curve: The level over time, as (seconds, level) points or text like `0:2,3.5:6`.
        emotion: A name such as `angry`, in any usual spelling. Alone, it brings its usual level.
            `calm` and `excited` are levels, unless the model has learned them.
        strength: Of the emotion, from 0 (no change) to 1, the default.
        valence: From 1 (negative) to 7 (positive). It does not go with an emotion.
        keep_duration: Whether the timing and the number of samples stay as they are.
        seed: Picks the noise of converters that draw at random.
        pitch: Semitones up or down, at most 12.
        rate: How many times as fast, from 0.5 to 2. Pauses follow.
        loudness: `source` keeps the source's; `natural` follows the level, as people do.
        focus: The (start, end) seconds of each word to stress, alone or on top.

    Raises:
        EmoconvError: A value is outside its scale, or the fields do not go together.

    >>> Target(emotion="Sad").emotion
    'sadness'
    """

    arousal: float | None = None
    shift: float | None = None
    like: Any = None
    curve: str | Iterable[tuple[float, float]] | None = None
    emotion: str | None = None
    strength: float | None = None
    valence: float | None = None
    keep_duration: bool = False
    seed: int = 0
    pitch: float | None = None
    rate: float | None = None
    loudness: str = "source"
    focus: Sequence[tuple[float, float]] | None = None

    def __post_init__(self) -> None:
        self._check_types()
        if sum(getattr(self, name) is not None for name in LEVEL_FIELDS) > 1 or not asks(
            vars(self)
        ):
            raise EmoconvError(
                "give exactly one of arousal, shift, like and curve, or an emotion or a valence, "
                "or a pitch or a rate"
            )
        if not abs(self.pitch or 0) <= _MOST_SEMITONES:
            raise EmoconvError(f"a pitch of {self.pitch:g} is outside -12 to 12 semitones")
        if self.rate is not None and not _SLOWEST <= self.rate <= _FASTEST:
            raise EmoconvError(f"a rate of {self.rate:g} is outside 0.5 to 2 times as fast")
        if self.keep_duration and self.changes_rate:
            raise EmoconvError("a rate changes the duration, which is to be kept")
        if self.loudness not in LOUDNESSES:
            raise EmoconvError(f"a loudness is source or natural, not {self.loudness!r}")
        if self.shift is not None and not math.isfinite(self.shift):
            raise EmoconvError(f"a shift of {self.shift} is not a number of levels")
        if self.valence is not None and not LOWEST <= self.valence <= HIGHEST:
            raise EmoconvError(
                f"valence {self.valence:g} is outside the scale of 1 (negative) to 7 (positive)"
            )
        if self.emotion is not None and self.valence is not None:
            raise EmoconvError("an emotion has its own valence: give one or the other")
        if self.strength is not None and self.emotion is None:
            raise EmoconvError("a strength needs an emotion")
        if self.strength is not None and not 0 <= self.strength <= 1:
            raise EmoconvError(f"a strength of {self.strength:g} is outside 0 (no change) to 1")
        for name, check in {
            "arousal": check_level,
            "curve": check_curve,
            "emotion": emotion_name,
        }.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, check(value))  # type: ignore[operator]

    def _check_types(self) -> None:
        for name in ("arousal", "shift", "strength", "valence", "pitch", "rate"):
            if (value := getattr(self, name)) is None:
                continue
            if isinstance(value, str) and name == "arousal":
                raise EmoconvError(f"arousal is a number; for an emotion, write emotion={value!r}")
            try:
                object.__setattr__(self, name, value if isinstance(value, int) else float(value))
            except (TypeError, ValueError):
                raise EmoconvError(f"{name} is one number, not {value!r:.40}") from None
        if not isinstance(self.emotion, str | None):
            raise EmoconvError(f"an emotion is one name, not {self.emotion!r:.40}")
        if self.focus is not None:
            try:
                spans = tuple((float(start), float(end)) for start, end in self.focus)
            except (TypeError, ValueError):
                raise EmoconvError("focus is a list of (start, end) seconds") from None
            object.__setattr__(self, "focus", spans)

    @classmethod
    def of(cls, target: "Target | float | None", fields: Mapping[str, Any]) -> "Target":
        return cls(**target_fields(target, fields))

    @property
    def changes_rate(self) -> bool:
        return self.rate not in (None, 1)

    @property
    def has_pitch_or_rate(self) -> bool:
        return bool(self.pitch) or self.changes_rate

    @property
    def emotion_strength(self) -> float:
        """0 without an emotion."""
        return float(self.emotion is not None) if self.strength is None else self.strength


class Controls(NamedTuple):
    """What a converter has learned beside arousal."""

    valence: bool = False
    emotions: Mapping[str, float] = {}  # with the level of arousal that goes with each

    @property
    def adjectives(self) -> list[str]:
        """All that a user may ask for by name: its emotions, and the named levels."""
        return [*map(adjective, {**self.emotions, **NAMED_LEVELS})]

    def resolve(self, target: Target) -> Target:
        """With a named level as its number. Raises `EmoconvError` if the model cannot take it."""
        if target.valence is not None and not self.valence:
            raise EmoconvError("this model has not learned to control valence")
        if target.emotion is None or target.emotion in self.emotions:
            return target
        if target.emotion not in NAMED_LEVELS:
            known = ", ".join(self.adjectives)
            raise EmoconvError(
                f"this model does not offer {adjective(target.emotion)}, only {known}"
            )
        if any(getattr(target, name) is not None for name in LEVEL_FIELDS):
            raise EmoconvError(f"{adjective(target.emotion)} is a level, and takes no other")
        if target.strength is not None:  # a share of the way from ordinary speech, at level 4
            shift = target.strength * (NAMED_LEVELS[target.emotion] - MIDDLE)
            return replace(target, shift=shift, emotion=None, strength=None)
        return replace(target, arousal=NAMED_LEVELS[target.emotion], emotion=None)
