"""The Task contract: given one trial's plugins and data, measure something."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol

from evbench.contracts.backbone import Backbone
from evbench.contracts.dataset import Dataset, Example, Sample
from evbench.contracts.plugin import Plugin
from evbench.contracts.representation import Representation
from evbench.errors import UsageError

OVERALL = "all"


@dataclass(frozen=True)
class Metric:
    name: str
    unit: str
    better: Literal["higher", "lower"]

    def __post_init__(self) -> None:
        if self.better not in ("higher", "lower"):
            raise UsageError(f"{self.name}: better must be higher or lower, not {self.better!r}")


@dataclass(frozen=True)
class Score:
    metric: str
    value: float
    sequence: str = OVERALL


@dataclass(frozen=True)
class Outcome:
    """What a trial measured. Everything in it is stored as JSON."""

    scores: list[Score] = field(default_factory=list)
    curve: list[dict[str, float]] = field(default_factory=list)
    """One entry an epoch: `epoch`, `loss`, and `val_loss` and `val_<metric>` where validated."""
    per_sample: dict[str, list[int | float | None]] = field(default_factory=dict)
    """By metric, its value on each test sample in order; None where the sample was left out."""
    timings: dict[str, list[float]] = field(default_factory=dict)
    """By metric, the raw measurements behind a timed score."""
    details: dict[str, Any] = field(default_factory=dict)
    """Reports know `classes`, `confusion` ([true, predicted, count] rows) and `left_out`."""
    pictures: dict[str, bytes] = field(default_factory=dict)
    """PNG files by caption."""


class Examples(Protocol):
    """One side of a split, decoded on demand. All its events share one sensor size."""

    @property
    def samples(self) -> Sequence[Sample]: ...

    @property
    def left_out(self) -> Mapping[str, int]:
        """Counts of what decoding and cutting dropped, by reason."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int) -> Example: ...


@dataclass(frozen=True)
class Splits:
    train: Examples
    validation: Examples
    test: Examples
    """Empty under `--validation-only`."""
    classes: Sequence[str] = ()
    tested_elsewhere: bool = False
    """Whether `test` is of another dataset, as under `--test-on`."""

    @property
    def held_out(self) -> Examples:
        """What a task that trains nothing should measure: the test split, unless it is withheld."""
        return self.test if len(self.test) else self.validation


@dataclass(frozen=True)
class Trial:
    """What a task is given."""

    data: Splits
    seed: int
    device: str
    workspace: Path
    """A folder of this trial's own, for checkpoints and weights. It outlives an interruption."""
    progress: Callable[[int, int], None] = lambda done, total: None
    trained: Path | None = None
    """The weights of a trial that trained just as this one would, which `TrainingTask` loads."""
    fits: Iterator[int] = field(default_factory=itertools.count, compare=False, repr=False)
    """Numbers the networks that the trial trains, so that each has files of its own."""


@dataclass(frozen=True, kw_only=True)
class Task(Plugin):
    """Declare `metrics`, headline first, and implement `run`."""

    kind: ClassVar[str] = "task"
    metrics: ClassVar[tuple[Metric, ...]]
    needs: ClassVar[frozenset[str]] = frozenset()
    """The targets that a dataset must provide."""
    uses_backbone: ClassVar[bool] = False
    trains: ClassVar[bool] = False
    """Whether it needs training samples."""
    seeded: ClassVar[bool] = False
    """Whether it repeats for each seed."""
    timed: ClassVar[bool] = False
    """A timed trial runs alone, and its result belongs to the hardware."""
    has_floor: ClassVar[bool] = False
    tunable: ClassVar[frozenset[str]] = frozenset()
    """Parameters whose grid is settled by `val_<headline metric>` instead of giving more tables."""

    def __post_init__(self) -> None:
        super().__post_init__()
        metrics = getattr(self, "metrics", None)
        if not isinstance(metrics, tuple | list) or not all(isinstance(m, Metric) for m in metrics):
            raise UsageError("metrics must be a tuple; for one, write (Metric(...),) with a comma")
        if not isinstance(self.needs, Set):
            raise UsageError('needs must be a set, such as frozenset({"label"})')

    def run(
        self, trial: Trial, representation: Representation, backbone: Backbone | None
    ) -> Outcome:
        raise NotImplementedError

    def floor(self, trial: Trial) -> Outcome:
        """The score of a predictor that ignores the events."""
        raise NotImplementedError

    def validation_share(self) -> float:
        """How much of the training data to hold out where the split has no validation part."""
        return 0.1

    def check_dataset(self, dataset: Dataset, name: str) -> None:
        """Raise `evbench.Error` if this task cannot run on the dataset."""
        if missing := self.needs - dataset.provides:
            raise UsageError(f"{name} has no {' or '.join(sorted(missing))} targets")

    def check_backbone(self, backbone: Backbone) -> None:
        backbone.check(dense=False)


@dataclass(frozen=True, kw_only=True)
class PretrainingTask(Task):
    """A task for `evbench pretrain`: it makes a representation's weights instead of a table row."""

    def check_output(self, weights: Path) -> None:
        """Refuse, before training, a path to which the weights could not or should not go."""
        if weights.suffix != ".safetensors" or weights.is_dir():
            raise UsageError(f"{weights}: name a file that ends in .safetensors")

    def pretrain(self, trial: Trial, weights: Path, command: str) -> Outcome:
        """Train, and write `weights` with the `command` that made them."""
        raise NotImplementedError
