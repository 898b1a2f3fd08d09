"""The EVT2 and EVT3 encodings: words that set a time or a row, and words that emit events.

The kind of the next word cannot be predicted, so the loops write an event for every word and
keep it or not, instead of branching.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from evbench.io.assembly import Array
from evbench.kernels import kernel

# Places in the state that passes from block to block. The first two are -1 until they are known.
_HIGH, _ROW, _LOW, _BASE, _BASE_SIGN, UNPLACED = range(6)
_ADDR_Y, _ADDR_X, _VECT_BASE_X, _VECT_12, _VECT_8, _TIME_LOW, _TIME_HIGH = 0, 2, 3, 4, 5, 6, 8


def initial_state() -> Array:
    return np.array([-1, -1, 0, 0, 1, 0], np.int64)


@kernel
def _unwrap(value: int, previous: int, bits: int) -> int:
    """The count nearest to `previous` whose low bits are `value`."""
    return value + (max((previous - value + (1 << bits - 1)) >> bits, 0) << bits)


@kernel
def unpack_evt2(words: Array, state: Array, x: Array, y: Array, t: Array, p: Array) -> int:
    high, start, n = state[_HIGH], 0, np.uint64(0)
    while high < 0 and start < len(words) and words[start] >> 28 != _TIME_HIGH:
        state[UNPLACED] += words[start] >> 28 < 2
        start += 1
    words = words[start:]
    for i in range(len(words)):
        word = np.int64(words[i])
        kind = word >> 28
        if kind == _TIME_HIGH:
            high = _unwrap(word & 0xFFFFFFF, high, 28)
        x[n], y[n] = word >> 11 & 0x7FF, word & 0x7FF
        t[n], p[n] = high << 6 | word >> 22 & 0x3F, kind * 2 - 1
        n += np.uint64(kind < 2)
    state[_HIGH] = high
    return int(np.int64(n))


@kernel
def room_for_evt3(words: Array) -> int:
    """At least as many events as the words emit, and one more for a write that is not kept."""
    vectors = 0
    for i in range(len(words)):
        vectors += words[i] >> 13 == _VECT_12 >> 1
    return len(words) + 11 * vectors + 1


@kernel
def unpack_evt3(words: Array, state: Array, x: Array, y: Array, t: Array, p: Array) -> int:
    high, row, low = state[_HIGH], state[_ROW], state[_LOW]
    base, base_sign = state[_BASE], state[_BASE_SIGN]
    time, placed, n = high << 12 | low, min(high, row) >= 0, np.uint64(0)
    for i in range(len(words)):
        word = np.int64(words[i])
        kind, address, sign = word >> 12, word & 0x7FF, (word >> 10 & 2) - 1
        row = address if kind == _ADDR_Y else row
        x[n], y[n], t[n], p[n] = address, row, time, sign
        n += np.uint64(kind == _ADDR_X)
        if kind <= _ADDR_X and placed:
            continue
        if kind == _VECT_BASE_X:
            base, base_sign = address, sign
        elif kind >> 1 == _VECT_12 >> 1:
            length = 12 if kind == _VECT_12 else 8
            mask = word & (1 << length) - 1
            while mask:
                x[n], y[n], t[n], p[n] = base + trailing_zeros(mask), row, time, base_sign
                n += np.uint64(1)
                mask &= mask - 1
            base += length
        elif kind == _TIME_LOW:
            low = word & 0xFFF
        elif kind == _TIME_HIGH:
            previous, high = high, _unwrap(word & 0xFFF, high, 12)
            low = low if high == previous else 0
        time = high << 12 | low
        if not placed:
            state[UNPLACED] += np.int64(n)
            placed, n = min(high, row) >= 0, np.uint64(0)
    state[_HIGH], state[_ROW], state[_LOW] = high, row, low
    state[_BASE], state[_BASE_SIGN] = base, base_sign
    return int(np.int64(n))
