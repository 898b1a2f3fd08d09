"""The stored form of one trial. A change to it needs a new FORMAT and a migration."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from evbench.contracts.task import Metric, Outcome
from evbench.errors import UsageError
from evbench.files import digest

FORMAT = 1
FLOOR = "floor"
# The caption under which the harness stores a picture of the representation itself.
GALLERY = "representation"


@dataclass(frozen=True)
class PluginInfo:
    name: str
    label: str
    """The spec as the user gave it."""
    parameters: dict[str, Any] = field(default_factory=dict)
    """All of them, with defaults filled in."""
    code: str = ""
    """A hash of its source."""
    weights: str | None = None

    @property
    def identity(self) -> tuple[Any, ...]:
        return self.name, self.parameters, self.weights


@dataclass(frozen=True)
class DataInfo:
    split: str
    """The split's name, for people."""
    fingerprint: str
    """A hash of the files and of the rule that splits them; the same for every seed."""
    sizes: dict[str, int]
    """Listed samples in train, validation and test."""
    simulated: bool = False
    subset: bool = False
    left_out: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Environment:
    hardware: str
    device: str
    threads: int
    versions: dict[str, str]


@dataclass(frozen=True)
class Published:
    """A figure from a paper. It never enters a mean or a test."""

    source: str
    method: str
    metric: str
    value: float
    sequence: str = "all"
    representation: str | None = None
    """The label of the measured row that it stands beside; None if evbench does not run it."""


@dataclass(frozen=True)
class SuiteInfo:
    name: str
    title: str = ""
    departures: list[str] = field(default_factory=list)
    """How options changed the suite's own protocol."""
    published: list[Published] = field(default_factory=list)
    """The figures that belong in this record's table."""


@dataclass(frozen=True, kw_only=True)
class Record:
    format: int = FORMAT
    status: Literal["pending", "done", "failed"] = "pending"
    task: PluginInfo
    """Its label spells the whole grid of `candidates`; its parameters are this trial's."""
    candidates: dict[str, list[Any]] = field(default_factory=dict)
    """The grid of training parameters among which validation chooses."""
    dataset: PluginInfo
    test_on: PluginInfo | None = None
    representation: PluginInfo
    backbone: PluginInfo | None = None
    seed: int
    validation_only: bool = False
    timed: bool = False
    data: DataInfo
    metrics: list[Metric]
    environment: Environment
    suite: SuiteInfo | None = None
    outcome: Outcome = field(default_factory=Outcome)
    error: str = ""
    traceback: str = ""
    seconds: float = 0.0
    stamp: str = ""
    """When a run last produced or confirmed it, in ISO 8601."""

    def __post_init__(self) -> None:
        declared = {metric.name for metric in self.metrics}
        if not declared:
            raise UsageError("the task declares no metrics")
        for score in self.outcome.scores:
            if not {score.metric, score.metric.removeprefix("val_")} & declared:
                raise UsageError(f"{score.metric} is scored, but is not among the task's metrics")
        if self.candidates.keys() - self.task.parameters.keys():
            raise UsageError("the grid names a parameter that the task does not have")

    @property
    def is_floor(self) -> bool:
        return self.representation.name == FLOOR

    @property
    def settings(self) -> dict[str, Any]:
        """This trial's point in the grid of `candidates`."""
        return {name: self.task.parameters[name] for name in self.candidates}

    def _conditions(self, task_parameters: dict[str, Any]) -> tuple[Any, ...]:
        others = [info and info.identity for info in (self.dataset, self.test_on, self.backbone)]
        return self.task.name, task_parameters, others, self.validation_only

    @cached_property
    def protocol_id(self) -> str:
        """Equal where all was asked for alike, the representation and seed apart."""
        return digest(self._conditions(self.task.parameters | self.candidates))

    @property
    def _machine(self) -> tuple[str, str] | None:
        return (self.environment.hardware, self.environment.device) if self.timed else None

    @cached_property
    def table_id(self) -> str:
        """Equal for records that may share a table: one protocol, data and, if timed, machine."""
        return digest(self.protocol_id, self.data.fingerprint, self._machine)

    @cached_property
    def row_id(self) -> str:
        """Equal for one table's records of one representation, whatever its code was."""
        return digest(self.table_id, self.representation.identity)

    @cached_property
    def trial_id(self) -> str:
        """Equal for runs of one trial, whatever its code was."""
        return digest(self.row_id, self.settings, self.seed)

    @cached_property
    def code_id(self) -> str:
        plugins = (self.task, self.dataset, self.test_on, self.representation, self.backbone)
        return digest([info and info.code for info in plugins], self.environment.versions)

    @cached_property
    def key(self) -> str:
        """Covers all that can change the number: a trial with this key is not run again."""
        return digest(
            self._conditions(self.task.parameters),
            self.representation.identity,
            self.seed,
            self.data.fingerprint,
            self._machine,
            self.code_id,
        )
