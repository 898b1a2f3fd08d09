"""Finds the installed plugins. A broken one is reported and leaves the others working."""

import logging
import os
import re
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import pluggy

from evbench import hookspecs, loading
from evbench.errors import Error, UsageError, suggest

KINDS = ("representation", "backbone", "task", "dataset", "suite")
_OWN_PACKAGE = "evbench"
# Anything else would be read as a parameter, a grid or a file; tables keep `floor` for themselves.
_USABLE_NAME = re.compile(r"(?!floor$)(?!.*\.(py|toml)$)\w[\w.+-]*")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    name: str
    target: str
    """An import string, or the path of a suite."""
    package: str


@dataclass(frozen=True)
class Problem:
    package: str
    message: str
    name: str | None = None
    """The name that it concerns; None if the whole package is out of use."""


@dataclass
class Registry:
    entries: dict[str, dict[str, Entry]] = field(default_factory=lambda: {k: {} for k in KINDS})
    problems: list[Problem] = field(default_factory=list)

    def add(self, kind: str, entry: Entry) -> None:
        if not _USABLE_NAME.fullmatch(entry.name):
            message = f"{entry.package} cannot give a {kind} the name {entry.name!r}"
            self.problems.append(Problem(entry.package, message, entry.name))
            return
        holder = self.entries[kind].setdefault(entry.name, entry)
        if holder.target != entry.target:
            message = (
                f"{kind} {entry.name!r} is claimed by both {holder.package} and {entry.package}; "
                f"it stays with {holder.package}, and the other is {entry.target}"
            )
            self.problems.append(Problem(entry.package, message, entry.name))

    def entry(self, kind: str, name: str) -> Entry:
        if name not in self.entries[kind]:
            remedy = suggest(name, self.entries[kind])
            if kind == "dataset" and os.path.exists(name):
                remedy = f"Give a path after the dataset's name, as NAME:root={name}. {remedy}"
            raise UsageError(f"no {kind} is named {name!r}. {remedy}")
        return self.entries[kind][name]

    def is_built_in(self, kind: str, name: str) -> bool:
        return name in self.entries[kind] and self.entries[kind][name].package == _OWN_PACKAGE

    def load(self, kind: str, name: str) -> Any:
        """The class behind a registered name or an import string."""
        entry = Entry(name, name, name) if ":" in name else self.entry(kind, name)
        try:
            return loading.load(entry.target)
        except (Exception, SystemExit) as error:
            if isinstance(error, Error) and entry.target == name:
                raise
            origin = "" if entry.package == name else f" from {entry.package}"
            raise UsageError(
                f"{kind} {name!r}{origin} failed to import: {loading.explain(error)}"
            ) from error


@cache
def installed() -> Registry:
    registry = Registry()
    points = [(p.dist.name if p.dist else p.name, p) for p in entry_points(group="evbench")]
    # The order settles a name claimed twice, so it must not depend on the file system.
    points.sort(key=lambda pair: (pair[0] != _OWN_PACKAGE, pair[0], pair[1].name))
    for package, point in points:
        try:
            claims = _claims(package, point)
        except (Exception, SystemExit) as error:
            message = f"plugin package {package} failed to load: {error!r}"
            registry.problems.append(Problem(package, message))
            continue
        for kind, entry in claims:
            registry.add(kind, entry)
    for problem in registry.problems:
        log.warning("%s", problem.message)
    return registry


def _claims(package: str, point: EntryPoint) -> list[tuple[str, Entry]]:
    """Each package has a manager of its own, so that its failing hook stops no other's."""
    manager = pluggy.PluginManager("evbench")
    manager.add_hookspecs(hookspecs)
    manager.register(point.load())
    manager.check_pending()
    return [
        (kind, Entry(str(name), _import_string(target), package))
        for kind in KINDS
        for targets in getattr(manager.hook, f"evbench_{kind}s")()
        for name, target in targets.items()
    ]


def _import_string(target: object) -> str:
    return f"{target.__module__}:{target.__name__}" if isinstance(target, type) else str(target)
