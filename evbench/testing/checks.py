"""What a check is, and those that apply to every kind of plugin."""

import pickle
from collections.abc import Callable
from typing import Any, TypeVar

from evbench.contracts.plugin import Plugin

P = TypeVar("P", bound=Plugin)

# A function of the plugin, named for what it expects. It fails by raising.
Check = Callable[[Any], None]


class SkipError(Exception):
    """The check does not apply, or cannot run on this machine."""


def expect(condition: object, complaint: str) -> None:
    """An assertion that `python -O` keeps."""
    if not condition:
        raise AssertionError(complaint)


def travelled(plugin: P) -> P:
    """The plugin as a worker process receives it."""
    copy: P = pickle.loads(pickle.dumps(plugin))
    return copy


def survives_pickling(plugin: Plugin) -> None:
    copy = travelled(plugin)
    expect(copy == plugin, f"it came back as {copy!r}")
    expect(hash(copy) == hash(plugin), "its hash changed")


COMMON: list[Check] = [survives_pickling]
