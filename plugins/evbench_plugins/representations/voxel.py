"""The voxel grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from evbench import Range
from evbench.kernels import Event, Fold


@dataclass(frozen=True)
class Voxel(Fold):
    """Polarities shared linearly between the two nearest time bins (Zhu 2019).

    `bins` is the number of time bins.
    """

    bins: Annotated[int, Range(1, 1024)] = 5

    def channel_names(self) -> Sequence[str]:
        return [f"bin{index}" for index in range(self.bins)]

    @staticmethod
    def update(cell: Any, event: Event, k: Any) -> None:
        place = event.tau * (k.bins - 1)
        lower = int(place)
        share = place - lower
        cell[lower] += event.p * (1 - share)
        cell[min(lower + 1, k.bins - 1)] += event.p * share
