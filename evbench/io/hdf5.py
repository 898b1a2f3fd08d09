"""HDF5 files: MVSEC, DSEC, and any group of x, y, t and p. h5py is imported on first use."""

import dataclasses
import math
import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, Self, Unpack

import numpy as np

from evbench.errors import DataError, LimitError, UsageError
from evbench.events import Events
from evbench.io.failures import check_file, naming, parsing
from evbench.io.formats import StrPath
from evbench.io.hdf5_array import check_array
from evbench.io.options import Options, ReadOptions, Size
from evbench.io.tables import Table, find_events, number_beside
from evbench.limits import MAX_EVENTS

_MVSEC_EVENTS = re.compile(r"davis/(left|right)/events")
_DSEC_ARRAYS = {"events/t", "t_offset", "ms_to_idx"}
_MVSEC_SIZE, _DSEC_SIZE = (346, 260), (640, 480)
# The search stops at runs of this many rows, and allows for events that are a little out of order.
_SEARCH_ROWS, _JITTER_ROWS = 2**13, 2**10


class _File:
    """An open file with its table of events."""

    def __init__(self, path: str, options: Options, cache_bytes: int) -> None:
        import h5py

        self.file = h5py.File(path, "r", locking=False, rdcc_nbytes=cache_bytes)
        self.arrays: dict[str, Any] = {}
        try:
            # This follows no link to another file.
            self.file.visititems(self._note)
            name, names = find_events(self.arrays, options)
            for array in names:
                check_array(array, self.arrays[array])
            for array, small in self.arrays.items():
                if array.endswith(("width", "height", "t_offset")):
                    check_array(array, small)
            if _MVSEC_EVENTS.fullmatch(name):
                columns, unit = options.columns or "xytp", options.time_unit or "s"
                options = dataclasses.replace(options, columns=columns, time_unit=unit)
            elif self.arrays.keys() >= _DSEC_ARRAYS and self.arrays["events/t"].dtype == "u4":
                options = dataclasses.replace(options, time_unit=options.time_unit or "us")
            offset = number_beside(self.arrays, name, "t_offset")
            self.table = Table(self.arrays, names, options, self._size(name), offset or 0)
            self.step = max(max(self.arrays[array].chunks or (1,)) for array in names)
        except BaseException:
            self.file.close()
            raise

    def _note(self, name: str, item: Any) -> None:
        if getattr(item, "shape", None) is not None:
            self.arrays[name] = item

    def _size(self, name: str) -> Size:
        for item in (self.file[name], self.file[name].parent, self.file):
            if (size := _attribute(item, "sensor_resolution", 2)) is not None:
                return size[1], size[0]
            width, height = _attribute(item, "width", 1), _attribute(item, "height", 1)
            if width and height:
                return width[0], height[0]
        if _MVSEC_EVENTS.fullmatch(name):
            images = self.arrays.get(name.removesuffix("events") + "image_raw")
            return _MVSEC_SIZE if images is None else (images.shape[2], images.shape[1])
        stated = (
            number_beside(self.arrays, name, "width"),
            number_beside(self.arrays, name, "height"),
        )
        is_dsec = self.arrays.keys() >= _DSEC_ARRAYS
        return _DSEC_SIZE if is_dsec and stated == (None, None) else stated


def _attribute(item: Any, name: str, count: int) -> list[int] | None:
    if name not in item.attrs:
        return None
    stored = item.attrs.get_id(name)
    if stored.dtype.kind not in "iuf" or stored.shape is None or math.prod(stored.shape) != count:
        return None
    return [int(value) for value in np.ravel(item.attrs[name])]


def decode(path: str, options: Options, whole: bool) -> Iterator[Events]:
    with parsing(path, "HDF5"):
        opened = _File(path, options, cache_bytes=0)  # each chunk is read once
        with opened.file:
            yield from opened.table.pieces(whole, opened.step)


class Hdf5Recording:
    """Events by time from a file too large to load. It can be pickled, and used after a fork."""

    def __init__(self, path: str, options: Options) -> None:
        self.path, self._options = path, options
        self._open: tuple[int, _File] | None = None
        self._probes: dict[int, int] = {}
        with self._table() as table:
            self._length = table.length
            if not table.length:
                raise DataError("the file holds no events")
            width, height = table.size
            if width is None or height is None:
                sizes = [(piece.width, piece.height) for piece in table.pieces(whole=False)]
                width, height = map(max, zip(*sizes, strict=True))
            table.size = options.width, options.height = self.width, self.height = width, height
            self.start = table.rows(0, _SEARCH_ROWS).start
            self.end = table.rows(max(table.length - _SEARCH_ROWS, 0), table.length).end

    @contextmanager
    def _table(self) -> Iterator[Table]:
        with naming(self.path), parsing(self.path, "HDF5"):
            if self._open is None or self._open[0] != os.getpid():
                self._open = os.getpid(), _File(self.path, self._options, cache_bytes=2**24)
            yield self._open[1].table

    def between(self, start: int, end: int) -> Events:
        """The events with `start <= t < end` µs, in a window with those bounds."""
        if end < start:
            raise UsageError(f"the window ends at {end} µs, before it starts at {start}")
        with self._table() as table:
            probed = {}

            def time(row: int) -> int:
                if row not in self._probes:
                    self._probes[row] = int(table.times(row, row + 1)[0])
                probed[row] = self._probes[row]
                return probed[row]

            marks = range(0, table.length, _SEARCH_ROWS)
            first, last = (bisect_left(marks, bound, key=time) for bound in (start, end))
            if any(probed[a] > probed[b] for a, b in pairwise(sorted(probed))):
                raise DataError("its events are not in order of time; use read or read_windows")
            low = max((first - 1) * _SEARCH_ROWS - _JITTER_ROWS, 0)
            high = max(last, 1) * _SEARCH_ROWS + _JITTER_ROWS
            if high - low > MAX_EVENTS:
                raise LimitError(f"the window is past the limit of {MAX_EVENTS:,} events")
            return table.rows(low, high).between(start, end)

    def __len__(self) -> int:
        return self._length

    def close(self) -> None:
        if self._open is not None:
            self._open[1].file.close()
            self._open = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_open": None}


def open_hdf5(path: StrPath, **options: Unpack[ReadOptions]) -> Hdf5Recording:
    """Open a time-sorted HDF5 recording. It has `width`, `height`, `start`, `end` and `len()`.

    Times include any `t_offset`. Without a stated or given sensor size, the file is read once.
    """
    with naming(os.fspath(path)):
        check_file(os.fspath(path))
    return Hdf5Recording(os.fspath(path), Options(**options))
