"""The EVT2 and EVT3 encodings: words that set a time or a row, and words that emit events."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from evbench.io.assembly import Array
from evbench.kernels import kernel

# Places in the state that passes from block to block. The first two are -1 until they are known.
_HIGH, _ROW, _LOW, _BASE, _BASE_SIGN, UNPLACED = range(6)
_ADDR_Y, _ADDR_X, _VECT_BASE_X, _VECT_12, _VECT_8, _TIME_LOW, _TIME_HIGH = 0, 2, 3, 4, 5, 6, 8
_CD_ON = 1
_RUN_WORDS = 1024


def initial_state() -> Array:
    return np.array([-1, -1, 0, 0, 1, 0], np.int64)


@kernel
def _unwrap(value: int, previous: int, bits: int) -> int:
    """The count nearest to `previous` whose low bits are `value`."""
    return value + (max((previous - value + (1 << bits - 1)) >> bits, 0) << bits)


@kernel
def unpack_evt2(words: Array, state: Array, x: Array, y: Array, t: Array, p: Array) -> int:
    high, start, done = state[_HIGH], 0, 0
    while high < 0 and start < len(words) and words[start] >> 28 != _TIME_HIGH:
        state[UNPLACED] += words[start] >> 28 <= _CD_ON
        start += 1
    # A run's events are gathered first, so that the loop that splits their bits vectorises.
    kept = np.empty(_RUN_WORDS, np.uint32)
    for low in range(start, len(words), _RUN_WORDS):
        run, n = words[low : low + _RUN_WORDS], np.uint64(0)
        xs, ys, ts, ps = x[done:], y[done:], t[done:], p[done:]
        for i in range(len(run)):
            word = np.int64(run[i])
            if word >> 28 <= _CD_ON:
                kept[n], ts[n] = word, high
                n += np.uint64(1)
            elif word >> 28 == _TIME_HIGH:
                high = _unwrap(int(word & 0xFFFFFFF), high, 28)
        for i in range(np.int64(n)):
            xs[i], ys[i] = kept[i] >> 11 & 0x7FF, kept[i] & 0x7FF
            ts[i], ps[i] = ts[i] << 6 | kept[i] >> 22 & 0x3F, (kept[i] >> 27 & 2) - 1
        done += int(np.int64(n))
    state[_HIGH] = high
    return done


@kernel
def room_for_evt3(words: Array) -> int:
    """At least as many events as the words emit, and one more for a write that is not kept."""
    vectors = 0
    for i in range(len(words)):
        vectors += words[i] >> 13 == _VECT_12 >> 1
    return len(words) + 11 * vectors + 1


@kernel
def unpack_evt3(words: Array, state: Array, x: Array, y: Array, t: Array, p: Array) -> int:
    start = 0
    while min(state[_HIGH], state[_ROW]) < 0 and start < len(words):
        state[UNPLACED] += _follow_evt3(words[start : start + 1], state, x, y, t, p)
        start += 1
    return _follow_evt3(words[start:], state, x, y, t, p)


@kernel
def _follow_evt3(words: Array, state: Array, x: Array, y: Array, t: Array, p: Array) -> int:
    high, row, low = state[_HIGH], state[_ROW], state[_LOW]
    base, base_sign = state[_BASE], state[_BASE_SIGN]
    time, n = high << 12 | low, np.uint64(0)
    for i in range(len(words)):
        word = np.int64(words[i])
        kind, address = word >> 12, word & 0x7FF
        if kind <= _ADDR_X:
            # Rows and columns alternate unpredictably, so both are handled without a branch.
            row ^= (row ^ address) & (kind - _ADDR_Y - 1) >> 63
            x[n], y[n], t[n], p[n] = address, row, time, (word >> 10 & 2) - 1
            n += np.uint64(kind >> 1)
        elif kind == _VECT_BASE_X:
            base, base_sign = address, (word >> 10 & 2) - 1
        elif kind <= _VECT_8:
            length = 12 if kind == _VECT_12 else 8
            mask = word & (1 << length) - 1
            while mask:
                column = base + trailing_zeros(mask)  # type: ignore[call-arg]
                x[n], y[n], t[n], p[n] = column, row, time, base_sign
                n += np.uint64(1)
                mask &= mask - 1
            base += length
        elif kind == _TIME_LOW:
            time = high << 12 | word & 0xFFF
        elif kind == _TIME_HIGH and word & 0xFFF != (high & 0xFFF if high >= 0 else -1):
            high = _unwrap(int(word & 0xFFF), high, 12)
            time = high << 12
    state[_HIGH], state[_ROW], state[_LOW] = high, row, time & 0xFFF
    state[_BASE], state[_BASE_SIGN] = base, base_sign
    return int(np.int64(n))
