"""Representations that cut the window into slices of equally many events."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np

from evbench import Events, Range
from evbench.kernels import Event, kernel
from evbench_plugins.representations.arithmetic import exp64
from evbench_plugins.representations.base import UncheckedFold

Slices = Annotated[int, Range(1, 256)]

# A weight that is whole but for rounding error must not be rounded up.
_ROUNDING = 1e-9


@kernel
def _slice_of(event: Event, slices: int, total: int) -> Any:
    """An event's slice, and whether it has one: the last `total % slices` events do not."""
    size = total // slices
    return np.uint32(min(event.number / max(size, 1), slices - 1.0)), event.number < size * slices


@dataclass(frozen=True)
class _WeightedCounts(UncheckedFold):
    """Adds up the (channel, whole number) that `weigh` gives."""

    float32_limit: ClassVar[float] = 2.0**22

    @staticmethod
    def update(cell: Any, event: Any, k: Any) -> None:
        channel, weight = event
        cell[channel] += weight


@dataclass(frozen=True)
class EventGroups(_WeightedCounts):
    """Counts in slices of the former and the latter half of the events (Spike-FlowNet, Lee 2020).

    `slices` is the number of slices in each half.
    """

    slices: Slices = 5

    def channel_names(self) -> Sequence[str]:
        groups = "former_on", "former_off", "latter_on", "latter_off"
        return [f"{group}{index}" for index in range(self.slices) for group in groups]

    @staticmethod
    def weigh(event: Event, k: Any) -> Any:
        index, kept = _slice_of(event, 2 * k.slices, k.total)
        channel = 4 * index if index < k.slices else 4 * (index - k.slices) + 2
        return np.uint32(channel + event.off), np.float32(1 if kept else 0)


@kernel
def _bell(time: float, mean: float, sharpness: float) -> Any:
    return exp64(-sharpness * (time - mean) ** 2)


@kernel(fastmath=True)
def _fit_slice(t: Any, p: Any, start: int, bells: Any) -> None:
    """For ON and OFF: the slice's first time, their mean after it, 1 / 2σ², and m / Σg."""
    first, span = t[0], max(t[-1] - t[0], 1)
    for off in range(2):
        sign, count, total, squares, mass = 1 - 2 * off, 0, 0.0, 0.0, 0.0
        for i in range(len(t)):
            count += p[i] == sign
            total += (t[i] - first) * (p[i] == sign)
        mean = total / max(count, 1)
        for i in range(len(t)):
            squares += (t[i] - first - mean) ** 2 * (p[i] == sign)
        sharpness = 0.5 / (math.sqrt(squares / max(count - 1, 1)) + 1e-4 * span) ** 2
        for i in range(len(t)):
            mass += _bell(t[i] - first, mean, sharpness) * (p[i] == sign)
        bell = bells[off]
        bell[0], bell[1], bell[2], bell[3] = first - start, mean, sharpness, count / (mass or 1.0)


@kernel
def _fit_bells(t: Any, p: Any, start: int, bells: Any) -> None:
    size = len(t) // len(bells)
    for index in range(len(bells) if size else 0):
        low, high = index * size, (index + 1) * size
        _fit_slice(t[low:high], p[low:high], start, bells[index])


@dataclass(frozen=True)
class GaussianPolarities(_WeightedCounts):
    """Counts in slices, weighted by a Gaussian fitted to their times (STE-FlowNet, Ding 2022).

    `slices` is the number of slices.
    """

    slices: Slices = 5

    def channel_names(self) -> Sequence[str]:
        return [f"{side}{index}" for index in range(self.slices) for side in ("on", "off")]

    def survey(self, events: Events) -> dict[str, Any]:
        bells = np.zeros((self.slices, 2, 4))
        _fit_bells(events.t, events.p, events.start, bells)
        return {"bells": bells}

    @staticmethod
    def weigh(event: Event, k: Any) -> Any:
        index, kept = _slice_of(event, k.slices, k.total)
        bell = k.bells[index, event.off]
        weight = bell[3] * _bell(event.t - bell[0], bell[1], bell[2])
        rounded = np.int32(max(weight + (1 - _ROUNDING), 1.0))
        return np.uint32(2 * index + event.off), np.float32(rounded if kept else 0)
