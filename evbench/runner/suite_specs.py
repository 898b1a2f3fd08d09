"""Edits the specs of a suite as text, so that their grids stay grids."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from evbench import spec
from evbench.contracts.parameters import spell
from evbench.contracts.plugin import Plugin, parse_parameter
from evbench.errors import UsageError


def parts(kind: type[Plugin], given: str | Plugin) -> tuple[str, dict[str, str]]:
    """The name and the text of each parameter, of a spec or an instance."""
    if isinstance(given, str):
        return spec.parse(given)
    choice = spec.single(kind, given)
    return choice.name, {key: spell(value) for key, value in choice.given.items()}


def joined(name: str, parameters: Mapping[str, Any]) -> str:
    return ":".join([name, *(f"{key}={value}" for key, value in parameters.items())])


def parameter_names(kind: type[Plugin], name: str) -> set[str]:
    return {field.name for field in fields(spec.plugin_class(kind, name)) if field.init}


def anchored(kind: type[Plugin], text: str, folder: Path) -> str:
    """The spec, checked, with its relative paths starting from `folder`."""
    name, parameters = spec.parse(text)
    file, _, class_name = name.rpartition(":")
    if file.endswith(".py"):
        name = f"{(folder / Path(file).expanduser()).absolute()}:{class_name}"
    cls = spec.plugin_class(kind, name)
    for key in parameters.keys() & parameter_names(kind, name):
        # A value that does not parse is worded by the check below.
        with suppress(UsageError):
            items = filter(None, map(str.strip, parameters[key].split(",")))
            if any(isinstance(parse_parameter(cls, key, item), Path) for item in items):
                parameters[key] = str((folder / Path(parameters[key]).expanduser()).absolute())
    text = joined(name, parameters)
    spec.expand(kind, text)
    return text


def differences(
    kind: type[Plugin], before: str | Plugin, after: str | Plugin
) -> dict[str, tuple[str, str]]:
    """For two specs of one plugin, each parameter that differs, with both its values."""
    old, new = _values(kind, before), _values(kind, after)
    return {
        key: (_shown(old[key]), _shown(new[key]))
        for key in old.keys() & new.keys()
        if set(old[key]) != set(new[key])
    }


def _values(kind: type[Plugin], given: str | Plugin) -> dict[str, list[Any]]:
    grid = [choice.plugin.parameters() for choice in spec.expand(kind, given)]
    return {key: list(dict.fromkeys(point[key] for point in grid)) for key in grid[0]}


def _shown(values: list[Any]) -> str:
    # Records get shared, so they hold no more of a path than its last part.
    return ",".join(v.resolve().name if isinstance(v, Path) else spell(v) for v in values)
