"""The keys of a recipe for the model of prominence."""

from pathlib import Path

from pydantic import Field, NonNegativeInt

from emoconv.training.engine.recipe import Recipe
from emoconv.words.prominence import (
    ProminenceSettings,
)


class ProminenceRecipe(Recipe):
    model: ProminenceSettings = ProminenceSettings()
    # With the columns `clip` (its file's stem), `word_number` from 1, and `prominence`: 0, 1 or 2.
    words: Path
    # Pieces of each training clip that get a question's melody, and their share of each batch.
    questions: NonNegativeInt = 0
    question_share: float = Field(default=0.3, gt=0, lt=1)
