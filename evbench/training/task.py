"""The base of tasks that train a network on a representation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from evbench.contracts.backbone import Backbone, Shape
from evbench.contracts.dataset import Dataset, Example, Sample
from evbench.contracts.parameters import Range
from evbench.contracts.representation import Representation
from evbench.contracts.task import OVERALL, Examples, Outcome, Score, Splits, Task, Trial
from evbench.data import augmentation
from evbench.errors import DataError, UsageError
from evbench.training.recipe import Recipe

if TYPE_CHECKING:
    from torch import Tensor, nn

    from evbench.training.learner import Learner

# By name, one value for each sample. NaN leaves a sample out.
Measures = Mapping[str, NDArray[np.float64]]
WEIGHTS = "weights.safetensors"


@dataclass(frozen=True, kw_only=True)
class TrainingTask(Recipe, Task):
    """Implement `network`, `targets`, `loss` and `measure`; the loop and the scoring are shared."""

    uses_backbone: ClassVar[bool] = True
    trains: ClassVar[bool] = True
    seeded: ClassVar[bool] = True
    tunable: ClassVar[frozenset[str]] = frozenset(
        {field.name for field in fields(Recipe)} | {"hflip", "vflip", "shift", "crop"}
    )
    graphable: ClassVar[bool] = False
    """Whether `loss` never waits for the GPU, so that a CUDA graph may replay it."""
    standardises: ClassVar[bool] = True
    """Whether each input channel is scaled by its mean and deviation over the training data."""

    validation: Annotated[float, Range(0, 0.9)] = 0.1
    hflip: bool = False
    vflip: bool = False
    shift: Annotated[int, Range(0, 8192)] = 0
    crop: Annotated[int, Range(8)] | None = None

    def network(self, backbone: Backbone | None, shape: Shape, data: Splits) -> nn.Module:
        raise NotImplementedError

    def targets(self, example: Example, sample: Sample) -> Sequence[NDArray[Any]]:
        """What `loss` and `measure` need to know of one sample. They get it stacked."""
        raise NotImplementedError

    def loss(self, outputs: Tensor, targets: Sequence[Tensor]) -> Tensor:
        """The loss of each sample, as (N,)."""
        raise NotImplementedError

    def measure(self, outputs: Tensor, targets: Sequence[Tensor]) -> Mapping[str, Tensor]:
        """Each metric's value on each sample, as (N,). NaN leaves the sample out."""
        raise NotImplementedError

    def illustrate(
        self, learner: Learner, data: Splits, measures: Measures, outcome: Outcome
    ) -> None:
        """Add details or pictures to `outcome`, given the measures of `data.held_out`."""

    def zoomed_side(self) -> int | None:
        """The square that each sample's events are resized to fill. Targets are not resized."""
        return None

    def validation_share(self) -> float:
        return self.validation

    def check_dataset(self, dataset: Dataset, name: str) -> None:
        super().check_dataset(dataset, name)
        for option, change in (("hflip",) * 2, ("vflip",) * 2, ("shift",) * 2, ("crop", "shift")):
            if getattr(self, option) and change not in dataset.augmentations:
                allowed = ", ".join(sorted(dataset.augmentations)) or "none"
                raise UsageError(
                    f"{option} would falsify the targets of {name}; it allows {allowed}"
                )

    @property
    def endless_variety(self) -> bool:
        """Whether augmented samples hardly ever repeat, so that caching them is useless."""
        return bool(self.shift or self.crop)

    @property
    def augments(self) -> bool:
        return self.hflip or self.vflip or self.endless_variety

    def augmented(self, examples: Examples, index: int, rng: np.random.Generator) -> Example:
        """One training example, as this epoch sees it."""
        return self.jittered(examples[index], rng)

    def jittered(self, example: Example, rng: np.random.Generator) -> Example:
        if self.hflip and rng.random() < 0.5:
            example = augmentation.mirrored(example)
        if self.vflip and rng.random() < 0.5:
            example = augmentation.upended(example)
        if self.shift:
            left, top = map(int, rng.integers(-self.shift, self.shift, 2, endpoint=True))
            events = example.events
            example = augmentation.cropped(example, left, top, events.width, events.height)
        return augmentation.randomly_cropped(example, self.crop, rng) if self.crop else example

    def train(
        self, trial: Trial, representation: Representation, backbone: Backbone | None
    ) -> Learner:
        from evbench.training.learner import Learner

        learner = Learner(self, trial, representation, backbone)
        learner.fit()
        return learner

    def run(
        self, trial: Trial, representation: Representation, backbone: Backbone | None
    ) -> Outcome:
        learner, data = self.train(trial, representation, backbone), trial.data
        # A `train` of the task's own may have changed the network since it was validated.
        known = learner.validation if type(self).train is TrainingTask.train else {}
        validation = known or learner.evaluate(data.validation)
        test = learner.evaluate(data.test)
        outcome = self.outcome(data, validation, test)
        outcome.curve.extend(learner.curve)
        outcome.details["precision"] = learner.precision
        self.illustrate(learner, data, test or validation, outcome)
        return outcome

    def outcome(self, data: Splits, validation: Measures, test: Measures) -> Outcome:
        """Average the measures over samples, overall and for each test sequence."""
        outcome = Outcome()
        sequences = defaultdict(list)
        for index, sample in enumerate(data.test.samples):
            # A sequence that happens to be called `all` must not pass for the overall score.
            own_name = f"{OVERALL} (sequence)" if sample.sequence == OVERALL else sample.sequence
            sequences[own_name].append(index)
        sequences.pop("", None)
        left_out = {}
        for name in (metric.name for metric in self.metrics):
            if name in test:
                values = test[name]
                outcome.per_sample[name] = [
                    None if np.isnan(v) else float(f"{v:.5g}") for v in values
                ]
                outcome.scores.extend(_mean(name, values, OVERALL))
                for sequence, rows in sorted(sequences.items()):
                    outcome.scores.extend(_mean(name, values[rows], sequence))
                if unscored := int(np.isnan(values).sum()):
                    left_out[f"test samples with no valid target for {name}"] = unscored
            if name in validation:
                outcome.scores.extend(_mean(f"val_{name}", validation[name], OVERALL))
        if test and all(np.isnan(test[name]).all() for name in outcome.per_sample):
            raise DataError("no test sample has a valid target, so there is nothing to score")
        outcome.details["left_out"] = left_out
        return outcome


def _mean(metric: str, values: NDArray[np.float64], sequence: str) -> list[Score]:
    scored = values[~np.isnan(values)]
    return [Score(metric, float(scored.mean()), sequence)] if len(scored) else []
