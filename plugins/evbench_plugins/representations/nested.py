"""Representations over nested parts of the window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from evbench import Fold, Range
from evbench.kernels import Event, kernel
from evbench_plugins.representations.arithmetic import added_scatter
from evbench_plugins.representations.base import UncheckedFold, numbered


def _clipped_running_sums(cell: Any, out: Any, k: Any) -> None:
    total = 0.0
    for level in range(len(cell)):
        total += cell[level]
        out[level] = min(max(total, -k.most), k.most)


@dataclass(frozen=True)
class EventStack(UncheckedFold):
    """A mixed-density stack, each channel over half the events of its neighbour (Nam 2022).

    `depth` is the number of channels. With `variant=count`, channel k holds a pixel's latest
    polarity among the newest n / 2^k events. With `variant=time` (as in RVT), it holds the sum of
    polarities over the first 2^(k + 1 - depth) of the window, clipped to ±`clip`.
    """

    depth: Annotated[int, Range(1, 32)] = 12
    variant: Literal["count", "time"] = "count"
    clip: Annotated[int, Range(1, 2**24)] = 32

    def channel_names(self) -> Sequence[str]:
        return numbered("level", self.depth)

    def constants(self) -> dict[str, Any]:
        return {"depth": self.depth, "most": self.clip, "by_time": self.variant == "time"}

    @staticmethod
    def update(cell: Any, event: Event, k: Any) -> None:
        if k.by_time:  # a cell holds the sum that each channel adds to the one before
            level, tau = k.depth - 1, event.tau
            while level > 0 and tau < 0.5:
                level, tau = level - 1, 2 * tau
            cell[level] += event.p
        else:
            level = dropped = 0
            while level < k.depth and event.number >= dropped:
                cell[np.uint32(level)] = event.p
                level += 1
                dropped += k.total >> level

    @property
    def finish(self) -> Callable[[Any, Any, Any], None]:  # type: ignore[override]
        # With the default, updates go straight to the output.
        return _clipped_running_sums if self.variant == "time" else Fold.finish


_ERGO_CHANNELS = (
    "polarity_variance_w0 off_time_variance_w3 off_occupancy_w2 polarity_sum_w6 on_occupancy_w5 "
    "count_w6 on_time_mean_w2 off_occupancy_w5 off_time_max_w1 on_time_max_w0 time_max_w4 "
    "occupancy_w1"
)


@kernel
def _ratio(total: float, count: float) -> float:
    return total / max(count, 1.0)


@dataclass(frozen=True)
class Ergo12(UncheckedFold):
    """Twelve aggregates over seven parts of the window, found by search (Zubić 2023)."""

    def channel_names(self) -> Sequence[str]:
        return _ERGO_CHANNELS.split()

    def state(self) -> DTypeLike:
        # A pair is (ON, OFF).
        sums = [(name, "f8") for name in ("on_time_w2", "off_time_w3", "off_scatter_w3")]
        counts = [(f"count_w{window}", "u4", (2,)) for window in (0, 2, 6)]
        latest = [(name, "f4") for name in ("off_time_w1", "on_time_w0", "time_w4")]
        return [
            *sums,
            *counts,
            ("offs_w3", "u4"),
            *latest,
            ("any_w5", "u1", (2,)),
            ("any_w1", "u1"),
        ]

    @staticmethod
    def update(cell: Any, event: Event, k: Any) -> None:
        third, half, number, off = k.total // 3, k.total // 2, event.number, np.uint8(event.off)
        cell.count_w0[off] += 1
        if not off:
            cell.on_time_w0 = event.tau
        if number < third:
            cell.any_w1 = 1
            if off:
                cell.off_time_w1 = event.tau
        elif number < 2 * third:
            cell.count_w2[off] += 1
            cell.on_time_w2 += event.tau * (1 - off)
        elif number < 3 * third and off:
            cell.off_scatter_w3 += added_scatter(event.tau, float(cell.offs_w3), cell.off_time_w3)
            cell.off_time_w3 += event.tau
            cell.offs_w3 += 1
        if number >= half:
            cell.time_w4 = event.tau
        if number >= half + half // 2:
            cell.any_w5[off] = 1
        if number >= half + half // 2 + half // 4:
            cell.count_w6[off] += 1

    @staticmethod
    def finish(cell: Any, out: Any, k: Any) -> None:
        ons, offs = float(cell.count_w0[0]), float(cell.count_w0[1])
        out[0] = _ratio(4 * ons * offs, (ons + offs) ** 2)
        out[1] = _ratio(cell.off_scatter_w3, float(cell.offs_w3))
        out[2] = min(cell.count_w2[1], 1)
        out[3] = float(cell.count_w6[0]) - cell.count_w6[1]
        out[4] = cell.any_w5[0]
        out[5] = float(cell.count_w6[0]) + cell.count_w6[1]
        out[6] = _ratio(cell.on_time_w2, float(cell.count_w2[0]))
        out[7] = cell.any_w5[1]
        out[8] = cell.off_time_w1
        out[9] = cell.on_time_w0
        out[10] = cell.time_w4
        out[11] = cell.any_w1
