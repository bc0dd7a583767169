"""All that an edit model stores."""

from typing import Literal, Self

from pydantic import Field, model_validator

from emoconv.converters.edit.aims import AROUSAL_CONDITIONS, TONE_CONDITIONS
from emoconv.converters.edit.filter_network import FilterNetwork, FilterSettings
from emoconv.converters.parts import PartsConfig, PartsNetwork, PartsSettings
from emoconv.converters.prosody import PitchShares
from emoconv.emotions import Controls
from emoconv.settings import Settings


class Shares(PitchShares):
    timing: float = Field(default=1.0, ge=0, le=2)


class Strengths(Settings):
    """Factors on the filters' gains, which the penalties of training leave short."""

    calming: float = Field(default=1.1, ge=0, le=2)
    exciting: float = Field(default=1.1, ge=0, le=2)
    tones: float = Field(default=1.0, ge=0, le=2)


class ToneSettings(Settings):
    valence: bool = False
    emotions: tuple[Literal["angry", "happy", "sad", "fearful", "neutral"], ...] = ()

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if not (self.valence or self.emotions):
            raise ValueError("needs valence or an emotion")
        return self


class EditSettings(PartsSettings):
    filter: FilterSettings = FilterSettings()
    shares: Shares = Shares()
    strengths: Strengths = Strengths()
    tones: ToneSettings | None = None


class EditConfig(EditSettings, PartsConfig):
    emotion_levels: dict[str, float] = Field(default_factory=dict)

    @property
    def controls(self) -> Controls:
        return Controls(bool(self.tones and self.tones.valence), self.emotion_levels)


class EditNetwork(PartsNetwork):
    config: EditConfig

    def __init__(self, config: EditConfig) -> None:
        super().__init__(config)
        sizes = config.filter, config.unit_width
        self.filter = FilterNetwork(*sizes, AROUSAL_CONDITIONS)
        self.tone_filter = FilterNetwork(*sizes, TONE_CONDITIONS) if config.tones else None
