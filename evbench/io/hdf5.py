"""HDF5 files: MVSEC, DSEC, and any group of x, y, t and p. h5py is imported on first use."""

import dataclasses
import math
import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self, Unpack

import numpy as np

from evbench.errors import DataError, LimitError
from evbench.events import Events
from evbench.io.failures import check_block, check_file, naming, optional, parsing
from evbench.io.formats import StrPath
from evbench.io.options import Options, ReadOptions, Size
from evbench.io.tables import Table, find_events, number_beside
from evbench.limits import MAX_EVENTS

_MVSEC_EVENTS = re.compile(r"davis/(left|right)/events")
_MVSEC_SIZE, _DSEC_SIZE = (346, 260), (640, 480)
_SEARCH_ROWS = 2**13


class _File:
    """An open file with its table of events."""

    def __init__(self, path: str, options: Options) -> None:
        import h5py

        self.file = h5py.File(path, "r", locking=False, rdcc_nbytes=2**24)
        self.arrays: dict[str, Any] = {}
        try:
            # This follows no link to another file.
            self.file.visititems(self._note)
            name, names = find_events(self.arrays, options)
            for array in names:
                _check_array(array, self.arrays[array])
            for array, small in self.arrays.items():
                if array.endswith(("width", "height", "t_offset")):
                    _check_array(array, small)
            if _MVSEC_EVENTS.fullmatch(name):
                columns, unit = options.columns or "xytp", options.time_unit or "s"
                options = dataclasses.replace(options, columns=columns, time_unit=unit)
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
        is_dsec = {"events/t", "t_offset", "ms_to_idx"} <= self.arrays.keys()
        return _DSEC_SIZE if is_dsec and stated == (None, None) else stated


def _attribute(item: Any, name: str, count: int) -> list[int] | None:
    if name not in item.attrs:
        return None
    stored = item.attrs.get_id(name)
    if stored.dtype.kind not in "iuf" or stored.shape is None or math.prod(stored.shape) != count:
        return None
    return [int(value) for value in np.ravel(item.attrs[name])]


def _check_array(name: str, array: Any) -> None:
    """Refuse an array whose values are in another file, or nowhere, or need a missing codec."""
    import h5py

    if array.is_virtual or array.external:
        raise DataError(f"{name} is stored in another file, which evbench does not follow")
    if array.dtype.hasobject:
        raise DataError(f"{name} holds objects, not numbers")
    if array.chunks:
        check_block(math.prod(array.chunks) * array.dtype.itemsize, f"a chunk of {name}")
        chunks = math.prod(-(-a // b) for a, b in zip(array.shape, array.chunks, strict=True))
        stored = array.id.get_num_chunks() >= chunks
    else:
        stored = array.nbytes <= array.id.get_storage_size() <= array.file.id.get_filesize()
    if not stored:
        raise DataError(f"{name} claims a shape of {array.shape}, but the file does not hold it")
    settings = array.id.get_create_plist()
    for code, *_, label in map(settings.get_filter, range(settings.get_nfilters())):
        if not h5py.h5z.filter_avail(code):
            codec = f"{label.decode(errors='replace')[:30]} (filter {code})"
            optional("hdf5plugin", f"its compression, {codec},")
            if not h5py.h5z.filter_avail(code):
                raise DataError(f"{name} is compressed with {codec}, which is not installed")


def decode(path: str, options: Options, whole: bool) -> Iterator[Events]:
    with parsing(path, "HDF5"):
        opened = _File(path, options)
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
            self.start, self.end = self._time(table, 0), self._time(table, table.length - 1)

    @contextmanager
    def _table(self) -> Iterator[Table]:
        with naming(self.path), parsing(self.path, "HDF5"):
            if self._open is None or self._open[0] != os.getpid():
                self._open = os.getpid(), _File(self.path, self._options)
            yield self._open[1].table

    def _time(self, table: Table, row: int) -> int:
        if row not in self._probes:
            self._probes[row] = int(table.times(row, row + 1)[0])
        return self._probes[row]

    def _first_from(self, table: Table, time: int) -> int:
        marks = range(0, table.length, _SEARCH_ROWS)
        low = marks[max(bisect_left(marks, time, key=lambda row: self._time(table, row)) - 1, 0)]
        return low + int(np.searchsorted(table.times(low, low + _SEARCH_ROWS), time))

    def between(self, start: int, end: int) -> Events:
        """The events with `start <= t < end` µs, in a window with those bounds."""
        with self._table() as table:
            low, high = self._first_from(table, start), self._first_from(table, end)
            if high - low > MAX_EVENTS:
                raise LimitError(f"the window is past the limit of {MAX_EVENTS:,} events")
            # The margin takes in a camera's jitter, which can mislead the search by a few rows.
            low, high = max(low - _SEARCH_ROWS // 8, 0), high + _SEARCH_ROWS // 8
            events = table.rows(low, high)
            times = [self._probes[row] for row in sorted(self._probes)]
            if times != sorted(times):
                raise DataError("its events are not in order of time; use read or read_windows")
            return events.between(start, end)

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
