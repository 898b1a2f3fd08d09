"""evbench: a fast, fair benchmark suite for event-camera representations."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evbench.errors import (
    DataError,
    Error,
    LimitError,
    MissingDataError,
    TrainingError,
    UsageError,
)
from evbench.hookspecs import hookimpl
from evbench.version import __version__

if TYPE_CHECKING:
    from evbench.contracts.backbone import Backbone, Shape
    from evbench.contracts.dataset import ClassificationDataset, Dataset, Example, Listing, Sample
    from evbench.contracts.parameters import Range, Verbatim
    from evbench.contracts.representation import LearnedRepresentation, Representation
    from evbench.contracts.task import (
        Examples,
        Metric,
        Outcome,
        PretrainingTask,
        Score,
        Splits,
        Task,
        Trial,
    )
    from evbench.events import Events
    from evbench.io import read, read_windows
    from evbench.kernels import Fold
    from evbench.runner.api import run
    from evbench.runner.executors.slurm import Slurm
    from evbench.runner.frame import load_results
    from evbench.spec import representation

__all__ = [
    "Backbone",
    "ClassificationDataset",
    "DataError",
    "Dataset",
    "Error",
    "Events",
    "Example",
    "Examples",
    "Fold",
    "LearnedRepresentation",
    "LimitError",
    "Listing",
    "Metric",
    "MissingDataError",
    "Outcome",
    "PretrainingTask",
    "Range",
    "Representation",
    "Sample",
    "Score",
    "Shape",
    "Slurm",
    "Splits",
    "Task",
    "TrainingError",
    "Trial",
    "UsageError",
    "Verbatim",
    "__version__",
    "hookimpl",
    "load_results",
    "read",
    "read_windows",
    "representation",
    "run",
]

# Loaded on first use, so that `import evbench` costs no NumPy, pandas, numba or torch.
_HOMES = {
    "contracts.backbone": "Backbone Shape",
    "contracts.dataset": "ClassificationDataset Dataset Example Listing Sample",
    "contracts.parameters": "Range Verbatim",
    "contracts.representation": "LearnedRepresentation Representation",
    "contracts.task": "Examples Metric Outcome PretrainingTask Score Splits Task Trial",
    "events": "Events",
    "io": "read read_windows",
    "kernels": "Fold",
    "runner.frame": "load_results",
    "runner.api": "run",
    "runner.executors.slurm": "Slurm",
    "spec": "representation",
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            globals()[name] = getattr(import_module(f"evbench.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'evbench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
