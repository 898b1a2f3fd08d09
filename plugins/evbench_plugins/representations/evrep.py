"""EvRep: the sum of polarities, the count, and the spread of the gaps between events."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import DTypeLike, NDArray

from evbench import Events
from evbench.kernels import Event, Fold, kernel


@kernel
def _added_scatter(gap: float, gaps: float, span: float) -> float:
    """How much one more gap adds to Σ(δ - mean)², after `gaps` gaps that sum to `span`.

    This is Welford's step with the mean multiplied out, so whole numbers subtract exactly.
    """
    return (gap * gaps - span) ** 2 / (gaps * (gaps + 1)) if gaps > 0 else 0.0


@kernel
def _leak_between_pixels(cells: Any) -> None:
    """Give each pixel the released code's extra gap, from the previous pixel in x, then y."""
    before = -1
    for x in range(cells.shape[1]):
        for y in range(cells.shape[0]):
            cell = cells[y, x]
            if cell.events:
                gap = cell.first - before if before >= 0 else 0
                span = float(cell.last - cell.first)
                cell.scatter += _added_scatter(float(gap), cell.events - 1.0, span)
                before = cell.last


@dataclass(frozen=True)
class EvRep(Fold):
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
        times = [("first", "i8"), ("last", "i8"), ("scatter", "f8")]
        return [("events", "u4"), ("ons", "u4"), *times]

    def constants(self, events: Events) -> dict[str, Any]:
        return {"printed": self.variant == "printed", "released": self.variant == "released"}

    @staticmethod
    def update(cell: Any, event: Event, k: Any) -> None:
        first = cell.first if cell.events else event.t
        gap, span = float(event.t - cell.last), float(cell.last - first)
        cell.scatter += _added_scatter(gap, cell.events - 1.0, span)
        cell.first, cell.last = first, event.t
        cell.events += 1
        cell.ons += event.p > 0

    @staticmethod
    def finish(cell: Any, out: Any, k: Any) -> None:
        count = float(cell.events)
        gaps = max(count if k.released else count - 1, 1.0)
        variance = cell.scatter / gaps
        if k.printed:  # its mean is too small by 1 / count
            variance += ((cell.last - cell.first) / (gaps * (gaps + 1))) ** 2
        integral = 2.0 * cell.ons - count
        out[0], out[1] = (count, integral) if k.released else (integral, count)
        out[2] = math.sqrt(variance) * 1e-6

    def encode(self, events: Events) -> NDArray[Any]:
        cells = self.cells(events)
        if self.variant == "released":
            _leak_between_pixels(cells.reshape(events.height, events.width))
        return self.finished(cells, events)
