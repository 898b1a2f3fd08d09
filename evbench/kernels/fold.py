"""A representation written as an update for each event and a finish for each pixel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from evbench.contracts.representation import Representation
from evbench.events import Events
from evbench.kernels import passes


@dataclass(frozen=True, kw_only=True)
class Fold(Representation):
    """Implement `channel_names` and `update`; add `state` and `finish` where sums do not do."""

    def state(self) -> DTypeLike:
        """The NumPy type of one pixel's `cell`, which starts as zeros."""
        return np.float64, (len(self.channel_names()),)

    def constants(self, events: Events) -> dict[str, Any]:
        """The numbers and arrays that the steps read from `k`. By default, the parameters."""
        return {n: v for n, v in self.parameters().items() if isinstance(v, int | float)}

    @staticmethod
    def update(cell: Any, event: Any, k: Any) -> None:
        """Take one event into its pixel's cell. A pixel's events come in order."""
        raise NotImplementedError

    @staticmethod
    def finish(cell: Any, out: Any, k: Any) -> None:
        """Write a pixel's channels to `out`. By default, they are its cell."""
        for channel in range(len(out)):
            out[channel] = cell[channel]

    def _constants(self, events: Events) -> tuple[tuple[str, ...], tuple[Any, ...]]:
        k = {"duration": events.duration, "total": len(events), **self.constants(events)}
        return tuple(k), tuple(k.values())

    def cells(self, events: Events) -> NDArray[Any]:
        names, values = self._constants(events)
        cells = np.zeros(events.height * events.width, np.dtype(self.state(), align=True))
        accumulate = passes.accumulator(self.update, names)
        accumulate(*events.columns, events.width, events.start, values, cells)
        return cells

    def finished(self, cells: NDArray[Any], events: Events) -> NDArray[Any]:
        names, values = self._constants(events)
        planes = np.zeros((len(self.channel_names()), len(cells)), np.float32)
        passes.finisher(self.finish, names)(cells, values, planes)
        return planes.reshape(-1, events.height, events.width)

    def encode(self, events: Events) -> NDArray[Any]:
        return self.finished(self.cells(events), events)
