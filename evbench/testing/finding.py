"""From what a user names on the command line to the plugins that it means."""

import re

from evbench import registry, spec
from evbench.contracts.backbone import Backbone
from evbench.contracts.dataset import Dataset
from evbench.contracts.plugin import Plugin
from evbench.contracts.representation import Representation
from evbench.contracts.task import Task
from evbench.errors import UsageError, suggest

_BASES: tuple[type[Plugin], ...] = Representation, Backbone, Task, Dataset


def named(text: str) -> list[tuple[type[Plugin], str]]:
    """The base class and spec of a registered name, of `file.py:Class`, or of a package's all."""
    installed, name = registry.installed(), spec.parse(text)[0]
    if ":" in name:
        cls = installed.load("plugin", name)
        if bases := [base for base in _BASES if isinstance(cls, type) and issubclass(cls, base)]:
            return [(bases[0], text)]
        raise UsageError(f"{name} is not a Representation, Backbone, Task or Dataset")
    if name.endswith(".py"):
        raise UsageError(f"{name}: name the class too, as in {name}:MyClass")
    if bases := [base for base in _BASES if name in installed.entries[base.kind]]:
        return [(base, text) for base in bases]
    claims = [(base, entry) for base in _BASES for entry in installed.entries[base.kind].values()]
    if members := [(base, e.name) for base, e in claims if _same_package(e.package, name)]:
        return members
    if problems(name):
        return []
    known = {word for _, entry in claims for word in (entry.name, entry.package)}
    raise UsageError(f"no installed plugin or package is named {name!r}. {suggest(name, known)}")


def problems(text: str) -> list[str]:
    """What went wrong when this package, or another claim to this name, was registered."""
    name = spec.parse(text)[0]
    return [
        problem.message
        for problem in registry.installed().problems
        if name == problem.name or _same_package(problem.package, name)
    ]


def _same_package(package: str, name: str) -> bool:
    """By the rule of package indexes, and with or without the customary prefix."""
    package, name = (re.sub(r"[-_.]+", "-", text).lower() for text in (package, name))
    return package in (name, f"evbench-{name}")
