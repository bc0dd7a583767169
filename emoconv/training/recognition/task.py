"""A recognizer's loss and development scores."""

import numpy as np
import torch
from accelerate.utils import send_to_device

from emoconv.emotion.scale import DIMENSIONS
from emoconv.recognition.network import Outputs, RecognizerNetwork
from emoconv.training.engine.losses import concordance, from_all_processes
from emoconv.training.engine.task import Batch, Scores, Task, Terms
from emoconv.training.recognition import losses
from emoconv.training.recognition.dataset import RecognizerDataset
from emoconv.training.recognition.recipe import RecognizerRecipe


class RecognizerTask(Task):
    dataset: RecognizerDataset

    def __init__(
        self, network: RecognizerNetwork, recipe: RecognizerRecipe, dataset: RecognizerDataset
    ) -> None:
        super().__init__()
        self.network, self.recipe, self.dataset = network, recipe, dataset

    def _outputs(self, batch: Batch) -> Outputs:
        """Each (rows, heads, ...), with a row for each step of each clip."""
        *outputs, classes = self.network(batch["states"], batch["mask"], batch.get("tokens"))
        ratings, logits, deviations, *classes = (
            each.transpose(1, 2).flatten(0, 1) for each in (*outputs, *classes)
        )
        return Outputs(ratings, logits, deviations, classes)

    def forward(self, batch: Batch) -> Terms:
        outputs = self._outputs(batch)
        config = self.network.config
        loss = self.recipe.loss
        ratings, labels = from_all_processes(outputs.ratings), from_all_processes(batch["labels"])
        spreads = (
            from_all_processes(outputs.deviations) if config.uncertainty != "none" else ratings
        )
        decisions, terms = self.network.bayesian_decisions, {}
        for index, (name, weight) in enumerate(zip(DIMENSIONS, loss.weights, strict=True)):
            prediction, spread, wanted = ratings[..., index], spreads[..., index], labels[:, index]
            terms[name] = weight * losses.rating_loss(prediction, wanted[:, 0], loss.ratings)
            if loss.deviations != "none":
                missed = losses.deviation_loss(prediction, spread, wanted, loss)
                terms[f"{name}_deviation"] = weight * loss.deviation_weight * missed
            if decisions:
                terms[f"{name}_drawn"] = weight * losses.drawn_error(
                    prediction, spread, wanted[:, 0]
                )
        if decisions:
            divergences = torch.stack([each.divergence() for each in decisions])
            terms["prior"] = loss.prior_weight * divergences.mean()
        for name, (logits, classes) in self._classifications(outputs, batch).items():
            missed = losses.class_loss(logits, classes, loss.label_smoothing)
            terms[name] = self.recipe.category_weight * missed
        if "taught" in batch and config.categories:
            steps = len(outputs.logits) // len(batch["taught"])
            share = self.recipe.teacher_share
            taught = batch["taught"].repeat_interleave(steps, 0)[:, None]
            surprise = -(taught * outputs.logits.log_softmax(-1)).sum(-1).mean()
            terms["category"] = torch.lerp(
                terms["category"], self.recipe.category_weight * surprise, share
            )
        return terms

    def _classifications(
        self, outputs: Outputs, batch: Batch
    ) -> dict[str, tuple[torch.Tensor, torch.Tensor]]:
        """The logits (rows, heads, classes) and labels (rows,) of each."""
        config, found = self.network.config, {}
        if config.categories:
            steps = len(outputs.logits) // len(batch["category"])
            found["category"] = outputs.logits, batch["category"].repeat_interleave(steps)
        for (name, edges), logits in zip(config.classes.items(), outputs.classes, strict=True):
            mean = batch["labels"][:, DIMENSIONS.index(name), 0]
            classes = (mean[:, None] >= mean.new_tensor(edges)).sum(1)
            found[f"{name}_class"] = logits, classes.masked_fill(mean.isnan(), -1)
        return found

    def validate(self, batch_size: int) -> Scores:
        gathered = dict[str, list[torch.Tensor]]()
        for batch in self.dataset.dev_batches(batch_size):
            for name, values in self._predicted(
                send_to_device(batch, self.network.mean.device)
            ).items():
                gathered.setdefault(name, []).append(values)
        scores = _scores({name: torch.cat(values) for name, values in gathered.items()})
        counted = [value for name, value in scores.items() if self._selects(name)]
        return ({"loss": 1 - float(np.mean(counted))} if counted else {}) | scores

    def _selects(self, score: str) -> bool:
        """`all` leaves out what no loss teaches, and the KL, which is on another scale."""
        recipe = self.recipe
        if recipe.select_by == "arousal":
            return score == "arousal_ccc"
        taught = {
            f"{name}_ccc": weight
            for name, weight in zip(DIMENSIONS, recipe.loss.weights, strict=True)
        }
        return bool(recipe.category_weight if score.endswith("_uar") else taught.get(score))

    def _predicted(self, batch: Batch) -> dict[str, torch.Tensor]:
        """What each score needs, with the heads' mean, in rows that have their labels."""
        outputs, prediction = self._outputs(batch), {}
        for index, name in enumerate(DIMENSIONS):
            ours = outputs.ratings[..., index].mean(1)
            theirs = batch["labels"][:, index]
            prediction[f"{name}_ccc"] = torch.stack([ours, theirs[:, 0]], 1)
            if name == "arousal" and outputs.deviations.numel():
                spread = outputs.deviations[..., index].mean(1)
                prediction[f"{name}_kl"] = torch.column_stack([theirs[:, :2], ours, spread])
        prediction = {name: rows[rows.isfinite().all(1)] for name, rows in prediction.items()}
        for name, (logits, wanted) in self._classifications(outputs, batch).items():
            chosen = logits.softmax(-1).mean(1).argmax(-1)
            prediction[f"{name}_uar"] = torch.stack([chosen, wanted], 1)[wanted >= 0]
        return prediction


def _scores(prediction: dict[str, torch.Tensor]) -> Scores:
    def recall(chosen: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        hits = [(chosen[wanted == each] == each).float().mean() for each in wanted.unique()]
        return torch.stack(hits).mean()

    formulas = {"ccc": concordance, "kl": losses.gaussian_divergence, "uar": recall}
    return {
        name: formulas[name.rpartition("_")[2]](*rows.T).mean().item()  # type: ignore[operator]
        for name, rows in prediction.items()
        if len(rows) > 1
    }
