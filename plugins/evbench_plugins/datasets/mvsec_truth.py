"""MVSEC's ground truth, and how EV-FlowNet's evaluation carries it from one frame to another."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evbench import DataError
from evbench.io import Hdf5Array
from evbench.limits import MAX_TIMESTAMP_US
from evbench_plugins.datasets.flow_windows import Size, Times
from evbench_plugins.datasets.npz_array import NpzArray

Array = Hdf5Array | NpzArray


def read_times(array: Array) -> Times:
    """Rising times, from seconds to microseconds."""
    stored, where = array.read(), f"{array.path}: {array.name}"
    times = np.rint(stored.astype(np.float64).ravel() * 1e6)
    if len(times) < 2 or not (np.abs(times) < MAX_TIMESTAMP_US).all():
        raise DataError(f"{where} must hold two or more times in seconds")
    if not (rising := np.diff(times) > 0).all():
        at = int(rising.argmin())
        hint = " float32 is too coarse for such times." if stored.dtype == np.float32 else ""
        raise DataError(
            f"{where} is out of order: entry {at + 1} at {times[at + 1] / 1e6:.6f} s is not later "
            f"than entry {at} at {times[at] / 1e6:.6f} s.{hint}"
        )
    whole: Times = times.astype(np.int64)
    return whole


class Truth:
    """Field `k` is the displacement in pixels from `times[k]` to `times[k + 1]`; 0 is unknown."""

    def __init__(self, path: Path, size: Size) -> None:
        self._arrays: list[Array]
        if path.suffix.lower() == ".npz":
            self._arrays = [NpzArray(path, "x_flow_dist"), NpzArray(path, "y_flow_dist")]
            self.times = read_times(NpzArray(path, "timestamps"))
            expected: tuple[int, ...] = (len(self.times), size[1], size[0])
        else:
            self._arrays = [Hdf5Array(path, "davis/left/flow_dist")]
            self.times = read_times(Hdf5Array(path, "davis/left/flow_dist_ts"))
            expected = (len(self.times), 2, size[1], size[0])
        for array in self._arrays:
            if array.shape != expected:
                raise DataError(
                    f"{path}: {array.name} has the shape {array.shape}, but {len(self.times)} "
                    f"times and a sensor of {size[0]}×{size[1]} need {expected}"
                )

    def _field(self, index: int) -> NDArray[Any]:
        parts = [array.read(index) for array in self._arrays]
        return parts[0] if len(parts) == 1 else np.stack(parts)

    def flow(self, start: int, end: int, rows: slice, columns: slice) -> NDArray[np.float32]:
        """The flow of these pixels over a window within `times`, with NaN where it is unknown."""
        first = int(np.searchsorted(self.times, start, side="right")) - 1
        interval = self.times[first + 1] - self.times[first]
        if interval > end - start:
            # The reference scales this one field even where the window reaches into the next.
            flow = self._field(first)[:, rows, columns] * ((end - start) / interval)
        else:
            flow = self._carried(first, start, end, np.mgrid[rows, columns][::-1])
        known = np.isfinite(flow).all(0) & flow.any(0)
        return np.where(known, flow, np.nan).astype(np.float32)

    def _carried(self, first: int, start: int, end: int, origins: NDArray[Any]) -> NDArray[Any]:
        """Follow each pixel through the fields. A component that ever meets a 0 becomes 0."""
        flow = np.zeros(origins.shape)
        kept = np.ones(origins.shape, bool)
        for index in range(first, int(np.searchsorted(self.times, end))):
            opens, closes = self.times[index : index + 2]
            step = _nearest(self._field(index), origins + flow)
            kept &= step != 0
            flow += step * ((min(closes, end) - max(opens, start)) / (closes - opens))
        return np.where(kept | ~np.isfinite(flow), flow, 0)


def _nearest(field: NDArray[Any], positions: NDArray[Any]) -> NDArray[Any]:
    """The field at each (x, y), and 0 outside the image."""
    _, height, width = field.shape
    x, y = np.rint(positions)
    inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    pixels = (np.where(inside, y, 0) * width + np.where(inside, x, 0)).astype(np.intp)
    return np.where(inside, field.reshape(2, -1).take(pixels, axis=1), 0)
