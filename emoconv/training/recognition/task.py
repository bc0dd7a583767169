"""A recognizer's batches, loss and development scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from accelerate.utils import send_to_device
from torch.nn import functional as F

from emoconv.corpora.manifest import Clip
from emoconv.recognition.features import STEP_SECONDS
from emoconv.recognition.network import Outputs, RecognizerNetwork
from emoconv.scale import DIMENSIONS
from emoconv.training.losses import concordance, from_all_processes
from emoconv.training.recognition import losses
from emoconv.training.recognition.inputs import CachedInputs
from emoconv.training.recognition.recipe import RecognizerRecipe
from emoconv.training.sampling import draw, draw_chances, oversampled, pad_with_mask, random_span
from emoconv.training.task import Batch, Scores, Task, Terms


class _Piece(NamedTuple):
    clip: Clip
    states: torch.Tensor  # (layers, frames, width) of the whole clip
    span: slice


class RecognizerTask(Task):
    def __init__(
        self,
        network: RecognizerNetwork,
        recipe: RecognizerRecipe,
        inputs: CachedInputs,
        train: Sequence[Clip],
        dev: Sequence[Clip],
    ) -> None:
        super().__init__()
        self.network, self.recipe, self.inputs = network, recipe, inputs
        self.train_clips, self.dev_clips = train, dev
        self.segment = round(recipe.segment_seconds / STEP_SECONDS)
        chances = draw_chances(train, [clip.arousal or 0 for clip in train], recipe.data)
        self.chances = oversampled(chances, [clip.emotion for clip in train], recipe.oversampling)

    def draw_batch(self, random: np.random.Generator, size: int) -> Batch:
        clips, copies = draw(self.train_clips, self.chances, size, random), self.inputs.copies
        states = [copies[int(random.integers(len(copies)))][clip]["states"] for clip in clips]
        spans = [random_span(each.shape[1], self.segment, random) for each in states]
        return self._collate([*map(_Piece, clips, states, spans)])

    def _collate(self, pieces: Sequence[_Piece]) -> Batch:
        states, mask = pad_with_mask([each.states[:, each.span].transpose(0, 1) for each in pieces])
        labels = [self.inputs.labels(each.clip, each.span) for each in pieces]
        if self.network.config.continuous:  # as many rows on every process
            missing = self.segment - mask.shape[1]
            states, mask = F.pad(states, (0, 0, 0, 0, 0, missing)), F.pad(mask, (0, missing))
            labels = [
                F.pad(each, (0, 0, 0, 0, 0, self.segment - len(each)), value=torch.nan)
                for each in labels
            ]
        known = {name: index for index, name in enumerate(self.network.config.categories)}
        batch = {
            "states": states.transpose(1, 2),
            "mask": mask,
            "labels": torch.cat(labels),
            "category": torch.tensor([known.get(each.clip.emotion or "", -1) for each in pieces]),
        }
        if text := self.network.text:
            batch["tokens"] = text.tokens([self.inputs.texts[each.clip.audio] for each in pieces])
        return batch

    def _outputs(self, batch: Batch) -> Outputs:
        """Each (rows, heads, ...), with a row for each step of each clip."""
        *outputs, classes = self.network(batch["states"], batch["mask"], batch.get("tokens"))
        ratings, logits, deviations, *classes = (
            each.transpose(1, 2).flatten(0, 1) for each in (*outputs, *classes)
        )
        return Outputs(ratings, logits, deviations, classes)

    def forward(self, batch: Batch) -> Terms:
        outputs, config, loss = self._outputs(batch), self.network.config, self.recipe.loss
        ratings, labels = from_all_processes(outputs.ratings), from_all_processes(batch["labels"])
        spreads = (
            from_all_processes(outputs.deviations) if config.uncertainty != "none" else ratings
        )
        decisions, terms = self.network.bayesian_decisions, {}
        for index, (name, weight) in enumerate(zip(DIMENSIONS, loss.weights, strict=True)):
            heard, spread, own = ratings[..., index], spreads[..., index], labels[:, index]
            terms[name] = weight * losses.rating_loss(heard, own[:, 0], loss.ratings)
            if loss.deviations != "none":
                missed = losses.deviation_loss(heard, spread, own, loss)
                terms[f"{name}_deviation"] = weight * loss.deviation_weight * missed
            if decisions:
                terms[f"{name}_drawn"] = weight * losses.drawn_error(heard, spread, own[:, 0])
        if decisions:
            divergences = torch.stack([each.divergence() for each in decisions])
            terms["prior"] = loss.prior_weight * divergences.mean()
        for name, (logits, wanted) in self._classifications(outputs, batch).items():
            missed = losses.class_loss(logits, wanted, loss.label_smoothing)
            terms[name] = self.recipe.category_weight * missed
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

    def _dev_pieces(self, clips: Sequence[Clip]) -> list[_Piece]:
        pieces = []
        for clip in clips:
            states = self.inputs.clean[clip]["states"]
            frames = states.shape[1]
            size = self.segment if self.network.config.continuous else frames
            spans = [slice(start, min(start + size, frames)) for start in range(0, frames, size)]
            pieces += [_Piece(clip, states, span) for span in spans]
        return pieces

    def validate(self) -> Scores:
        size, gathered = self.recipe.train.batch_size, dict[str, list[torch.Tensor]]()
        for first in range(0, len(self.dev_clips), size):
            pieces = self._dev_pieces(self.dev_clips[first : first + size])
            for start in range(0, len(pieces), size):
                batch = self._collate(pieces[start : start + size])
                batch = send_to_device(batch, self.network.mean.device)
                for name, values in self._heard(batch).items():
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

    def _heard(self, batch: Batch) -> dict[str, torch.Tensor]:
        """What each score needs, with the heads' mean, in rows that have their labels."""
        outputs, heard = self._outputs(batch), {}
        for index, name in enumerate(DIMENSIONS):
            ours, theirs = outputs.ratings[..., index].mean(1), batch["labels"][:, index]
            heard[f"{name}_ccc"] = torch.stack([ours, theirs[:, 0]], 1)
            if name == "arousal" and outputs.deviations.numel():
                spread = outputs.deviations[..., index].mean(1)
                heard[f"{name}_kl"] = torch.column_stack([theirs[:, :2], ours, spread])
        heard = {name: rows[rows.isfinite().all(1)] for name, rows in heard.items()}
        for name, (logits, wanted) in self._classifications(outputs, batch).items():
            chosen = logits.softmax(-1).mean(1).argmax(-1)
            heard[f"{name}_uar"] = torch.stack([chosen, wanted], 1)[wanted >= 0]
        return heard


def _scores(heard: dict[str, torch.Tensor]) -> Scores:
    def recall(chosen: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        hits = [(chosen[wanted == each] == each).float().mean() for each in wanted.unique()]
        return torch.stack(hits).mean()

    formulas = {"ccc": concordance, "kl": losses.gaussian_divergence, "uar": recall}
    return {
        name: formulas[name.rpartition("_")[2]](*rows.T).mean().item()  # type: ignore[operator]
        for name, rows in heard.items()
        if len(rows) > 1
    }
