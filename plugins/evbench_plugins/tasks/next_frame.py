"""next-frame: RepGen's self-supervised training."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from evbench import (
    Backbone,
    Dataset,
    Events,
    Example,
    Examples,
    Metric,
    Outcome,
    PretrainingTask,
    Range,
    Sample,
    Shape,
    Splits,
    Trial,
)
from evbench.data import augmentation
from evbench.training import TrainingTask
from evbench_plugins.networks.repgen_description import Description, InputScaling, Variant
from evbench_plugins.representations.evrep import EvRep

if TYPE_CHECKING:
    from torch import Tensor, nn


@dataclass(frozen=True, kw_only=True)
class NextFrame(TrainingTask, PretrainingTask):
    """Train RepGen to predict each frame from the one before and the events between them.

    `width` is RepGen's width and `variant` the EvRep it reads. The paper's augmentations are
    `turns` (quarter turns), `span` (up to this many frame intervals in one pair) and `reverse`
    (time). Training sees random squares of `crop` pixels, and validation whole frames.
    """

    metrics: ClassVar[tuple[Metric, ...]] = (Metric("mae", "of full scale", "lower"),)
    needs: ClassVar[frozenset[str]] = frozenset({"frames"})
    uses_backbone: ClassVar[bool] = False
    graphable: ClassVar[bool] = True
    standardises: ClassVar[bool] = False

    batch_size: Annotated[int, Range(1, 65536)] = 8
    lr: Annotated[float, Range(0)] = 2e-3
    crop: Annotated[int, Range(8)] | None = 72
    width: Annotated[int, Range(1, 96)] = 12
    variant: Variant = "gaps"
    turns: bool = True
    span: Annotated[int, Range(1, 16)] = 3
    reverse: bool = True

    def check_dataset(self, dataset: Dataset, name: str) -> None:
        # Frames move with their events, so no geometric change can falsify them.
        PretrainingTask.check_dataset(self, dataset, name)

    def network(self, backbone: Backbone | None, shape: Shape, data: Splits) -> nn.Module:
        from evbench_plugins.networks.repgen import FramePredictor

        return FramePredictor(Description(self.width, self.variant, _input_scaling(self.variant)))

    def targets(self, example: Example, sample: Sample) -> Sequence[NDArray[Any]]:
        return [example.targets["frames"].astype(np.float32) / 255]

    def loss(self, outputs: Tensor, targets: Sequence[Tensor]) -> Tensor:
        from evbench_plugins.networks.repgen import next_frame

        (log_change, k), (before, after) = outputs.unbind(1), targets[0].unbind(1)
        return (next_frame(before, log_change, k) - after).abs().mean((1, 2))

    def measure(self, outputs: Tensor, targets: Sequence[Tensor]) -> Mapping[str, Tensor]:
        return {"mae": self.loss(outputs, targets)}

    @property
    def endless_variety(self) -> bool:
        return True

    def augmented(self, examples: Examples, index: int, rng: np.random.Generator) -> Example:
        example = self.jittered(_spanning(examples, index, int(rng.integers(self.span)) + 1), rng)
        if self.reverse and rng.random() < 0.5:
            example = _reversed(example)
        if self.turns:
            # A batch needs one shape, so only squares take odd quarter turns.
            square = example.events.width == example.events.height
            example = augmentation.turned(
                example, int(rng.choice([0, 1, 2, 3] if square else [0, 2]))
            )
        return example

    def pretrain(self, trial: Trial, weights: Path, command: str) -> Outcome:
        from evbench_plugins.networks.repgen import FramePredictor
        from evbench_plugins.networks.repgen_weights import save

        learner = self.train(trial, EvRep(variant=self.variant), None)
        assert isinstance(learner.model.network, FramePredictor)
        save(learner.model.network.repgen, command, weights)
        outcome = self.outcome(trial.data, learner.evaluate(trial.data.validation), {})
        outcome.curve.extend(learner.curve)
        return outcome


def _input_scaling(variant: Variant) -> InputScaling:
    """RepGen's first layer has no bias and is normalised over the sample, so it cannot tell a few
    events from many. A constant added to the count gives it a fixed level to measure against.
    """
    by_channel = {"integral": (1.0, 0.0), "count": (0.5, 4.0), "temporal": (50.0, 0.0)}
    gain, offset = zip(
        *map(by_channel.__getitem__, EvRep(variant=variant).output_channels), strict=True
    )
    return InputScaling(gain, offset, limit=16.0)


def _spanning(examples: Examples, index: int, intervals: int) -> Example:
    """Skip frames: join a pair with those after it, as far as they continue it."""
    pairs, samples = [examples[index]], examples.samples
    for later in range(index + 1, min(index + intervals, len(examples))):
        if samples[later].sequence != samples[index].sequence:
            break
        if (pair := examples[later]).events.start != pairs[-1].events.end:
            break
        pairs.append(pair)
    frames = np.stack([pairs[0].targets["frames"][0], pairs[-1].targets["frames"][1]])
    return Example(Events.concatenate([pair.events for pair in pairs]), {"frames": frames})


def _reversed(example: Example) -> Example:
    events = example.events
    x, y, t, p = (column[::-1] for column in events.columns)
    size, bounds = (events.width, events.height), (events.start, events.end)
    backwards = Events(x, y, events.end - (t - events.start), -p, *size, *bounds)
    return Example(backwards, {"frames": example.targets["frames"][::-1]})
