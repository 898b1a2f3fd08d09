"""EvRep: the sum of polarities, the count, and the spread of the gaps between events."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from evbench.kernels import Event
from evbench_plugins.representations.arithmetic import added_scatter
from evbench_plugins.representations.base import UncheckedFold


def _leak_between_pixels(cells: Any, width: int, k: Any) -> None:
    """Give each pixel the released code's extra gap, from the previous pixel in x, then y."""
    before = -1
    for x in range(width):
        for pixel in range(x, len(cells), width):
            cell = cells[pixel]
            if cell.events:
                gap = cell.last - cell.span - before if before >= 0 else 0.0
                cell.scatter += added_scatter(gap, cell.events - 1.0, cell.span)
                before = cell.last


@dataclass(frozen=True)
class EvRep(UncheckedFold):
    """Polarity sum, event count and the spread of each pixel's gaps in seconds (Qu 2024).

    `variant` is `gaps` for the standard deviation of a pixel's n - 1 gaps, `printed` for the
    paper's equation 4 to the letter, or `released` for the authors' code and channel order.
    """

    variant: Literal["gaps", "printed", "released"] = "gaps"

    def channel_names(self) -> Sequence[str]:
        if self.variant == "released":
            return "count", "integral", "temporal"
        return "integral", "count", "temporal"

    def state(self) -> DTypeLike:
        # `span` is the sum of the gaps, and `scatter` their Σ(δ - mean)².
        return [("events", "u4"), ("offs", "u4"), ("last", "i8"), ("span", "f8"), ("scatter", "f8")]

    def constants(self) -> dict[str, Any]:
        return {"printed": self.variant == "printed", "released": self.variant == "released"}

    @property
    def mix(self) -> Callable[[Any, int, Any], None] | None:
        return _leak_between_pixels if self.variant == "released" else None

    @staticmethod
    def update(cell: Any, event: Event, k: Any) -> None:
        gap = float((event.t - cell.last) * (cell.events > 0))
        cell.scatter += added_scatter(gap, cell.events - 1.0, cell.span)
        cell.span += gap
        cell.last = event.t
        cell.events += 1
        cell.offs += event.off

    @staticmethod
    def finish(cell: Any, out: Any, k: Any) -> None:
        count = float(cell.events)
        gaps = max(count if k.released else count - 1, 1.0)
        variance = np.float32(cell.scatter) / np.float32(gaps)
        if k.printed:  # its mean is too small by a share of 1 / count
            variance += np.float32(cell.span / (gaps * (gaps + 1))) ** 2
        integral = count - 2.0 * cell.offs
        out[0], out[1] = (count, integral) if k.released else (integral, count)
        out[2] = math.sqrt(variance) * np.float32(1e-6)
