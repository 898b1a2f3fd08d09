"""Finding the table of events among a file's arrays, and reading it a run of rows at a time."""

import math
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from evbench.columns import find_columns, meaning, split_fraction
from evbench.errors import DataError, LimitError
from evbench.events import Events
from evbench.io.assembly import CHUNK_EVENTS, to_signs, wrap
from evbench.io.inference import SAMPLE_ROWS, Clock, ask_unit, infer_columns, stated_columns
from evbench.io.options import Options, Size, choose_stream
from evbench.limits import MAX_EVENTS, MAX_TIMESTAMP_US

_MAX_COLUMNS = 64
_MAX_ROW_BYTES = 1024
_WHOLE_ROWS = 2**26
_COMPACT = (("u1", "u2"), ("u1", "u2"), ("i4", "u4", "i8"), ("?", "i1", "u1"))


class Stored(Protocol):
    """An array, in memory or not. It is indexed by `()`, `[a:b]` and `[:, a:b]` only."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __getitem__(self, key: Any) -> Any: ...


def find_events(arrays: Mapping[str, Stored], options: Options) -> tuple[str, list[str]]:
    """The name of the table of events, and of its arrays: one, or else x, y, t and p."""
    groups = defaultdict(list)
    tables: dict[str, list[str]] = {}
    matrices: dict[str, list[str]] = {}
    for name, array in arrays.items():
        group, last = posixpath.split(name)
        if array.dtype.names and len(array.shape) == 1:
            (tables if _names_events(array.dtype.names) else matrices)[name] = [name]
        elif len(array.shape) == 2 and 4 <= array.shape[_column_axis(array)] <= _MAX_COLUMNS:
            matrices[name] = [name]
        if _is_vector(array) and not array.dtype.names:
            groups[group].append(last)
    for group, names in groups.items():
        # MATLAB saves a number such as t0 as a 1×1 matrix, which is no column beside longer ones.
        longer = [n for n in names if math.prod(arrays[posixpath.join(group, n)].shape) != 1]
        names = longer if _names_events(longer) else names
        if _names_events(names):
            tables[group or "/"] = [posixpath.join(group, names[i]) for i in find_columns(names)[0]]
    if len(matrices) > 1:
        matrices = {
            name: found
            for name, found in matrices.items()
            if "event" in posixpath.basename(name).lower() or name == options.stream
        }
    if not (candidates := tables or matrices):
        found = ", ".join(f"{name} {arrays[name].shape}" for name in list(arrays)[:8]) or "nothing"
        raise DataError(
            f"no events are among its arrays: {found}. Store columns named x, y, t and p, "
            "or an N×4 matrix named events, in this file: a link to another file is not followed"
        )
    name = choose_stream(candidates, options)
    return name, candidates[name]


def _names_events(names: Sequence[str]) -> bool:
    return {meaning(name)[0] for name in names} >= set("xytp")


def _is_vector(array: Stored) -> bool:
    return len(array.shape) == 1 or (len(array.shape) == 2 and min(array.shape) <= 1)


def _column_axis(array: Stored) -> int:
    """1 where each row is an event, and 0 where each column is."""
    rows, columns = array.shape
    return 0 if (rows == 4 and columns != 4) or rows <= _MAX_COLUMNS < columns else 1


def _run(array: Stored, axis: int, low: int, high: int) -> NDArray[Any]:
    return np.asarray(array[:, low:high] if axis else array[low:high])


class Table:
    """The events in the arrays that `find_events` names. `offset` is in microseconds."""

    def __init__(
        self,
        arrays: Mapping[str, Stored],
        names: Sequence[str],
        options: Options,
        size: Size,
        offset: int = 0,
    ) -> None:
        self.size, self.offset = options.size(*size), offset
        self._arrays = [arrays[name] for name in names]
        first = self._arrays[0]
        for name, array in zip(names, self._arrays, strict=True):
            plain = array.dtype.kind in "biuf" or (array.dtype.names and not array.dtype.hasobject)
            if not plain or array.dtype.itemsize > _MAX_ROW_BYTES:
                raise DataError(f"{name} holds {str(array.dtype)[:80]}, not numbers")
        if len(names) == 4:
            lengths = [math.prod(array.shape) for array in self._arrays]
            if len(set(lengths)) > 1:
                raise DataError(f"{', '.join(names)} differ in length: {lengths}")
            self.length, unit = lengths[0], meaning(posixpath.basename(names[2]))[1]
            self._positions = [0, 1, 2, 3]
        else:
            fields = first.dtype.names
            self._axis = 0 if fields else 1 - _column_axis(first)
            self.length = first.shape[self._axis]
            count = len(fields) if fields else first.shape[1 - self._axis]
            self._positions, unit = stated_columns(fields, count, options) or ([0, 1, 2, 3], "")
        self._clock = Clock(options.time_unit or unit or None)
        if self.length and unit == "":
            self._positions = infer_columns(self._columns(0, SAMPLE_ROWS))
        if self.length and self._clock.unit is None:
            self.times(0, SAMPLE_ROWS)  # the first rows settle the unit
        # These can be kept as they are read.
        self._compact = len(names) == 4 and all(
            array.dtype in kinds for array, kinds in zip(self._arrays, _COMPACT, strict=True)
        )

    def _columns(self, low: int, high: int) -> list[NDArray[Any]]:
        if len(self._arrays) == 4:
            return [self._vector(array, low, high) for array in self._arrays]
        rows = _run(self._arrays[0], self._axis, low, high)
        if fields := rows.dtype.names:
            return [rows[fields[position]] for position in self._positions]
        return [(rows if self._axis else rows.T)[position] for position in self._positions]

    @staticmethod
    def _vector(array: Stored, low: int, high: int) -> NDArray[Any]:
        return _run(array, int(array.shape[0] == 1 and len(array.shape) == 2), low, high).ravel()

    def _microseconds(self, times: NDArray[Any]) -> NDArray[np.int64]:
        if self._clock.unit is None and times.dtype == np.float32 and times.max() > 2**24:
            raise ask_unit("its times are float32, and too large for that to keep any decimals")
        microseconds = self._clock(*split_fraction(times))
        if self.offset:
            microseconds += self.offset
        return microseconds

    def times(self, low: int, high: int) -> NDArray[np.int64]:
        if len(self._arrays) == 4:
            return self._microseconds(self._vector(self._arrays[2], low, high))
        return self._microseconds(self._columns(low, high)[2])

    def rows(self, low: int, high: int) -> Events:
        high = min(high, self.length)
        if high <= low:
            return Events([], [], [], [], *self.size)
        x, y, t, p = self._columns(low, high)
        if self._compact and self._clock.unit == "us":
            signs = np.empty(len(p), np.int8)
            fits = p.dtype != np.uint8 or p.max() < 2
            if fits and to_signs(np.require(p.view(np.int8), requirements=("C", "W")), signs):
                x, y = (np.require(column, np.uint16, ("C", "W")) for column in (x, y))
                t = np.add(t, self.offset, dtype=np.int64) if self.offset else t
                t = np.require(t, np.int64, ("C", "W"))
                return wrap(x, y, t, signs, self.size)
        return Events(x, y, self._microseconds(t), p, *self.size)

    def pieces(self, whole: bool, step: int = 1) -> Iterator[Events]:
        """Every row, in runs that are a multiple of `step`."""
        if whole and self.length > MAX_EVENTS:
            raise LimitError(
                f"{self.length:,} events are past the limit of {MAX_EVENTS:,} "
                "for a file read whole; use windows"
            )
        step *= -(-(_WHOLE_ROWS if whole and self._compact else CHUNK_EVENTS) // step)
        for low in range(0, self.length, step):
            yield self.rows(low, low + step)


def number_beside(arrays: Mapping[str, Stored], table: str, name: str) -> int | None:
    """The whole number called `name` in the table's group, or in one above it."""
    while True:
        array = arrays.get(posixpath.join(table.strip("/"), name))
        if array is not None and math.prod(array.shape) == 1 and array.dtype.kind in "iuf":
            value = np.asarray(array[()]).item()
            if not abs(value) <= MAX_TIMESTAMP_US or value != int(value):
                raise DataError(f"{name} is {value}, not a whole number within the limits")
            return int(value)
        if not table.strip("/"):
            return None
        table = posixpath.dirname(table)


def decode_arrays(arrays: Mapping[str, Stored], options: Options, whole: bool) -> Iterator[Events]:
    table, names = find_events(arrays, options)
    size = number_beside(arrays, table, "width"), number_beside(arrays, table, "height")
    offset = number_beside(arrays, table, "t_offset") or 0
    return Table(arrays, names, options, size, offset).pieces(whole)
