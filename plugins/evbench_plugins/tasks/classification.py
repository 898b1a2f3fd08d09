"""classification: top-1 accuracy."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from evbench import (
    Backbone,
    DataError,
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
from evbench.training import Measures, TrainingTask

if TYPE_CHECKING:
    from torch import Tensor, nn

    from evbench.training import Learner


@dataclass(frozen=True, kw_only=True)
class Classification(TrainingTask):
    """Top-1 accuracy of a network trained with cross-entropy. The floor is the majority class.

    `zoom` resizes the rectangle that holds each sample's events to a square of that side.
    """

    metrics: ClassVar[tuple[Metric, ...]] = (Metric("accuracy", "", "higher"),)
    needs: ClassVar[frozenset[str]] = frozenset({"label"})
    has_floor: ClassVar[bool] = True
    graphable: ClassVar[bool] = True
    tunable: ClassVar[frozenset[str]] = TrainingTask.tunable | {"label_smoothing", "zoom"}

    lr: Annotated[float, Range(0)] = 3e-3
    label_smoothing: Annotated[float, Range(0, 0.9)] = 0.1
    zoom: Annotated[int, Range(16, 2048)] | None = None

    def zoomed_side(self) -> int | None:
        return self.zoom

    def network(self, backbone: Backbone | None, shape: Shape, data: Splits) -> nn.Module:
        assert backbone
        if len(data.classes) < 2:
            raise DataError("classification needs at least two classes")
        return backbone.classifier(shape, len(data.classes))

    def targets(self, example: Example, sample: Sample) -> Sequence[NDArray[Any]]:
        return [np.array(sample.label, np.int64)]

    def loss(self, outputs: Tensor, targets: Sequence[Tensor]) -> Tensor:
        from torch.nn.functional import cross_entropy

        smoothing = self.label_smoothing
        return cross_entropy(outputs, targets[0], reduction="none", label_smoothing=smoothing)

    def measure(self, outputs: Tensor, targets: Sequence[Tensor]) -> Mapping[str, Tensor]:
        predicted = outputs.argmax(1)
        return {"accuracy": predicted == targets[0], "predicted": predicted}

    def illustrate(
        self, learner: Learner, data: Splits, measures: Measures, outcome: Outcome
    ) -> None:
        pairs = Counter(zip(_labels(data.held_out), map(int, measures["predicted"]), strict=True))
        outcome.details["classes"] = list(data.classes)
        outcome.details["confusion"] = [[*pair, count] for pair, count in sorted(pairs.items())]

    def floor(self, trial: Trial) -> Outcome:
        data = trial.data
        majority = np.bincount(_labels(data.train), minlength=1).argmax()
        validation, test = (
            {"accuracy": (np.array(_labels(side)) == majority).astype(float)} if len(side) else {}
            for side in (data.validation, data.test)
        )
        return self.outcome(data, validation, test)


def _labels(examples: Examples) -> list[int]:
    return [int(sample.label or 0) for sample in examples.samples]
