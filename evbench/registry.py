"""Finds the installed plugins. A broken one is reported and leaves the others working."""

import logging
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from typing import Any

import pluggy

from evbench import hookspecs, loading
from evbench.errors import Error, UsageError, suggest

KINDS = ("representation", "backbone", "task", "dataset", "suite")
_OWN_PACKAGE = "evbench"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    name: str
    target: str
    """An import string, or the path of a suite."""
    package: str


@dataclass
class Registry:
    entries: dict[str, dict[str, Entry]] = field(default_factory=lambda: {k: {} for k in KINDS})
    problems: list[str] = field(default_factory=list)

    def add(self, kind: str, entry: Entry) -> None:
        holder = self.entries[kind].setdefault(entry.name, entry)
        if holder.target != entry.target:
            self.problems.append(
                f"{kind} {entry.name!r} is claimed by both {holder.package} and {entry.package}; "
                f"it stays with {holder.package}, and the other is {entry.target}"
            )

    def entry(self, kind: str, name: str) -> Entry:
        if name not in self.entries[kind]:
            raise UsageError(f"no {kind} is named {name!r}. {suggest(name, self.entries[kind])}")
        return self.entries[kind][name]

    def load(self, kind: str, name: str) -> Any:
        """The class behind a registered name or an import string."""
        entry = Entry(name, name, name) if ":" in name else self.entry(kind, name)
        try:
            return loading.load(entry.target)
        except Error:
            raise
        except Exception as error:
            raise UsageError(
                f"{kind} {name!r} from {entry.package} failed to import: {error!r}"
            ) from error


@cache
def installed() -> Registry:
    registry = Registry()
    points = [(p.dist.name if p.dist else p.name, p) for p in entry_points(group="evbench")]
    # The order settles a name claimed twice, so it must not depend on the file system.
    points.sort(key=lambda pair: (pair[0] != _OWN_PACKAGE, pair[0], pair[1].name))
    for package, point in points:
        try:
            manager = pluggy.PluginManager("evbench")
            manager.add_hookspecs(hookspecs)
            manager.register(point.load())
            manager.check_pending()
            for kind in KINDS:
                for targets in getattr(manager.hook, f"evbench_{kind}s")():
                    for name, target in targets.items():
                        registry.add(kind, Entry(name, str(target), package))
        except Exception as error:
            registry.problems.append(f"plugin package {package} failed to load: {error!r}")
    for problem in registry.problems:
        log.warning("%s", problem)
    return registry
