"""Representations made of each pixel's latest timestamps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from evbench import Range
from evbench.kernels import Event
from evbench_plugins.representations.arithmetic import exp, log
from evbench_plugins.representations.base import Milliseconds, UncheckedFold, numbered


@dataclass(frozen=True)
class FourChannel(UncheckedFold):
    """Counts and latest times of ON and OFF events (EV-FlowNet, Zhu 2018)."""

    float32_limit: ClassVar[float] = 2.0**23

    def channel_names(self) -> Sequence[str]:
        return "on_count", "off_count", "on_time", "off_time"

    @staticmethod
    def weigh(event: Event, k: Any) -> Any:
        return np.uint8(event.off), np.float32(1), np.float32(event.tau)

    @staticmethod
    def update(cell: Any, event: Any, k: Any) -> None:
        off, count, time = event
        cell[off] += count
        cell[2 + off] = time


@dataclass(frozen=True)
class EvSurface(FourChannel):
    """Counts and latest times of the ON and OFF events at the end of the window.

    `span_ms` is how far back from the end it looks.
    """

    span_ms: Milliseconds = 1000.0

    def constants(self) -> dict[str, Any]:
        return {"span": round(self.span_ms * 1000, 6)}

    @staticmethod
    def weigh(event: Event, k: Any) -> Any:
        age = k.duration - event.t
        count = np.float32(1 if age <= k.span else 0)
        return np.uint8(event.off), count, np.float32(max(1 - age / k.span, 0.0))


@dataclass(frozen=True)
class Sae(UncheckedFold):
    """The surface of active events: a pixel's latest time, from 0 to 255 (Miao 2019)."""

    def channel_names(self) -> Sequence[str]:
        return ("time",)

    @staticmethod
    def update(cell: Any, event: Event, k: Any) -> None:
        cell[0] = 255 * event.tau


@dataclass(frozen=True)
class TimeSurface(UncheckedFold):
    """The age of the latest ON and OFF event, decayed exponentially (HOTS, Lagorce 2017).

    `tau_ms` is the time constant.
    """

    tau_ms: Milliseconds = 50.0

    def channel_names(self) -> Sequence[str]:
        return "on", "off"

    def constants(self) -> dict[str, Any]:
        return {"rate": 1 / (1000 * self.tau_ms)}

    @staticmethod
    def weigh(event: Event, k: Any) -> Any:
        return np.uint8(event.off), exp((event.t - k.duration) * k.rate)

    @staticmethod
    def update(cell: Any, event: Any, k: Any) -> None:
        off, value = event
        cell[off] = value


_TORE_YOUNGEST = 151
_TORE_SCALE = np.float32(1 / _TORE_YOUNGEST)
_TORE_EMPTY = np.float32(math.log((5e6 + 1) / _TORE_YOUNGEST))


@dataclass(frozen=True)
class Tore(UncheckedFold):
    """Log ages of each pixel's newest ON and OFF events (TORE, Baldwin 2022).

    `depth` is the number of events kept for each polarity.
    """

    depth: Annotated[int, Range(1, 64)] = 3

    def channel_names(self) -> Sequence[str]:
        return numbered("on off", self.depth)

    def state(self) -> DTypeLike:
        # Values are held as their distance from an empty slot's, so that a cell starts as zeros.
        return [("slots", "f4", (2, self.depth))]

    @staticmethod
    def weigh(event: Event, k: Any) -> Any:
        age = k.duration - event.t + 1
        value = log(np.float32(age) * _TORE_SCALE) if age > _TORE_YOUNGEST else np.float32(0)
        return np.uint8(event.off), max(_TORE_EMPTY - value, np.float32(0))

    @staticmethod
    def update(cell: Any, event: Any, k: Any) -> None:
        off, value = event
        for slot in range(cell.slots.shape[1]):
            cell.slots[off, slot], value = value, cell.slots[off, slot]

    @staticmethod
    def finish(cell: Any, out: Any, k: Any) -> None:
        depth = cell.slots.shape[1]
        for slot in range(depth):
            out[slot] = _TORE_EMPTY - cell.slots[0, slot]
            out[depth + slot] = _TORE_EMPTY - cell.slots[1, slot]
