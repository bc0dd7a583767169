"""All that an edit model stores."""

from typing import Self

from pydantic import Field, model_validator

from emoconv.converters.edit.conditioning import AROUSAL_CONDITIONS, EMOTION_CONDITIONS, EMOTIONS
from emoconv.converters.edit.filter_network import FilterNetwork, FilterSettings
from emoconv.converters.prosody.change import Shares
from emoconv.converters.unit_based import UnitModel, UnitModelConfig, UnitModelSettings
from emoconv.emotion.names import Emotion
from emoconv.emotion.target import Controls
from emoconv.encoders.speaker import SpeakerSettings
from emoconv.encoders.units import UnitSettings
from emoconv.util.settings import Settings


class Strengths(Settings):
    """Factors on the filters' gains, which the penalties of training leave short."""

    calming: float = Field(default=1.2, ge=0, le=2)
    exciting: float = Field(default=1.05, ge=0, le=2)
    tones: float = Field(default=1.0, ge=0, le=2)


class EmotionSettings(Settings):
    valence: bool = False
    emotions: tuple[Emotion, ...] = ()

    @model_validator(mode="after")
    def _can_be_learned(self) -> Self:
        if not (self.valence or self.emotions):
            raise ValueError("needs valence or an emotion")
        if unknown := set(self.emotions) - set(EMOTIONS):
            raise ValueError(f"{min(unknown)} is not one of {', '.join(EMOTIONS)}")
        return self


class EditSettings(UnitModelSettings):
    # Below layer 4, Whisper's frames cluster by their position and not by their sound.
    units: UnitSettings = UnitSettings(
        name="openai/whisper-base", layer=4, window_seconds=5, centred=True
    )
    speaker: SpeakerSettings = SpeakerSettings(name="openai/whisper-base", layer=0)
    filter: FilterSettings = FilterSettings()
    shares: Shares = Shares()
    strengths: Strengths = Strengths()
    tones: EmotionSettings | None = EmotionSettings(valence=True, emotions=EMOTIONS)


class EditConfig(EditSettings, UnitModelConfig):
    emotion_levels: dict[Emotion, float] = Field(default_factory=dict)

    @property
    def controls(self) -> Controls:
        return Controls(bool(self.tones and self.tones.valence), self.emotion_levels)


class EditNetwork(UnitModel):
    config: EditConfig

    def __init__(self, config: EditConfig) -> None:
        super().__init__(config)
        sizes = config.filter, config.unit_width
        self.filter = FilterNetwork(*sizes, AROUSAL_CONDITIONS)
        self.emotion_filter = FilterNetwork(*sizes, EMOTION_CONDITIONS) if config.tones else None
