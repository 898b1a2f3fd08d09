"""What the built-in representations share."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from evbench import Fold, Range

Bins = Annotated[int, Range(1, 1024)]
Milliseconds = Annotated[float, Range(0.001, 1e12)]


@dataclass(frozen=True)
class UncheckedFold(Fold):
    """A fold whose indices the tests have checked."""

    check_bounds: ClassVar[bool] = False


def numbered(prefixes: str, count: int) -> list[str]:
    """`numbered("on off", 2)` is on0, on1, off0, off1."""
    return [f"{prefix}{index}" for prefix in prefixes.split() for index in range(count)]
