"""robustness: a model trained on clean events, scored under rising sensor noise."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Annotated, ClassVar

import numpy as np

from evbench import (
    Backbone,
    Dataset,
    Example,
    Examples,
    Metric,
    Outcome,
    Range,
    Representation,
    Score,
    Trial,
    UsageError,
)
from evbench.data import ChangedExamples
from evbench.training import Measures, TrainingTask
from evbench_plugins.simulator.noise import Noise
from evbench_plugins.tasks.classification import Classification
from evbench_plugins.tasks.flow import Flow

# A kind of noise and its level.
Condition = tuple[str, float]


class NoisyExamples(ChangedExamples):
    """Examples under one kind of noise, which depends on the sample alone.

    Every representation and every seed therefore meets the same noisy events.
    """

    def __init__(self, clean: Examples, kind: str, level: float) -> None:
        super().__init__(clean)
        self._kind, self._noise = kind, Noise(**{kind: level})

    def __getitem__(self, index: int) -> Example:
        name = f"{self._kind} {self.samples[index].id}".encode(errors="surrogatepass")
        rng = np.random.default_rng(int.from_bytes(hashlib.sha256(name).digest()))
        example = self.original[index]
        return replace(example, events=self._noise.apply(example.events, rng))


@dataclass(frozen=True, kw_only=True)
class _UnderNoise(TrainingTask):
    background: tuple[Annotated[float, Range(0, 100)], ...] = (0.02, 0.1, 0.5, 2.0)
    holes: tuple[Annotated[float, Range(0, 1)], ...] = (0.2, 0.4, 0.6, 0.8)
    jitter_us: tuple[Annotated[float, Range(0, 1e9)], ...] = (1e3, 3e3, 1e4, 3e4)
    count_spread: tuple[Annotated[float, Range(0, 3)], ...] = (0.25, 0.5, 1.0, 1.5)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self._conditions:
            raise UsageError("give at least one level of noise above 0")

    @property
    def _conditions(self) -> list[Condition]:
        kinds = (field.name for field in fields(Noise))
        return [(kind, level) for kind in kinds for level in sorted({*getattr(self, kind)} - {0})]

    def run(
        self, trial: Trial, representation: Representation, backbone: Backbone | None
    ) -> Outcome:
        learner, data = self.train(trial, representation, backbone), trial.data
        sides = data.validation, data.test
        measured: dict[Condition, list[Measures]] = {}
        for condition in self._conditions:
            trial.progress(len(measured), len(self._conditions))
            measured[condition] = [
                learner.evaluate(NoisyExamples(side, *condition)) for side in sides
            ]
        # Each sample's mean over the conditions, which gives the overall score.
        means = [
            {name: np.mean([each[name] for each in side], axis=0) for name in side[0]}
            for side in zip(*measured.values(), strict=True)
        ]
        outcome = self._by_level(
            self.outcome(data, *means),
            self.outcome(data, *map(learner.evaluate, sides)),
            {condition: self.outcome(data, *both) for condition, both in measured.items()},
        )
        outcome.curve.extend(learner.curve)
        outcome.details["precision"] = learner.precision
        return outcome

    def floor(self, trial: Trial) -> Outcome:
        # It ignores the events, so no noise changes it.
        clean = super().floor(trial)
        return self._by_level(clean, clean, dict.fromkeys(self._conditions, clean))

    @staticmethod
    def _by_level(overall: Outcome, clean: Outcome, noisy: Mapping[Condition, Outcome]) -> Outcome:
        """The overall scores, then a curve for each kind that starts from the clean score."""
        scores = _whole(overall)
        for (kind, level), outcome in ({(k, 0.0): clean for k, _ in noisy} | dict(noisy)).items():
            sequence = f"{kind}={np.format_float_positional(level, trim='-')}"
            scores += [replace(score, sequence=sequence) for score in _whole(outcome)]
        return replace(overall, scores=scores)


def _whole(outcome: Outcome) -> list[Score]:
    """Without the scores of the dataset's own sequences."""
    return [score for score in outcome.scores if score == Score(score.metric, score.value)]


@dataclass(frozen=True, kw_only=True)
class Robustness(_UnderNoise, Classification):
    """Accuracy under rising sensor noise, after training on clean events as classification does.

    Each kind takes levels joined by +, and 0 turns it off. `background` is false events for each
    pixel over the window, `holes` the chance that an event is lost, `jitter_us` the deviation of
    each timestamp, and `count_spread` the deviation of the log of each pixel's gain. The overall
    score is the mean over all levels above 0.
    """

    # Repeated, because the noise levels come with the base's defaults.
    lr: Annotated[float, Range(0)] = Classification.lr

    def check_dataset(self, dataset: Dataset, name: str) -> None:
        if "flow" in dataset.provides and not self.needs <= dataset.provides:
            raise UsageError(f"{name} has no labels; use the task flow-robustness")
        super().check_dataset(dataset, name)


@dataclass(frozen=True, kw_only=True)
class FlowRobustness(_UnderNoise, Flow):
    """Dense flow error under rising sensor noise. Its levels are those of robustness.

    It has no sparse figures, because noise changes which pixels have events.
    """

    metrics: ClassVar[tuple[Metric, ...]] = tuple(
        metric for metric in Flow.metrics if metric.name.endswith("_dense")
    )
    # Repeated, because the noise levels come with the base's defaults.
    batch_size: Annotated[int, Range(1, 65536)] = Flow.batch_size
    lr: Annotated[float, Range(0)] = Flow.lr
