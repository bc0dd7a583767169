"""Recipes: YAML files with `key.subkey=value` overrides, checked against a schema."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

import yaml
from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from emoconv.errors import EmoconvError, describe_invalid
from emoconv.store import DEFAULT_STEERING
from emoconv.util.files import cache_folder, read_text
from emoconv.util.settings import Settings

_Beta = Annotated[float, Field(ge=0, lt=1)]


class DataSettings(Settings):
    manifest: tuple[Path, ...] = Field(min_length=1)
    cache: Path = Field(default_factory=cache_folder)
    # How much oftener each clip of a corpus is drawn.
    corpus_weights: dict[str, PositiveFloat] = Field(default_factory=dict)
    # 0 draws clips alike, 1 draws arousal levels alike.
    balance: float = Field(default=0.5, ge=0, le=1)

    @field_validator("manifest", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return value.split(",") if isinstance(value, str) else value


class Decay(Settings):
    factor: float = Field(gt=0, le=1)
    every: PositiveInt  # steps


class TrainSettings(Settings):
    steps: PositiveInt
    batch_size: int = Field(default=32, ge=2)  # for each process; a CCC needs two clips
    accumulation: PositiveInt = 1  # batches that make one step
    # Muon (Jordan et al., 2024) takes the hidden layers, and leaves the rest to AdamW.
    optimizer: Literal["adamw", "muon"] = "adamw"
    learning_rate: PositiveFloat = 1e-3
    decay: Decay | None = None  # in place of the warm-up and the cosine
    betas: tuple[_Beta, _Beta] = (0.9, 0.999)
    weight_decay: NonNegativeFloat = 0.01
    # The decay of a running average of the weights, which is validated and kept in their place.
    average: float | None = Field(default=None, gt=0, lt=1)
    largest_gradient_norm: PositiveFloat | None = 1.0
    validate_every: PositiveInt = 200  # the last checkpoint is saved as often
    precision: Literal["fp32", "bf16", "fp16"] = "fp32"
    workers: NonNegativeInt = 0  # processes that prepare batches
    patience_minutes: PositiveFloat = 10.0  # for one step, on several processes
    seed: NonNegativeInt = 0

    @model_validator(mode="after")
    def _scales_one_optimizer(self) -> Self:
        if self.optimizer == "muon" and self.precision == "fp16":
            raise ValueError("muon trains in fp32 or bf16")  # fp16's scaler serves one optimizer
        return self

    @property
    def long_patience_minutes(self) -> float:
        """For what takes longer than a step: a validation, or waiting for the others to start."""
        return 6 * self.patience_minutes


class Recipe(Settings):
    free_keys: ClassVar[tuple[str, ...]] = ()  # those of a task that do not shape its weights
    uninherited: ClassVar[tuple[str, ...]] = ()  # keys of `model` that suit only init's weights

    task: str
    description: str = ""
    output: Path
    init: str | None = None  # a model to start from, whose design is then this one's
    plugin: Path | None = None  # a Python file that adds a generator, loss, encoder or vocoder
    device: str | None = None  # None: a GPU if one works
    data: DataSettings
    train: TrainSettings


class ConverterRecipe(Recipe):
    recognizer: str = DEFAULT_STEERING
    codebook: Path | None = None  # from `emoconv import-codebook`, in place of k-means


AnyRecipe = TypeVar("AnyRecipe", bound=Settings)


def read_recipe(path: Path, overrides: Sequence[str] = ()) -> dict[str, Any]:
    return overridden(_with_bases(path), overrides)


def overridden(fields: dict[str, Any], overrides: Sequence[str]) -> dict[str, Any]:
    for override in overrides:
        key, equals, value = override.partition("=")
        if not equals or not key:
            raise EmoconvError(f"{override}: an override is written KEY=VALUE")
        *sections, last = key.split(".")
        section = fields
        for name in sections:
            section = section.setdefault(name, {})
            if not isinstance(section, dict):
                raise EmoconvError(f"{key}: unknown key, as {name} has none below it")
        # Scalars stay text for the schema to read, so that `output=2024` is still a path.
        structured = value.startswith(("[", "{")) or value == "null"
        section[last] = _parse_yaml(value, override) if structured else value
    return fields


def _with_bases(path: Path, heirs: tuple[Path, ...] = ()) -> dict[str, Any]:
    """The file's keys over those of the recipe that its `base` names, from its own folder."""
    if path.resolve() in heirs:
        raise EmoconvError(f"{path}: is its own base")
    fields = _parse_yaml(read_text(path), str(path))
    if not isinstance(fields, dict):
        raise EmoconvError(f"{path}: is not a recipe, which is a YAML mapping")
    if (base := fields.pop("base", None)) is None:
        return fields
    return merged(_with_bases(path.parent / str(base), (*heirs, path.resolve())), fields)


def merged(base: Any, changes: Any, section: str = "") -> Any:
    """Key by key, but a generator of another kind has other keys, and replaces the base's."""
    if not isinstance(base, dict) or not isinstance(changes, dict):
        return changes
    if section == "generator" and changes.get("kind") not in (None, base.get("kind")):
        return changes
    return base | {key: merged(base.get(key), value, key) for key, value in changes.items()}


def _parse_yaml(text: str, source: str) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise EmoconvError(
            f"{source}: is not valid YAML: {' '.join(str(error).split())}"
        ) from error


def check_recipe(fields: Mapping[str, Any], schema: type[AnyRecipe], source: Path) -> AnyRecipe:
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        unknown = [
            ".".join(map(str, problem["loc"]))
            for problem in error.errors()
            if problem["type"] == "extra_forbidden"
        ]
        close = difflib.get_close_matches(unknown[0], list(_keys(schema)), 1) if unknown else []
        hint = f" (did you mean {close[0]}?)" if close else ""
        raise EmoconvError(f"{source}: {describe_invalid(error)}{hint}") from error


def _keys(schema: type[Settings], prefix: str = "") -> Iterator[str]:
    for name, field in schema.model_fields.items():
        yield prefix + name
        if isinstance(field.annotation, type) and issubclass(field.annotation, Settings):
            yield from _keys(field.annotation, f"{prefix}{name}.")
