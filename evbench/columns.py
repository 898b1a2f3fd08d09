"""The names that people give to event columns, and the units of their clocks."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evbench.errors import DataError
from evbench.limits import MAX_TIMESTAMP_US

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}

_ROLES = {
    "x": "x xs xpos posx xaddr xcoord xcoordinate col column",
    "y": "y ys ypos posy yaddr ycoord ycoordinate row",
    "t": "t ts time times timestamp timestamps stamp",
    "p": "p ps pol pols polarity polarities on sign",
}
_UNITS = {
    "s": "s sec secs second seconds",
    "ms": "ms msec millisecond milliseconds",
    "us": "us usec microsecond microseconds",
    "ns": "ns nsec nanosecond nanoseconds",
}
_MEANINGS: dict[str, tuple[str, str | None]] = {
    **{
        name + word: ("t", unit)
        for name in _ROLES["t"].split()
        for unit, words in _UNITS.items()
        for word in words.split()
    },
    **{name + word: (name, None) for name in "xy" for word in ("px", "pixel", "pixels")},
    **{name: (role, None) for role, names in _ROLES.items() for name in names.split()},
}


def meaning(name: object) -> tuple[str | None, str | None]:
    """Which of x, y, t and p a column's name stands for, and any time unit that it states."""
    # U+FFFD is what is left of a µ that was not saved as UTF-8; dropped, it would turn µs into s.
    words = re.findall("[a-z]+", re.sub("[μ\ufffd]", "u", str(name).casefold()))
    role, unit = _MEANINGS.get("".join(words), (None, None))
    # t_s and `time (s)` state a unit, whereas ts and times do not.
    return role, "s" if role == "t" and words[-1] == "s" else unit


def find_columns(names: Sequence[object]) -> tuple[list[int], str | None]:
    """The positions of x, y, t and p among `names`, and any time unit that t's name states."""
    meanings = [meaning(name) for name in names]
    positions = []
    for role in "xytp":
        found = [index for index, (its_role, _) in enumerate(meanings) if its_role == role]
        if len(found) != 1:
            shown = ", ".join(repr(str(name)[:30]) for name in names[:12])
            raise DataError(f"{len(found) or 'no'} columns stand for {role} among {shown}")
        positions += found
    return positions, meanings[positions[2]][1]


def split_fraction(times: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.float64] | None]:
    """Whole units and the rest, apart, so that scaling epoch seconds loses no microsecond."""
    if times.dtype.kind in "iu":
        return times, None
    if times.dtype.kind != "f":
        raise DataError(f"t must be numbers, not {times.dtype}")
    if not np.isfinite(times).all():
        raise DataError(f"event {int(np.isfinite(times).argmin())} has no finite timestamp")
    whole = np.trunc(times, dtype=np.float64)
    return whole, times - whole


def microseconds(
    whole: NDArray[Any], fraction: NDArray[np.float64] | None, unit: str
) -> NDArray[np.int64]:
    """Times in `unit`, to the nearest microsecond."""
    scale = NANOSECONDS[unit]
    largest = max(int(whole.max(initial=0)), -int(whole.min(initial=0)))
    if largest * scale > MAX_TIMESTAMP_US * 1000 or largest >= 2**63 - 500:
        raise DataError(f"a time of {largest:.3g} {unit} is past the limit; check the time unit")
    ticks = whole.astype(np.int64)
    if unit == "ns":
        return (ticks + 500) // 1000
    if unit != "us":
        ticks *= scale // 1000
    if fraction is not None:
        ticks += np.floor(fraction * (scale // 1000) + 0.5).astype(np.int64)
    return ticks
