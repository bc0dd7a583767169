"""What can be asked for beside arousal: a valence, or an emotion by name."""

from collections.abc import Mapping
from typing import NamedTuple

from emoconv.errors import EmoconvError
from emoconv.scale import HIGHEST, LOWEST

# With the category that manifests and recognizers have for each. Stored models rely on the order.
EMOTIONS = {
    "angry": "anger",
    "happy": "happiness",
    "sad": "sadness",
    "fearful": "fear",
    "neutral": "neutral",
}


class Tone(NamedTuple):
    """At most one of a valence and an emotion."""

    valence: float | None = None
    emotion: str | None = None
    strength: float = 1.0  # of the emotion

    @classmethod
    def checked(cls, valence: float | None, emotion: str | None, strength: float | None) -> "Tone":
        if valence is not None and not LOWEST <= valence <= HIGHEST:
            raise EmoconvError(
                f"valence {valence:g} is outside the scale of 1 (negative) to 7 (positive)"
            )
        if emotion is None:
            if strength is not None:
                raise EmoconvError("a strength needs an emotion")
            return cls(valence)
        if emotion.lower() not in EMOTIONS:
            raise EmoconvError(f"{emotion!r} is not one of the emotions {', '.join(EMOTIONS)}")
        if valence is not None:
            raise EmoconvError("an emotion has its own valence: give one or the other")
        if strength is not None and not 0 <= strength <= 1:
            raise EmoconvError(f"a strength of {strength:g} is outside 0 (no change) to 1")
        return cls(None, emotion.lower(), 1.0 if strength is None else strength)


class Controls(NamedTuple):
    """The tones that a model has learned."""

    valence: bool = False
    emotions: Mapping[str, float] = {}  # with the level of arousal that goes with each

    def require(self, tone: Tone) -> None:
        if tone.valence is not None and not self.valence:
            raise EmoconvError("this model has not learned to control valence")
        if tone.emotion and tone.emotion not in self.emotions:
            known = ", ".join(self.emotions) or "arousal"
            raise EmoconvError(f"this model has not learned {tone.emotion}, only {known}")
