"""The training loop that every model shares."""

import json
import logging
import math
import time
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from torch.utils import data
from torch.utils.tensorboard import SummaryWriter

from emoconv.audio.recording import SPEECH_RATE
from emoconv.dsp.mel import Mel, log_mel
from emoconv.errors import EmoconvError
from emoconv.training.engine.average import Average
from emoconv.training.engine.checkpoints import BEST, LAST, read_checkpoint, write_checkpoint
from emoconv.training.engine.optimizer import Optimizer, learning_rate
from emoconv.training.engine.recipe import TrainSettings
from emoconv.training.engine.task import Adversary, Batch, Dataset, Scores, Task, Terms
from emoconv.util.files import read_text, write_text
from emoconv.util.progress import progress
from emoconv.util.watchdog import deadline

log = logging.getLogger(__name__)

_LOOK_EVERY = 50  # steps between waits for the device, to read the losses and check the weights


@dataclass(frozen=True)
class Outcome:
    step: int
    scores: Scores


@dataclass(frozen=True)
class Pace:
    """Of a stage, as its folder keeps it."""

    FILE: ClassVar[str] = "pace.json"

    parameters: int
    steps: int
    seconds_a_step: float

    @classmethod
    def read(cls, path: Path) -> "Pace":
        return cls(**json.loads(read_text(path)))


class _Batches(data.Dataset[list[Batch]]):
    """A step's batches depend on the seed alone, so a resumed run matches an unbroken one."""

    def __init__(self, dataset: Dataset, settings: TrainSettings, process: int) -> None:
        self.dataset, self.settings = dataset, settings
        self.places = range(process * settings.accumulation, (process + 1) * settings.accumulation)

    def __getitem__(self, step: int) -> list[Batch]:
        randoms = [np.random.default_rng([self.settings.seed, each, step]) for each in self.places]
        return [self.dataset.draw_batch(random, self.settings.batch_size) for random in randoms]


def fit(
    task: Task,
    settings: TrainSettings,
    folder: Path,
    accelerator: Accelerator,
    adversary: Adversary | None = None,
) -> Outcome:
    """Train or resume in `folder`, and leave the best checkpoint's weights in `task`."""
    with deadline(settings.long_patience_minutes):  # the processes share their first weights
        trainer = _Trainer(task, adversary, settings, folder, accelerator)
    trainer.resume()
    if trainer.step < settings.steps:
        trainer.train()
    with deadline(settings.patience_minutes):
        accelerator.wait_for_everyone()
    accelerator.free_memory()  # else it would unscale a later stage's gradients twice
    best = read_checkpoint(folder / BEST)
    task.load_state_dict(best["weights"])
    task.eval()
    return Outcome(best["step"], best["scores"])


