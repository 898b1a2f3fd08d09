"""Representations that count events and ignore their times."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from evbench.kernels import Event
from evbench_plugins.representations.base import UncheckedFold

# From this count on, tanh(count / 2) is 1 in float32.
_SATURATED = 20
_SQUASHED = (255 * np.tanh(np.arange(_SATURATED + 1) / 2)).astype(np.float32)


@dataclass(frozen=True)
class TwoChannel(UncheckedFold):
    """Counts of ON and of OFF events."""

    float32_limit: ClassVar[float] = 2.0**23

    def channel_names(self) -> Sequence[str]:
        return "on", "off"

    @staticmethod
    def weigh(event: Event, k: Any) -> Any:
        return np.uint8(event.off)  # an unsigned index needs no test for counting from the end

    @staticmethod
    def update(cell: Any, event: Any, k: Any) -> None:
        cell[event] += np.float32(1)


@dataclass(frozen=True)
class Occupancy(UncheckedFold):
    """1 where a pixel had any event."""

    def channel_names(self) -> Sequence[str]:
        return ("occupancy",)

    @staticmethod
    def update(cell: Any, event: Event, k: Any) -> None:
        cell[0] = 1


@dataclass(frozen=True)
class Frequency(UncheckedFold):
    """A pixel's count, squashed to 255·tanh(count / 2) (Miao 2019)."""

    def channel_names(self) -> Sequence[str]:
        return ("frequency",)

    def state(self) -> DTypeLike:
        return np.uint8

    @staticmethod
    def update(cell: Any, event: Event, k: Any) -> None:
        cell[0] += cell[0] < _SATURATED  # with min(), a branch that busy pixels mispredict

    @staticmethod
    def finish(cell: Any, out: Any, k: Any) -> None:
        out[0] = _SQUASHED[cell[0]]
