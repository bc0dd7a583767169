"""The base of every recipe section, model config and manifest line."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


PINNED = "pinned"  # the context in which `model_dump` adds each checkpoint's revision
