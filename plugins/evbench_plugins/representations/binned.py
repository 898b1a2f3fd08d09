"""Representations that cut the window into bins of equal time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from evbench import Range
from evbench.kernels import Event
from evbench_plugins.representations.arithmetic import time_bin
from evbench_plugins.representations.base import Bins, UncheckedFold, numbered


@dataclass(frozen=True)
class Voxel(UncheckedFold):
    """Polarities shared linearly between the two nearest time bins (Zhu 2019).

    `bins` is the number of time bins.
    """

    bins: Bins = 5

    def channel_names(self) -> Sequence[str]:
        return numbered("bin", self.bins)

    @staticmethod
    def weigh(event: Event, k: Any) -> Any:
        place = event.t * ((k.bins - 1) / max(k.duration, 1))
        lower, p = np.int32(place), np.float32(event.p)
        later = np.float32(place - lower) * p
        return np.uint32(lower), min(np.uint32(lower + 1), np.uint32(k.bins - 1)), p - later, later

    @staticmethod
    def update(cell: Any, event: Any, k: Any) -> None:
        lower, upper, earlier, later = event
        # Both are read before either is written. Where they are one bin, `later` is nothing.
        cell[upper], cell[lower] = cell[upper] + later, cell[lower] + earlier


@dataclass(frozen=True)
class StackedHistogram(UncheckedFold):
    """Clipped counts for each polarity and time bin, OFF first (RVT, Gehrig 2023).

    `bins` is the number of time bins, and `clip` the largest count.
    """

    float32_limit: ClassVar[float] = 2.0**24

    bins: Bins = 10
    clip: Annotated[int, Range(1, 2**24)] = 10

    def channel_names(self) -> Sequence[str]:
        return numbered("off on", self.bins)

    def constants(self) -> dict[str, Any]:
        return {"bins": self.bins, "most": self.clip}

    @staticmethod
    def weigh(event: Event, k: Any) -> Any:
        return np.uint32((1 - event.off) * k.bins + time_bin(event, k.bins, k.duration))

    @staticmethod
    def update(cell: Any, event: Any, k: Any) -> None:
        cell[event] = min(cell[event] + np.float32(1), np.float32(k.most))


@dataclass(frozen=True)
class BinaRep(UncheckedFold):
    """Binary frames read as the bits of one number, the oldest on top (Barchid 2022).

    `bits` is the number of frames.
    """

    bits: Annotated[int, Range(1, 24)] = 8

    def channel_names(self) -> Sequence[str]:
        return "on", "off"

    def state(self) -> DTypeLike:
        return [("frames", "i4", (2,))]

    @staticmethod
    def weigh(event: Event, k: Any) -> Any:
        return np.uint8(event.off), np.int32(
            1 << (k.bits - 1 - time_bin(event, k.bits, k.duration))
        )

    @staticmethod
    def update(cell: Any, event: Any, k: Any) -> None:
        off, bit = event
        cell.frames[off] |= bit

    @staticmethod
    def finish(cell: Any, out: Any, k: Any) -> None:
        for off in range(2):
            out[off] = np.float32(cell.frames[off]) / np.float32((1 << k.bits) - 1)
