"""A hash of everything that numba compiles into a function: its code and all that it refers to."""

import inspect
import pickle
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from evbench.files import digest, file_digest

# Their versions are part of the cache key, so their insides need not be.
_VERSIONED = frozenset({"builtins", "llvmlite", "math", "numba", "numpy"})


def fingerprint(function: Any) -> str:
    return digest(*_describe(function, (), {}))


def references(function: FunctionType) -> dict[str, Any]:
    """The globals that a function names."""
    scope = function.__globals__
    return {name: scope[name] for name in _names(function.__code__) if name in scope}


def _names(code: CodeType) -> tuple[str, ...]:
    inner = (name for c in code.co_consts if isinstance(c, CodeType) for name in _names(c))
    return (*code.co_names, *inner)


def _describe(value: Any, attributes: tuple[str, ...], seen: dict[Any, Any]) -> Iterator[Any]:
    parts: list[Any] = []
    if isinstance(value, ModuleType):
        yield value.__name__
        if not _versioned(value.__name__) and _first_visit(value, attributes, seen):
            parts = [vars(value)[name] for name in attributes if name in vars(value)]
    elif isinstance(value, FunctionType):
        yield value.__name__
        if not _versioned(value.__module__) and _first_visit(value, (), seen):
            attributes = _names(value.__code__)
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            helpers = list(references(value).values())
            defaults = value.__defaults__, tuple((value.__kwdefaults__ or {}).items())
            parts = [value.__code__, defaults, *closure, *helpers]
            yield from map(_overloads, helpers)
    elif isinstance(value, CodeType):
        yield value.co_code.hex(), value.co_names, value.co_varnames, value.co_argcount
        parts = list(value.co_consts)
    elif isinstance(value, type):
        yield value.__name__, getattr(value, "_fields", ())
        if not _versioned(value.__module__) and _first_visit(value, attributes, seen):
            parts = [vars(value)[name] for name in attributes if name in vars(value)]
            parts.append(tuple(getattr(value, "_field_defaults", {}).values()))
    elif hasattr(value, "__wrapped__"):  # a kernel, or a function under one of numba's decorators
        yield sorted(getattr(value, "targetoptions", {}).items())
        parts = [value.__wrapped__]
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", ())
        parts = list(value)
    elif isinstance(value, np.ndarray):
        yield sha256(pickle.dumps(value)).hexdigest()
    else:
        yield sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)
    for part in parts:
        yield from _describe(part, attributes, seen)


def _overloads(helper: Any) -> str | None:
    """Numba compiles a plain function from an `@overload`, which is hidden but lies beside it."""
    if isinstance(helper, FunctionType) and not _versioned(helper.__module__):
        source = Path(inspect.getfile(helper))
        return file_digest(source) if source.is_file() else None
    return None


def _versioned(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _VERSIONED


def _first_visit(value: Any, attributes: tuple[str, ...], seen: dict[Any, Any]) -> bool:
    key = (id(value), attributes)
    first = key not in seen
    seen[key] = value
    return first