class _Trainer:
    def __init__(
        self,
        task: Task,
        adversary: Adversary | None,
        settings: TrainSettings,
        folder: Path,
        accelerator: Accelerator,
    ) -> None:
        self.task, self.adversary, self.settings = task, adversary, settings
        self.folder, self.accelerator = folder, accelerator
        self.optimizer = Optimizer(task, settings, accelerator)
        self.discriminator = (
            Optimizer(adversary.network, settings, accelerator) if adversary else None
        )
        self.average = Average(task, settings.average) if settings.average else None
        self.step = 0
        self.best_loss = math.inf
        self._timed_from = 0, time.perf_counter()  # a step, and when it ended

    def resume(self) -> None:
        if not (self.folder / LAST).exists():
            return
        checkpoint = read_checkpoint(self.folder / LAST)
        self.optimizer.restore(checkpoint)
        if self.average:
            self.average.restore(checkpoint.get("average"))
        if self.discriminator:
            self.discriminator.restore(checkpoint["adversary"])
        if self.accelerator.scaler and checkpoint["scaler"]:
            self.accelerator.scaler.load_state_dict(checkpoint["scaler"])
        self.step, self.best_loss = checkpoint["step"], checkpoint["best_loss"]
        if self.accelerator.is_main_process:
            log.info(f"{self.folder.name}: resuming after step {self.step}")

    def train(self) -> None:
        main, settings = self.accelerator.is_main_process, self.settings
        steps = range(self.step + 1, settings.steps + 1)
        batches = self._batches()
        bar = progress(
            steps, self.folder.name, initial=self.step, total=settings.steps, disable=not main
        )
        unread: dict[int, Terms] = {}
        self._timed_from = self.step, time.perf_counter()
        with self._open_board() if main else nullcontext() as board:
            for step in bar:
                self.step = step
                validates = step % settings.validate_every == 0 or step == settings.steps
                with deadline(settings.patience_minutes):
                    unread[step] = self._step(
                        send_to_device(next(batches), self.accelerator.device)
                    )
                    if validates or step % _LOOK_EVERY == 0:
                        bar.set_postfix(loss=float(unread[step]["loss"]), refresh=False)
                        self._look(unread, board)
                    elif step == steps.start:  # the first also sets kernels and workers up
                        self._timed_from = step, self._time_when_done(unread[step])
                if validates:
                    with deadline(settings.long_patience_minutes):
                        if board:
                            self._save(board)
                        self.accelerator.wait_for_everyone()
                    self._timed_from = step, time.perf_counter()

    def _look(self, unread: dict[int, Terms], board: SummaryWriter | None) -> None:
        if not all(each.is_finite() for each in (self.optimizer, self.discriminator) if each):
            raise self._diverged()
        if board:
            for step, terms in unread.items():
                _record(board, "train", terms, step)
            self._record_pace(board, self._time_when_done(unread[self.step]))
        unread.clear()

    def _time_when_done(self, terms: Terms) -> float:
        terms["loss"].item()  # waits for the device
        return time.perf_counter()

    def _record_pace(self, board: SummaryWriter, now: float) -> None:
        settings, (since, start) = self.settings, self._timed_from
        seconds, self._timed_from = (now - start) / (self.step - since), (self.step, now)
        clips = settings.batch_size * settings.accumulation * self.accelerator.num_processes
        values = {
            "learning_rate": learning_rate(self.step, settings),
            "gradient_norm": float(self.optimizer.gradient_norm),
            "clips_a_second": clips / seconds,
        }
        _record(board, "pace", values, self.step)
        parameters = sum(weight.numel() for weight in self.task.parameters())
        pace = Pace(parameters, settings.steps, seconds)
        write_text(self.folder / Pace.FILE, json.dumps(asdict(pace)))

    def _open_board(self) -> SummaryWriter:
        return SummaryWriter(str(self.folder / "tensorboard"), purge_step=self.step + 1)

    def _batches(self) -> Iterator[list[Batch]]:
        batches = _Batches(self.task.dataset, self.settings, self.accelerator.process_index)
        steps = range(self.step + 1, self.settings.steps + 1)
        return iter(
            data.DataLoader(batches, None, sampler=steps, num_workers=self.settings.workers)
        )

    def _step(self, batches: list[Batch]) -> Terms:
        seeds = np.random.SeedSequence(
            [self.settings.seed, self.accelerator.process_index, self.step]
        )
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        if self.adversary:
            self.adversary.network.requires_grad_(False).eval()
        terms = self.optimizer.step(batches, self.step)
        if self.adversary and self.discriminator:
            self.adversary.network.requires_grad_(True)
            terms = self.discriminator.step(self.adversary.take_batches(), self.step) | terms
        if self.average:
            self.average.update(self.step)
        return terms

    def _diverged(self) -> EmoconvError:
        return EmoconvError(
            f"{self.folder}: training diverged by step {self.step}; the checkpoints are "
            "from before that. Try a lower train.learning_rate"
        )

    def _validate(self, board: SummaryWriter) -> Scores:
        self.task.eval()
        with torch.no_grad(), self.accelerator.autocast():
            scores = self.task.validate(self.settings.batch_size)
            samples = self.task.audio_samples()
        if not all(map(math.isfinite, scores.values())):
            raise self._diverged()
        _record(board, "dev", scores, self.step)
        for name, speech in samples.items():
            board.add_audio(name, speech.float().clamp(-1, 1), self.step, SPEECH_RATE)
            mels = log_mel(speech.float().cpu()[None], Mel())[0].T.flip(0)
            board.add_image(name, ((mels - mels.max()) / 10 + 1).clamp(min=0)[None], self.step)
        if scores:
            summary = ", ".join(f"{name} {value:.4f}" for name, value in scores.items())
            log.info(f"{self.folder.name}: step {self.step}, dev {summary}")
        return scores

    def _save(self, board: SummaryWriter) -> None:
        with self.average.in_place_of_the_weights() if self.average else nullcontext():
            scores = self._validate(board)
            checkpoint = {"step": self.step, "scores": scores, "weights": self.task.state_dict()}
            loss = scores.get("loss", math.inf)
            if loss <= self.best_loss or not (self.folder / BEST).exists():
                self.best_loss = min(self.best_loss, loss)
                write_checkpoint(self.folder / BEST, checkpoint)
        scaler = self.accelerator.scaler
        resumable = self.optimizer.checkpoint() | {
            "adversary": self.discriminator.checkpoint() if self.discriminator else None,
            "scaler": scaler.state_dict() if scaler else None,
            "average": self.average.weights if self.average else None,
            "best_loss": self.best_loss,
        }
        write_checkpoint(self.folder / LAST, checkpoint | resumable)


def _record(board: SummaryWriter, group: str, values: Scores | Terms, step: int) -> None:
    for name, value in values.items():
        board.add_scalar(f"{group}/{name}", float(value), step)
