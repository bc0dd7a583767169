"""A first stage in which a task leaves out its costly losses."""

import math
from pathlib import Path

from pydantic import Field, PositiveFloat

from emoconv.training.engine.checkpoints import LAST
from emoconv.training.engine.loop import fit
from emoconv.training.engine.run import Run
from emoconv.training.engine.task import Task
from emoconv.util.settings import Settings


class WarmUp(Settings):
    length: PositiveFloat  # in multiples of train.steps
    batch_size: int = Field(ge=2)
    learning_rate: PositiveFloat


def fit_warm_up(task: Task, warm_up: WarmUp | None, next_stage: Path, run: Run) -> None:
    """Unless the recipe has none, or the next stage has begun."""
    if not warm_up or (next_stage / LAST).exists():
        return
    settings = run.recipe.train
    changes = warm_up.model_dump(exclude={"length"})
    changes["steps"] = math.ceil(warm_up.length * settings.steps)
    task.warming_up = True
    fit(task, settings.model_copy(update=changes), run.stage("warm-up"), run.accelerator)
    task.warming_up = False
