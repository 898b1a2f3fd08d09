"""The conformance checks that every plugin must pass, for `evbench plugin check` and for tests."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import NamedTuple

from evbench import spec
from evbench.contracts.backbone import Backbone
from evbench.contracts.dataset import Dataset
from evbench.contracts.plugin import Plugin
from evbench.contracts.representation import Representation
from evbench.contracts.task import Task
from evbench.errors import Error
from evbench.testing.checks import COMMON, Check, SkipError

__all__ = [
    "ConformanceError",
    "Result",
    "check_backbone",
    "check_dataset",
    "check_representation",
    "check_task",
    "results",
]


class ConformanceError(Error, AssertionError):
    """A plugin breaks its contract."""


class Result(NamedTuple):
    check: str
    failure: str = ""
    skipped: str = ""
    """Why it could not run here."""


def results(plugin: Plugin) -> Iterator[Result]:
    """Run every check for the plugin's kind. One that fails does not stop the others."""
    checks: Sequence[Check] = import_module(f"{__name__}.{plugin.kind}s").CHECKS
    for check in (*COMMON, *checks):
        name = check.__name__.replace("_", " ")
        try:
            check(plugin)
        except SkipError as reason:
            yield Result(name, skipped=str(reason))
        except (Exception, SystemExit) as error:
            expected = isinstance(error, AssertionError | Error) and str(error)
            yield Result(name, expected or f"{type(error).__name__}: {error}")
        else:
            yield Result(name)


def _check(base: type[Plugin], given: str | Plugin) -> None:
    failures = [
        f"{choice.label}: {result.check}: {result.failure}"
        for choice in spec.expand(base, given)
        for result in results(choice.plugin)
        if result.failure
    ]
    if failures:
        raise ConformanceError("\n".join(failures))


def check_representation(representation: str | Representation) -> None:
    """Raise `ConformanceError` with every failed check of an instance, a spec or a grid."""
    _check(Representation, representation)


def check_backbone(backbone: str | Backbone) -> None:
    """Raise `ConformanceError` with every failed check of an instance, a spec or a grid."""
    _check(Backbone, backbone)


def check_task(task: str | Task) -> None:
    """Raise `ConformanceError` with every failed check of an instance, a spec or a grid."""
    _check(Task, task)


def check_dataset(dataset: str | Dataset) -> None:
    """Raise `ConformanceError` with every failed check of an instance, a spec or a grid."""
    _check(Dataset, dataset)
