"""flow: supervised optical flow, scored by end-point error."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from evbench import (
    Backbone,
    Example,
    Examples,
    Metric,
    Outcome,
    Range,
    Sample,
    Shape,
    Splits,
    Trial,
)
from evbench.pictures import flow_picture
from evbench.training import Measures, TrainingTask

if TYPE_CHECKING:
    from torch import Tensor, nn

    from evbench.training import Learner

CHARBONNIER_EPSILON = 1e-3
OUTLIER_PIXELS, OUTLIER_SHARE = 3.0, 0.05


@dataclass(frozen=True, kw_only=True)
class Flow(TrainingTask):
    """Optical flow, trained with the Charbonnier loss. The floor is zero flow.

    `aee` and `outliers` count pixels with ground truth and an event; the `_dense` figures count all
    with ground truth. An outlier errs by over 3 pixels and over 5% of the true flow.
    """

    metrics: ClassVar[tuple[Metric, ...]] = (
        Metric("aee", "px", "lower"),
        Metric("outliers", "%", "lower"),
        Metric("aee_dense", "px", "lower"),
        Metric("outliers_dense", "%", "lower"),
    )
    needs: ClassVar[frozenset[str]] = frozenset({"flow"})
    has_floor: ClassVar[bool] = True
    graphable: ClassVar[bool] = True

    batch_size: Annotated[int, Range(1, 65536)] = 8
    lr: Annotated[float, Range(0)] = 2e-3

    def check_backbone(self, backbone: Backbone) -> None:
        backbone.check(dense=True)

    def network(self, backbone: Backbone | None, shape: Shape, data: Splits) -> nn.Module:
        assert backbone
        return backbone.dense(shape, 2)

    def targets(self, example: Example, sample: Sample) -> Sequence[NDArray[Any]]:
        """The flow with zeros where it is unknown, where it is known, and where events fell."""
        flow, events = example.targets["flow"], example.events
        known = np.isfinite(flow).all(0)
        active = np.zeros_like(known)
        active[events.y, events.x] = True
        return [np.where(known, flow, np.float32(0)), known, active]

    def loss(self, outputs: Tensor, targets: Sequence[Tensor]) -> Tensor:
        flow, known, _ = targets
        penalty = ((outputs - flow).square().sum(1) + CHARBONNIER_EPSILON**2).sqrt()
        return (penalty * known).sum((1, 2)) / known.sum((1, 2)).clamp_min(1)

    def measure(self, outputs: Tensor, targets: Sequence[Tensor]) -> Mapping[str, Tensor]:
        flow, known, active = targets
        error = (outputs - flow).double().square().sum(1).sqrt()
        outlier = (error > OUTLIER_PIXELS) & (error > OUTLIER_SHARE * flow.square().sum(1).sqrt())
        # An empty mask gives 0/0, the NaN that leaves the sample out.
        return {
            name + suffix: (values * mask).sum((1, 2)) / mask.sum((1, 2))
            for suffix, mask in (("", known & active), ("_dense", known))
            for name, values in (("aee", error), ("outliers", 100 * outlier.double()))
        }

    def illustrate(
        self, learner: Learner, data: Splits, measures: Measures, outcome: Outcome
    ) -> None:
        index = len(data.held_out) // 2
        truth, predicted = (
            data.held_out[index].targets["flow"],
            learner.predict(data.held_out, index),
        )
        outcome.pictures["flow"] = flow_picture({"true": truth, "predicted": predicted.numpy()})

    def floor(self, trial: Trial) -> Outcome:
        data = trial.data
        return self.outcome(
            data, self._standing_still(data.validation), self._standing_still(data.test)
        )

    def _standing_still(self, examples: Examples) -> Measures:
        import torch

        rows = []
        for index, sample in enumerate(examples.samples):
            targets = [
                torch.from_numpy(part)[None] for part in self.targets(examples[index], sample)
            ]
            measures = self.measure(torch.zeros_like(targets[0]), targets)
            rows.append({name: float(value) for name, value in measures.items()})
        return {name: np.array([row[name] for row in rows]) for name in rows[0]} if rows else {}
