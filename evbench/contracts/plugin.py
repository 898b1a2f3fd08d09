"""What the four kinds of plugin share: a frozen dataclass whose fields are its parameters."""

import dataclasses
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, get_type_hints

from evbench import loading
from evbench.contracts.parameters import convert, describe, spell
from evbench.errors import UsageError
from evbench.source_digests import note_loaded_modules
from evbench.sources import OWN_PACKAGES


@dataclass(frozen=True)
class Plugin:
    """Fields are checked against their annotations; extend `__post_init__` to check more."""

    kind: ClassVar[str]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.partition(".")[0] not in OWN_PACKAGES:
            note_loaded_modules()

    def __post_init__(self) -> None:
        for name in parameter_types(type(self)):
            object.__setattr__(self, name, parse_parameter(type(self), name, getattr(self, name)))

    def parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in parameter_types(type(self))}

    def weights_name(self) -> str | None:
        """Name the pretrained weights in use, with a hash or tag that changes when they do."""
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        # Only the parameters travel: compiled kernels and networks are made again on arrival.
        cls = type(self)
        return _rebuild, (loading.loose_import_string(cls) or cls, self.parameters())


def _rebuild(cls: type[Plugin] | str, parameters: dict[str, Any]) -> Plugin:
    build: type[Plugin] = loading.load(cls) if isinstance(cls, str) else cls
    return build(**parameters)


def parameter_types(cls: type) -> dict[str, Any]:
    return _parameter_types(cls)


@cache
def _parameter_types(cls: type) -> dict[str, Any]:
    hints = get_type_hints(cls, include_extras=True)
    return {field.name: hints[field.name] for field in dataclasses.fields(cls) if field.init}


def parse_parameter(cls: type[Plugin], name: str, value: Any) -> Any:
    hint = parameter_types(cls)[name]
    try:
        value = convert(value, hint)
    except (ValueError, TypeError):
        raise UsageError(f"{name}={spell(value)} is not valid: give {describe(hint)}") from None
    try:
        hash(value)
    except TypeError:
        raise UsageError(
            f"{name} holds a {type(value).__name__}, which can change, so it cannot identify a "
            "trial. Declare it as a tuple, such as tuple[int, ...], or as the Path of a file"
        ) from None
    return value
