"""From blocks of a binary format to Events, with no copy between the decoder and the result."""

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evbench.events import Events
from evbench.io.options import Size
from evbench.kernels import kernel
from evbench.limits import MAX_SENSOR_SIDE, MAX_TIMESTAMP_US

log = logging.getLogger(__name__)

CHUNK_EVENTS = 2**18
_LARGEST_PIECE = 2**28
_NO_ROOM: NDArray[Any] = np.empty(0)

Array = NDArray[Any]
Unpack = Callable[[Any, Array, Array, Array, Array, Array], int]
"""(block, state, x, y, t, p): writes events to the start of the columns, and returns how many."""


def assemble(
    blocks: Iterable[tuple[Any, int]], unpack: Unpack, state: Array, size: Size, expected: int
) -> Iterator[Events]:
    """Decode blocks, each given with the room that it needs, into pieces of about `expected`.

    Room that is never written costs no memory, so `expected` may be generous.
    """
    expected = min(expected, _LARGEST_PIECE)
    room = used = 0
    x = y = t = p = _NO_ROOM
    for block, needed in blocks:
        if not needed:
            continue
        if used + needed > room:
            if used:
                yield wrap(x[:used], y[:used], t[:used], p[:used], size)
            room, used = max(needed, expected), 0
            x, y = np.empty(room, np.uint16), np.empty(room, np.uint16)
            t, p = np.empty(room, np.int64), np.empty(room, np.int8)
        used += unpack(block, state, x[used:], y[used:], t[used:], p[used:])
    if used:
        yield wrap(x[:used], y[:used], t[:used], p[:used], size)


def wrap(x: Array, y: Array, t: Array, p: Array, size: Size) -> Events:
    """Check and keep non-empty columns of the types in `Events`, where p is known to be ±1."""
    right, bottom, ordered = _survey(x, y, t)
    if ordered or _reorder_neighbours(x, y, t, p):
        start, end = int(t[0]), int(t[-1])
        if (
            right < (size[0] or MAX_SENSOR_SIDE)
            and bottom < (size[1] or MAX_SENSOR_SIDE)
            and max(end, -start) <= MAX_TIMESTAMP_US
        ):
            width, height = size[0] or right + 1, size[1] or bottom + 1
            return Events.trusted(x, y, t, p, width, height, start, end)
    # The constructor sorts, or else words what is wrong.
    return Events(x, y, t, p, *size)


@kernel
def _survey(x: Array, y: Array, t: Array) -> tuple[Any, Any, bool]:
    right = bottom = np.uint16(0)
    for i in range(len(x)):
        right, bottom = max(right, x[i]), max(bottom, y[i])
    return right, bottom, _is_ordered(t)


@kernel
def _is_ordered(t: Array) -> bool:
    later, back = t[1:], False
    for i in range(len(later)):
        back |= later[i] < t[i]
    return not back


@kernel
def _reorder_neighbours(x: Array, y: Array, t: Array, p: Array) -> bool:
    """A stable insertion sort for a camera's jitter. It gives up, and says so, on anything more."""
    budget = 8 * len(t)
    for i in range(1, len(t)):
        if t[i] < t[i - 1]:
            event, j = (x[i], y[i], t[i], p[i]), i
            while j and t[j - 1] > event[2]:
                x[j], y[j], t[j], p[j] = x[j - 1], y[j - 1], t[j - 1], p[j - 1]
                j -= 1
            x[j], y[j], t[j], p[j] = event
            budget -= i - j
            if budget < 0:
                return False
    return True


@kernel
def to_signs(polarities: Array, signs: Array) -> bool:
    """Write int8 polarities as ±1, and say whether they were all 0/1 or all ±1."""
    low = high = np.int8(1)
    zero = False
    for i in range(len(polarities)):
        value = polarities[i]
        low, high, zero = min(low, value), max(high, value), zero | (value == 0)
        signs[i] = 1 if value > 0 else -1
    return bool(high == 1 and (low >= 0 or (low == -1 and not zero)))


@kernel
def unwrap_32_bits(t: Array, state: Array) -> None:
    """Continue a 32-bit clock past its wraps. `state[0]` is the last time, unwrapped."""
    if not len(t) or (state[0] <= t[0] and _is_ordered(t)):
        state[0] = t[-1] if len(t) else state[0]
        return
    last = state[0]
    for i in range(len(t)):
        # The lap that brings it nearest to the time before.
        last = t[i] = t[i] + (max((last - t[i] + 2**31) >> 32, 0) << 32)
    state[0] = last


@lru_cache  # a file that is read in several passes says so once
def report_left_out(path: str, count: int, reason: str) -> None:
    if count:
        log.warning("%s: left out %s events %s", path, f"{count:,}", reason)
