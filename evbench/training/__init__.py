"""The one training loop, and the base of the tasks that use it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evbench.training.recipe import Recipe
from evbench.training.task import Measures, TrainingTask

if TYPE_CHECKING:
    from evbench.training.acceleration import Replay, has_fast_bfloat16, lay_out
    from evbench.training.learner import Learner

__all__ = [
    "Learner",
    "Measures",
    "Recipe",
    "Replay",
    "TrainingTask",
    "has_fast_bfloat16",
    "lay_out",
]

# These need torch, which a run with nothing to train never loads.
_HOMES = {"Learner": "learner"} | dict.fromkeys(
    ["Replay", "has_fast_bfloat16", "lay_out"], "acceleration"
)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
