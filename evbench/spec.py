"""Specs: `name:key=value:key=value`, where commas make a grid."""

import dataclasses
import inspect
import itertools
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from evbench import registry
from evbench.contracts.parameters import Verbatim, alternatives, spell
from evbench.contracts.plugin import Plugin, parameter_types, parse_parameter
from evbench.contracts.representation import Representation
from evbench.errors import LimitError, UsageError, suggest
from evbench.limits import MAX_TRIALS

P = TypeVar("P", bound=Plugin, covariant=True)

_BEFORE_KEY = re.compile(r":\s*(?=[A-Za-z_][\w-]*\s*=)")


@dataclass(frozen=True)
class Choice(Generic[P]):
    """A plugin, with the name and the parameters by which it was asked for."""

    name: str
    plugin: P
    given: Mapping[str, Any]

    @property
    def label(self) -> str:
        return write(self.name, self.given)


def write(name: str, parameters: Mapping[str, Any]) -> str:
    """A spec for people to read: paths shrink to their last part."""
    words = (
        f"{k}={v.resolve().name if isinstance(v, Path) else spell(v)}"
        for k, v in parameters.items()
    )
    return ":".join([name, *words])


def parse(text: str) -> tuple[str, dict[str, str]]:
    """Split a spec into its name and the text of each parameter."""
    name, *settings = _BEFORE_KEY.split(text.strip())
    parameters: dict[str, str] = {}
    for setting in settings:
        key, _, value = setting.partition("=")
        key = key.strip().replace("-", "_")
        if key in parameters:
            raise UsageError(f"{text}: {key} is given twice; write {key}=a,b for a grid")
        parameters[key] = value.strip()
    return name, parameters


def plugin_class(base: type[P], name: str) -> type[P]:
    head, _, tail = name.partition(":")
    if tail and head in registry.installed().entries[base.kind]:
        raise UsageError(f"{name}: write parameters as {head}:key=value")
    if name.endswith(".py"):
        raise UsageError(f"{name}: name the class too, as in {name}:MyClass")
    cls = registry.installed().load(base.kind, name)
    if not (isinstance(cls, type) and issubclass(cls, base)):
        raise UsageError(f"{name} is not a subclass of evbench.{base.__name__}")
    _check_declaration(cls, name)
    return cls


def _check_declaration(cls: type[Plugin], name: str) -> None:
    """Plugins are keyed and rebuilt by their fields, so any other parameter would be lost."""
    if "__dataclass_fields__" not in vars(cls) and any(
        "ClassVar" not in str(hint) for hint in vars(cls).get("__annotations__", {}).values()
    ):
        raise UsageError(f"{name} has parameters, so it needs @dataclass(frozen=True)")
    arguments = inspect.signature(cls).parameters.values()
    named = [a.name for a in arguments if a.kind not in (a.VAR_POSITIONAL, a.VAR_KEYWORD)]
    if stray := [key for key in named if key not in parameter_types(cls)]:
        raise UsageError(
            f"{name} takes {stray[0]} in __init__. Declare it as a field instead, "
            f"as `{stray[0]}: TYPE = DEFAULT` under @dataclass(frozen=True)"
        )


def expand(base: type[P], spec: str | P, **overrides: Any) -> list[Choice[P]]:
    """Every plugin in a spec's grid. An override applies where the plugin has that parameter."""
    if isinstance(spec, str):
        name, given = parse(spec)
        cls = plugin_class(base, name)
        if ":" in name:
            name = Path(name).name
    elif isinstance(spec, base):
        cls, name, given = type(spec), _registered_name(spec), _changed_parameters(spec)
        _check_declaration(cls, name)
    else:
        raise UsageError(f"{spec!r} is neither a spec nor an evbench.{base.__name__}")
    hints = parameter_types(cls)
    try:
        _check_keys(cls, given)
        given |= {k: v for k, v in overrides.items() if k in hints and v is not None}
        if isinstance(spec, str):
            axes = {k: _axis(cls, k, given[k]) for k in given}
        else:  # an instance is one plugin, whatever commas its text holds
            axes = {k: [parse_parameter(cls, k, given[k])] for k in given}
        if (size := math.prod(map(len, axes.values()))) > MAX_TRIALS:
            raise LimitError(f"{name}: a grid of {size:,} is past the limit of {MAX_TRIALS:,}")
        grid = [dict(zip(axes, row, strict=True)) for row in itertools.product(*axes.values())]
        return [Choice(name, cls(**parameters), parameters) for parameters in grid]
    except UsageError as error:
        raise UsageError(f"{base.kind} {name}: {error}") from error


def single(base: type[P], spec: str | P, **overrides: Any) -> Choice[P]:
    choices = expand(base, spec, **overrides)
    if len(choices) > 1:
        raise UsageError(f"{spec} is a grid of {len(choices)}, but one {base.kind} is needed here")
    return choices[0]


def representation(spec: str | Representation) -> Representation:
    """The representation that a spec such as `voxel:bins=5` names."""
    return single(Representation, spec).plugin


def _check_keys(cls: type[Plugin], given: Mapping[str, Any]) -> None:
    hints = parameter_types(cls)
    for key in given.keys() - hints.keys():
        near = suggest(key, hints)
        near = f"{near} " if near.startswith("Did") else ""
        valid = ", ".join(hints) or "none"
        raise UsageError(f"no parameter {key!r}. {near}Its parameters are: {valid}")
    for field in dataclasses.fields(cls):
        required = field.default is field.default_factory is dataclasses.MISSING
        if required and field.name not in given:
            raise UsageError(f"{field.name}= is required")


def _axis(cls: type[Plugin], key: str, value: Any) -> list[Any]:
    items = [item.strip() for item in value.split(",")] if isinstance(value, str) else [value]
    hints = alternatives(parameter_types(cls)[key])
    is_path = Path in hints and (
        "" in items or any(isinstance(parse_parameter(cls, key, item), Path) for item in items)
    )
    if is_path or Verbatim in hints:
        items = [value]
    return list(dict.fromkeys(parse_parameter(cls, key, item) for item in items))


def _registered_name(plugin: Plugin) -> str:
    cls = type(plugin)
    entries = registry.installed().entries[plugin.kind].values()
    target = f"{cls.__module__}:{cls.__name__}"
    return next((entry.name for entry in entries if entry.target == target), cls.__name__)


def _changed_parameters(plugin: Plugin) -> dict[str, Any]:
    defaults = {field.name: field.default for field in dataclasses.fields(plugin)}
    return {k: v for k, v in plugin.parameters().items() if v != defaults[k]}
