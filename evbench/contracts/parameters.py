"""Parameter types: reading a value from text, checking it, and writing it back."""

import math
import numbers
import os
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_WORDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    Path: "a path",
    NoneType: "none",
}

# Text whose commas belong to it, as a path's do, instead of making a grid.
Verbatim = Annotated[str, "verbatim"]


@dataclass(frozen=True)
class Range:
    """Inclusive bounds of a numeric parameter: `bins: Annotated[int, Range(1, 256)] = 5`."""

    low: float
    high: float = math.inf


def alternatives(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def convert(value: Any, hint: Any) -> Any:
    """Give `value`, a Python object or its text, the type `hint`. Raises ValueError."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        # Text and paths accept anything, so they go last.
        for option in sorted(arguments, key=lambda option: option in (str, Verbatim, Path)):
            try:
                return convert(value, option)
            except ValueError:
                continue
    elif origin is Annotated:
        number = convert(value, arguments[0])
        if all(r.low <= number <= r.high for r in arguments[1:] if isinstance(r, Range)):
            return number
    elif origin is Literal:
        for choice in arguments:
            if spell(choice).lower() == spell(value).lower():
                return choice
    elif origin is tuple:
        items = filter(None, value.split("+")) if isinstance(value, str) else value
        items = [items] if isinstance(items, numbers.Number) else items
        if arguments[-1] is ...:
            return tuple(convert(item, arguments[0]) for item in items)
        return tuple(convert(*pair) for pair in zip(items, arguments, strict=True))
    else:
        return _convert_scalar(value, hint)
    raise ValueError(value)


def _convert_scalar(value: Any, hint: Any) -> Any:
    if hint not in _WORDS:
        # Text cannot become such a type, and passed on as text it would be misread in silence.
        if type(value) is str and hint not in (Any, object):
            raise ValueError(value)
        return value
    text = spell(value).lower()
    if hint is NoneType and text == "none":
        return None
    if hint is bool and text in _BOOLEANS:
        return _BOOLEANS[text]
    if hint is int and text.lstrip("-").isdigit():
        return int(text)
    if hint is int and float(text).is_integer():
        return int(float(text))
    if hint is float and math.isfinite(float(text)):
        return float(text)
    if hint is str and isinstance(value, str):
        return value
    if hint is Path and isinstance(value, str | os.PathLike) and text:
        return Path(value).expanduser()
    raise ValueError(value)


def describe(hint: Any) -> str:
    """Say which values `hint` allows."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return ", or ".join(map(describe, arguments))
    if origin is Annotated:
        bounds = [
            f"from {r.low:g}" + (f" to {r.high:g}" if r.high < math.inf else " up")
            for r in arguments[1:]
            if isinstance(r, Range)
        ]
        return " ".join([describe(arguments[0]), *bounds])
    if origin is Literal:
        return " or ".join(map(spell, arguments))
    if origin is tuple and arguments[-1] is not ...:
        return f"{len(arguments)} values joined by +: {'; '.join(map(describe, arguments))}"
    if origin is tuple:
        return f"values joined by +, each {describe(arguments[0])}"
    return _WORDS.get(hint, f"{hint}, from Python")


def spell(value: Any) -> str:
    """A value as it is written in a spec."""
    if isinstance(value, tuple | list):
        return "+".join(map(spell, value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
