"""The one form in which evbench holds events."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evbench.columns import find_columns, microseconds, split_fraction
from evbench.errors import DataError, UsageError
from evbench.limits import MAX_SENSOR_SIDE, MAX_TIMESTAMP_US, check_sensor

_COLUMN_TYPES = tuple(map(np.dtype, (np.uint16, np.uint16, np.int64, np.int8)))
# A transform asks about the same names for every sample.
_find_columns = lru_cache(maxsize=16)(find_columns)


class Events:
    """A window of events: read-only columns, sorted by time.

    `x` and `y` are uint16 pixels, `t` is int64 microseconds and `p` is int8 ±1. `start` and `end`
    bound the window, both inclusive; by default they are the first and last timestamp. A missing
    sensor size is the smallest that holds the events. The caller's arrays are copied.
    """

    __slots__ = ("end", "height", "p", "start", "t", "width", "x", "y")

    x: NDArray[np.uint16]
    y: NDArray[np.uint16]
    t: NDArray[np.int64]
    p: NDArray[np.int8]
    width: int
    height: int
    start: int
    end: int

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        t: ArrayLike,
        p: ArrayLike,
        width: int | None = None,
        height: int | None = None,
        start: int | None = None,
        end: int | None = None,
    ) -> None:
        xs, ys, ts, ps = map(_whole_numbers, "xytp", (x, y, t, p))
        if not len(xs) == len(ys) == len(ts) == len(ps):
            raise DataError(
                f"columns differ in length: x {len(xs)}, y {len(ys)}, t {len(ts)}, p {len(ps)}"
            )
        xs, width = _pixels("x", xs, "width", width)
        ys, height = _pixels("y", ys, "height", height)
        check_sensor(width, height)
        columns: list[NDArray[Any]] = [xs, ys, _times(ts), _signs(ps)]
        if (columns[2][1:] < columns[2][:-1]).any():
            order = np.argsort(columns[2], kind="stable")
            columns = [column[order] for column in columns]
        self._fill(columns, width, height, *_bounds(columns[2], start, end))

    @classmethod
    def from_table(cls, table: Any, width: int | None = None, height: int | None = None) -> Self:
        """Events from a structured array (as in tonic), a DataFrame or a mapping of columns.

        Names may be in any case and order, or spelled out (`timestamp`, `polarity`). Times are
        whole microseconds unless their name states a unit, as `t_s` or `time (ms)` do.
        """
        names = table.keys() if hasattr(table, "keys") else np.asarray(table).dtype.names
        if names is None:
            raise DataError("the table has no column names; use Events(x=, y=, t=, p=)")
        names = tuple(names)
        positions, unit = _find_columns(names)
        x, y, t, p = (np.asarray(table[names[position]]) for position in positions)
        return cls(x, y, microseconds(*split_fraction(t), unit) if unit else t, p, width, height)

    @classmethod
    def trusted(
        cls,
        x: NDArray[Any],
        y: NDArray[Any],
        t: NDArray[Any],
        p: NDArray[Any],
        width: int,
        height: int,
        start: int,
        end: int,
    ) -> Self:
        """Wrap contiguous columns that already have the types, order and range of `Events`.

        Nothing is checked or copied, and kernels index memory by these coordinates.
        """
        events = cls.__new__(cls)
        events._fill((x, y, t, p), width, height, start, end)
        return events

    def _fill(self, columns: Sequence[NDArray[Any]], *geometry: int) -> None:
        for name, given, kind in zip("xytp", columns, _COLUMN_TYPES, strict=True):
            column = np.ascontiguousarray(given, kind)  # kernels take the layout for granted
            column.setflags(write=False)
            object.__setattr__(self, name, column)
        for name, value in zip(("width", "height", "start", "end"), geometry, strict=True):
            object.__setattr__(self, name, int(value))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("Events are read-only; build new ones")

    def __reduce__(self) -> tuple[Any, ...]:
        return self.trusted, (*self.columns, self.width, self.height, self.start, self.end)

    def __len__(self) -> int:
        return len(self.t)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Events)
            and (self.width, self.height) == (other.width, other.height)
            and (self.start, self.end) == (other.start, other.end)
            and all(map(np.array_equal, self.columns, other.columns))
        )

    def __repr__(self) -> str:
        return f"Events({len(self):,} on {self.width}×{self.height}, {self.start} to {self.end} µs)"

    @property
    def columns(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any]]:
        return self.x, self.y, self.t, self.p

    @property
    def duration(self) -> int:
        return self.end - self.start

    def __getitem__(self, rows: slice) -> Events:
        """Consecutive events, bounded by their own first and last timestamp."""
        if not isinstance(rows, slice) or rows.step not in (None, 1):
            raise TypeError("Events take a slice with no step; use where() for a mask")
        return self._take(rows, *_bounds(self.t[rows], None, None))

    def where(self, keep: NDArray[np.bool_]) -> Events:
        """The events that a mask keeps, in the same window."""
        keep = np.asarray(keep)
        if keep.dtype != np.bool_ or keep.shape != self.t.shape:
            raise UsageError(
                f"where takes one boolean for each of the {len(self):,} events, "
                f"not {keep.dtype} of shape {keep.shape}"
            )
        return self._take(np.flatnonzero(keep), self.start, self.end)

    def between(self, start: int, end: int) -> Events:
        """The events with `start <= t < end`, in a window with those bounds."""
        low, high = np.searchsorted(self.t, [start, end])
        return self._take(slice(low, high), start, end)

    def _take(self, rows: slice | NDArray[np.intp], start: int, end: int) -> Events:
        x, y, t, p = (column[rows] for column in self.columns)
        return Events.trusted(x, y, t, p, self.width, self.height, start, end)

    @staticmethod
    def concatenate(pieces: Sequence[Events]) -> Events:
        """Merge windows that share a clock into one that spans them all."""
        if not pieces:
            raise UsageError("there are no windows to concatenate")
        x, y, t, p = map(np.concatenate, zip(*(piece.columns for piece in pieces), strict=True))
        return Events(
            x,
            y,
            t,
            p,
            width=max(piece.width for piece in pieces),
            height=max(piece.height for piece in pieces),
            start=min(piece.start for piece in pieces),
            end=max(piece.end for piece in pieces),
        )

    def windows(self, *, us: int | None = None, count: int | None = None) -> Iterator[Events]:
        """Cut into windows of `us` microseconds or of `count` events.

        Every event falls in exactly one window, so the last may be short. Time windows lie on a
        fixed grid from `start`; those without events are passed over.
        """
        us, count = window_length(us, count)
        done = 0
        while done < len(self):
            if us:
                opens = self.start + (int(self.t[done]) - self.start) // us * us
                window = self.between(opens, opens + us)
            else:
                window = self[done : done + (count or 0)]
            done += len(window)
            yield window


def window_length(us: float | None, count: float | None) -> tuple[int | None, int | None]:
    """The one that is given, as an integer."""
    length = us or count or 0
    if (us is None) == (count is None) or length < 1:
        raise UsageError("give one positive window length: in microseconds or in events")
    if length % 1:
        raise UsageError(f"a window's length must be a whole number, not {length}; round it")
    return (int(length), None) if us else (None, int(length))


def _whole_numbers(name: str, values: ArrayLike) -> NDArray[Any]:
    column = np.asarray(values)
    if column.ndim != 1 or column.dtype.kind not in "biuf":
        raise DataError(
            f"{name} must be one column of numbers, not {column.dtype} of shape {column.shape}"
        )
    if column.dtype.kind == "f":
        broken = ~np.isfinite(column) | (column != np.floor(column))
        if broken.any():
            row = int(broken.argmax())
            unit = " of microseconds (convert seconds: round(t * 1e6))" if name == "t" else ""
            raise DataError(f"event {row} has {name} = {column[row]}, not a whole number{unit}")
    return column


def _pixels(
    name: str, column: NDArray[Any], side: str, given: int | None
) -> tuple[NDArray[np.uint16], int]:
    # A table's columns are interleaved, and each scan of one costs as much as this copy.
    column = np.ascontiguousarray(column)
    size = _extent(name, column, side, given)
    return column.astype(np.uint16), size


def _extent(name: str, column: NDArray[Any], side: str, given: int | None) -> int:
    """The sensor's size along one axis, once every coordinate is known to lie inside it."""
    if given is not None and given != int(given):
        raise DataError(f"{side} must be a whole number, not {given!r}")
    if not len(column):
        return 1 if given is None else int(given)
    size = MAX_SENSOR_SIDE if given is None else int(given)
    # A negative integer sets the top bit, so one scan finds both kinds of stray.
    if column.dtype.kind in "iu" and column.itemsize > 1 and given is not None:
        unsigned = column.view(column.dtype.str.replace("i", "u"))
        if int(unsigned.max()) < min(size, MAX_SENSOR_SIDE):
            return size
    lowest, highest = int(column.min()), int(column.max())
    if lowest < 0 or highest >= size:
        row = int(column.argmin() if lowest < 0 else column.argmax())
        sensor = (
            f"the largest {side}, {size}" if given is None else f"the sensor's {side} of {size}"
        )
        raise DataError(f"event {row} has {name} = {int(column[row])}, outside {sensor}")
    return highest + 1 if given is None else size


