"""The training loop: one model, fitted and then evaluated."""

import copy
import json
import logging
import math
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from evbench.contracts.backbone import Backbone, Shape
from evbench.contracts.representation import Representation
from evbench.contracts.task import Examples, Trial
from evbench.errors import DataError, TrainingError, UsageError
from evbench.files import write_atomically
from evbench.training.acceleration import has_fast_bfloat16, repeatable, reusing_memory
from evbench.training.checkpoint import Checkpoint
from evbench.training.feed import Encoder, Feed
from evbench.training.model import Model
from evbench.training.step import Step
from evbench.training.task import WEIGHTS, Measures, TrainingTask

_SCALING_SAMPLES = 512

log = logging.getLogger(__name__)


class Learner:
    def __init__(
        self,
        task: TrainingTask,
        trial: Trial,
        representation: Representation,
        backbone: Backbone | None,
    ) -> None:
        if not len(trial.data.train):
            raise DataError("there are no training samples")
        if task.patience and not len(trial.data.validation):
            raise UsageError("patience needs validation samples; raise validation=")
        self.task, self.trial = task, trial
        self.curve: list[dict[str, float]] = []
        self.validation: Measures = {}
        """The fitted model's measures on the validation data, if fitting came by them."""
        self.precision = task.precision
        if task.precision == "auto":
            self.precision = "bfloat16" if has_fast_bfloat16(trial.device) else "float32"
        self._graphable = task.graphable and (backbone is None or backbone.graphable)
        self._encode = Encoder(representation, trial.device)
        first, zoom = trial.data.train[0].events, task.zoomed_side()
        size = (zoom, zoom) if zoom else (first.height, first.width)
        shape = Shape(len(representation.output_channels), *size)
        with repeatable(trial.seed, trial.device):
            network = task.network(backbone, shape, trial.data)
            self.model = Model(network, shape, representation, zoom).to(trial.device)

    def fit(self) -> None:
        """Train, from the last checkpoint if there is one, and leave the weights beside it."""
        trial, number = self.trial, next(self.trial.fits)
        checkpoint = Checkpoint(_numbered(trial.workspace / "checkpoint.pt", number))
        if trial.trained and (weights := _numbered(trial.trained, number)).exists():
            self._load(weights)
        else:
            self._train(checkpoint)
            self._save(_numbered(trial.workspace / WEIGHTS, number))
        checkpoint.discard()

    def _train(self, checkpoint: Checkpoint) -> None:
        task, trial, model = self.task, self.trial, self.model
        train, validation = self._feed(trial.data.train), self._feed(trial.data.validation)
        with reusing_memory():
            validation.keep_if_small()
            if not task.augments:
                train.keep_if_small()
            if task.standardises:
                model.fit_scaling(batch.inputs for batch in train.in_order(_SCALING_SAMPLES))
            step = Step(
                model,
                task,
                steps=task.epochs * train.steps_per_epoch,
                bfloat16=self.precision == "bfloat16",
                graphable=self._graphable,
            )
            best = self._resume(checkpoint, step)
            while len(self.curve) < task.epochs and not self._out_of_patience():
                loss = self._train_epoch(train, step)
                self._note_epoch(loss, measures := self._measure(validation))
                if not task.patience:
                    self.validation = measures
                elif not self._epochs_since_best():
                    best, self.validation = copy.deepcopy(model.state_dict()), measures
                checkpoint.save_if_due(
                    {
                        "model": model.state_dict(),
                        "optimizer": step.optimizer.state_dict(),
                        "curve": self.curve,
                        "best": best,
                    }
                )
        if best:
            model.load_state_dict(best)

    def evaluate(self, examples: Examples) -> Measures:
        """The task's measures and `loss` on each example, in float32. Empty if there are none."""
        with reusing_memory():
            return self._measure(self._feed(examples))

    @torch.no_grad()
    def predict(self, examples: Examples, index: int) -> Tensor:
        outputs: Tensor = self.model.eval()(*self._feed(examples).plain(np.array([index])).inputs)
        return outputs[0].cpu()

    def _feed(self, examples: Examples) -> Feed:
        return Feed(examples, self.task, self._encode)

    def _save(self, path: Path) -> None:
        weights = {k: tensor.contiguous().clone() for k, tensor in self.model.state_dict().items()}
        write_atomically(path, safetensors.torch.save(weights, {"curve": json.dumps(self.curve)}))

    def _load(self, path: Path) -> None:
        log.info("using the weights that the same training gave earlier")
        with safetensors.safe_open(path, "pt") as file:
            self.curve = json.loads(file.metadata()["curve"])
        self.model.load_state_dict(safetensors.torch.load_file(path))

    def _resume(self, checkpoint: Checkpoint, step: Step) -> dict[str, Any] | None:
        if not (state := checkpoint.load()):
            return None
        self.model.load_state_dict(state["model"])
        step.optimizer.load_state_dict(state["optimizer"])
        self.curve = state["curve"]
        log.info("continuing after epoch %d", len(self.curve))
        best: dict[str, Any] | None = state["best"]
        return best

    def _train_epoch(self, feed: Feed, step: Step) -> float:
        epoch, steps, seed = len(self.curve), feed.steps_per_epoch, self.trial.seed
        total = torch.zeros((), device=self.trial.device)
        self.model.train()
        # Seeded anew each epoch, so that a resumed run draws what an unbroken one would.
        with repeatable(
            int(np.random.default_rng([seed, epoch]).integers(2**62)), self.trial.device
        ):
            for count, batch in enumerate(feed.shuffled(seed, epoch), epoch * steps):
                total += step(batch, self.task.learning_rate(count, steps))
                self.trial.progress(count + 1, self.task.epochs * steps)
        if not math.isfinite(loss := float(total) / steps):
            raise TrainingError(f"training diverged: the loss in epoch {epoch + 1} is {loss}")
        return loss

    def _note_epoch(self, loss: float, validation: Measures) -> None:
        entry = {"epoch": len(self.curve) + 1.0, "loss": loss}
        for name in ("loss", *(metric.name for metric in self.task.metrics)):
            if name in validation and not np.isnan(validation[name]).all():
                entry[f"val_{name}"] = float(np.nanmean(validation[name]))
        self.curve.append({name: float(f"{value:.6g}") for name, value in entry.items()})
        log.debug("%s", self.curve[-1])

    def _epochs_since_best(self) -> int:
        return len(self.curve) - 1 - int(np.argmin([entry["val_loss"] for entry in self.curve]))

    def _out_of_patience(self) -> bool:
        patience = self.task.patience
        return bool(patience and self.curve and self._epochs_since_best() >= patience)

    @torch.no_grad()
    def _measure(self, feed: Feed) -> Measures:
        self.model.eval()
        parts: dict[str, list[float]] = defaultdict(list)
        for inputs, targets in feed.in_order():
            outputs = self.model(*inputs)
            # A NaN would otherwise pass for a sample that is left out, or for class 0.
            if not outputs.isfinite().all():
                raise TrainingError("training diverged: the network gives NaN or infinite outputs")
            loss = self.task.loss(outputs, targets)
            for name, values in {"loss": loss, **self.task.measure(outputs, targets)}.items():
                parts[name] += values.tolist()
        return {name: np.array(values, np.float64) for name, values in parts.items()}


def _numbered(path: Path, number: int) -> Path:
    return path.with_stem(f"{path.stem}-{number}") if number else path
