"""What a user asks for: a grid of tasks, datasets, representations, backbones and seeds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from evbench.contracts.backbone import Backbone
from evbench.contracts.dataset import Dataset
from evbench.contracts.representation import Representation
from evbench.contracts.task import Task
from evbench.runner.record import Record, SuiteInfo


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """Each plugin is a spec or an instance. Without tasks, each dataset's own task runs."""

    tasks: Sequence[str | Task] = ()
    datasets: Sequence[str | Dataset] = ()
    representations: Sequence[str | Representation] = ()
    backbones: Sequence[str | Backbone] = ()
    seeds: Sequence[int] = ()
    epochs: int | None = None
    test_on: str | Dataset | None = None
    validation_only: bool = False
    suite: Callable[[Record], SuiteInfo] | None = None
    """What a suite has to say about each of its records."""