def _times(column: NDArray[Any]) -> NDArray[np.int64]:
    # Signed integers survive the cast, and `_bounds` checks their ends once they are sorted.
    if len(column) and column.dtype.kind != "i":
        _check_times(int(column.min()), int(column.max()))
    return column.astype(np.int64)


def _check_times(first: int, last: int) -> None:
    if max(last, -first) > MAX_TIMESTAMP_US:
        raise DataError(f"timestamps are past the limit of ±{MAX_TIMESTAMP_US} µs")


def _signs(column: NDArray[Any]) -> NDArray[np.int8]:
    column, lowest = np.ascontiguousarray(column), 0
    if len(column) and column.dtype.kind != "b":
        lowest, highest = int(column.min()), int(column.max())
        if lowest < -1 or highest > 1 or (lowest == -1 and not column.all()):
            found = np.unique(column)[:5].tolist()
            raise DataError(f"polarity must be 0/1, ±1 or boolean, but it holds {found}")
    signs = column.astype(np.int8)
    if lowest >= 0:
        signs += signs
        signs -= 1
    return signs


def _bounds(t: NDArray[np.int64], start: int | None, end: int | None) -> tuple[int, int]:
    first, last = (int(t[0]), int(t[-1])) if len(t) else (start or end or 0, end or start or 0)
    start = first if start is None else int(start)
    end = last if end is None else int(end)
    if start > end or (len(t) and (start > first or end < last)):
        raise DataError(
            f"the window {start} to {end} µs does not hold events from {first} to {last}"
        )
    _check_times(start, end)
    return start, end
