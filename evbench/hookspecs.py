"""The pluggy hooks. Each returns names with import strings, so nothing loads until it is used."""

from collections.abc import Mapping
from pathlib import Path

import pluggy

hookspec = pluggy.HookspecMarker("evbench")
hookimpl = pluggy.HookimplMarker("evbench")


@hookspec
def evbench_representations() -> Mapping[str, str]:
    """Map each name to `package.module:Class`."""
    raise NotImplementedError


@hookspec
def evbench_backbones() -> Mapping[str, str]:
    """Map each name to `package.module:Class`."""
    raise NotImplementedError


@hookspec
def evbench_tasks() -> Mapping[str, str]:
    """Map each name to `package.module:Class`."""
    raise NotImplementedError


@hookspec
def evbench_datasets() -> Mapping[str, str]:
    """Map each name to `package.module:Class`."""
    raise NotImplementedError


@hookspec
def evbench_suites() -> Mapping[str, Path]:
    """Map each name to a TOML file."""
    raise NotImplementedError
