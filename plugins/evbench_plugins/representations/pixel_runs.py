"""A batch's events, sorted into one run for each plane and pixel."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evbench import Events
from evbench.kernels import kernel


class PixelRuns(NamedTuple):
    t: NDArray[np.int64]
    """For each event, in the order of the runs: microseconds since the start of its window."""
    tau: NDArray[np.float64]
    p: NDArray[np.int8]
    places: NDArray[np.int64]
    """For each run: its index in a flat (N, planes, H, W) array."""
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]


@kernel
def _counting_sort(keys: Any, size: int) -> Any:
    """The stable order of `keys`, then the keys that occur and how often."""
    ends = np.zeros(size, np.int64)
    for key in keys:
        ends[key] += 1
    found, counts = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    runs = total = 0
    for place in range(size):
        count = ends[place]
        if count:
            found[runs], counts[runs], ends[place] = place, count, total
            runs, total = runs + 1, total + count
    order = np.empty(len(keys), np.int64)
    for index in range(len(keys)):
        order[ends[keys[index]]] = index
        ends[keys[index]] += 1
    return order, found[:runs], counts[:runs]


def pixel_runs(
    windows: Sequence[Events], planes: int, plane_of: Callable[[Events], NDArray[Any]]
) -> PixelRuns:
    parts = []
    for sample, events in enumerate(windows):
        keys = (plane_of(events).astype(np.int64) * events.height + events.y) * events.width
        size = planes * events.height * events.width
        order, places, lengths = _counting_sort(keys + events.x, size)
        t = events.t[order] - events.start
        parts.append(
            (t, t / max(events.duration, 1), events.p[order], places + sample * size, lengths)
        )
    t, tau, p, places, lengths = map(np.concatenate, zip(*parts, strict=True))
    return PixelRuns(t, tau, p, places, np.cumsum(lengths) - lengths, lengths)
