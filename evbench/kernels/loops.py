"""The CPU loops that drive a fold, compiled around its steps.

Each program encodes the pixels `low` to `high` of one window in a single call, without the GIL.
Numba drops the branches on a builder's arguments before it compiles.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from evbench.kernels.blocks import BLOCK, get, new_block, prefetch, put
from evbench.kernels.compiler import Kernel
from evbench.kernels.steps import Steps, constants_type, make_event

# Cells that take more room than this are fetched some events ahead of their update.
_CACHE_BYTES = 1 << 20
_AHEAD = 48


def _compiled(function: Callable[..., Any], check_bounds: bool = False) -> Any:
    # Without numba's runtime, a view of a cell costs no reference counting.
    return Kernel(function, _nrt=False, boundscheck=check_bounds or None)


def _accumulator(steps: Steps, *, planar: bool, banded: bool) -> Any:
    """A block of events is weighed in a loop that vectorises, then scattered in one that cannot.

    Planar cells are (channel, pixel). One of them is looked at after each block, and the loop gives
    up if it has passed `limit`. The choice is scattered, and the same for any bands.
    """
    weigh, update = (_compiled(step, steps.check_bounds) for step in (steps.weigh, steps.update))
    cached_cells = _CACHE_BYTES // steps.cell.itemsize

    def accumulate(events: Any, k: Any, cells: Any, low: int, high: int, limit: float) -> bool:
        x, y, t, p, width, start = events
        width = np.uint32(width & 0xFFFF)  # known to be small, its product is cheaper
        if not len(t):
            return True
        row = np.uint32(0), weigh(make_event(t[0] - start, p[0], 0, k.duration), k)
        block, picks = new_block(row), new_block(np.int64(0))
        for first in range(0, len(t), BLOCK):
            size = min(BLOCK, len(t) - first)
            for j in range(size):
                i = np.uint64(first + j)
                event = make_event(t[i] - start, p[i], first + j, k.duration)
                put(block, j, (np.uint32(y[i] * width + x[i]), weigh(event, k)))
            watched = get(block, (first * 0x9E3779B1 >> 24 & 0xFFFF) * size >> 16, row)[0]
            if banded:
                kept: Any = 0
                for j in range(size):
                    put(picks, kept, j)
                    kept += np.uint64(get(block, j, row)[0] - low) < np.uint64(high - low)
                size = kept
            for j in range(size):
                pixel, weighed = get(block, get(picks, j, j) if banded else j, row)
                if not planar and len(cells) > cached_cells:
                    soon = min(j + _AHEAD, size - 1)
                    prefetch(cells, get(block, get(picks, soon, j) if banded else soon, row)[0])
                update(cells[pixel], weighed, k)
            if planar and low <= watched < high:
                for channel in range(cells.shape[1]):
                    if abs(cells[watched, channel]) > limit:
                        return False
        return True

    return _compiled(accumulate)


@cache
def planar_program(steps: Steps, banded: bool) -> Any:
    """Updates go straight to the float32 output. Gives False if a value outgrows `limit`."""
    accumulate = _accumulator(steps, planar=True, banded=banded)
    constants = constants_type(steps.constants)

    def planar(x, y, t, p, start, end, values, out, low, high, limit):  # type: ignore[no-untyped-def]
        channels, height, width = out.shape
        planes = out.reshape(channels, height * width)
        for channel in range(channels):
            for pixel in range(np.uint64(low), np.uint64(high)):
                planes[channel, pixel] = 0
        k = constants(end - start, len(t), *values)
        return accumulate((x, y, t, p, width, start), k, planes.T, low, high, limit)

    return _compiled(planar).compiled


@cache
def dense_program(steps: Steps, banded: bool) -> Any:
    """Every cell is cleared and finished. `memory` is the bytes of `cells`."""
    accumulate = _accumulator(steps, planar=False, banded=banded)
    mixes, has_shortcut = steps.mix is not None, steps.shortcut is not None
    shortcut: Any = steps.shortcut and Kernel(steps.shortcut)
    mix: Any = steps.mix and _compiled(steps.mix, steps.check_bounds)
    finish = _compiled(steps.finish, steps.check_bounds)
    constants, size = constants_type(steps.constants), steps.cell.itemsize

    def dense(x, y, t, p, start, end, values, out, low, high, cells, memory):  # type: ignore[no-untyped-def]
        channels, height, width = out.shape
        planes = out.reshape(channels, height * width)
        for byte in range(np.uint64(low * size), np.uint64(high * size)):
            memory[byte] = 0
        k = constants(end - start, len(t), *values)
        accumulate((x, y, t, p, width, start), k, cells, low, high, 0.0)
        if mixes:
            mix(cells, width, k)
        if has_shortcut:
            shortcut(cells[low:high], k)
        for pixel in range(np.uint64(low), np.uint64(high)):
            finish(cells[pixel], planes[:, pixel], k)

    return _compiled(dense).compiled


@cache
def sparse_program(steps: Steps) -> Any:
    """Only cells with events are touched. `memory` holds `cells`, then a flag for each."""
    accumulate = _accumulator(steps, planar=False, banded=False)
    finish = _compiled(steps.finish, steps.check_bounds)
    constants, size = constants_type(steps.constants), steps.cell.itemsize

    def sparse(x, y, t, p, start, end, values, out, low, high, cells, memory):  # type: ignore[no-untyped-def]
        channels, height, width = out.shape
        planes = out.reshape(channels, height * width)
        k = constants(end - start, len(t), *values)
        for byte in range(size):
            memory[byte] = 0
        finish(cells[0], planes[:, 0], k)
        for channel in range(channels):
            empty = planes[channel, 0]
            for pixel in range(len(cells)):
                planes[channel, pixel] = empty
        unfinished = memory[len(cells) * size :]
        for i in range(len(t)):
            pixel = np.int64(y[i]) * width + x[i]
            unfinished[pixel] = True
            for byte in range(size):
                memory[np.uint64(pixel * size + byte)] = 0
        accumulate((x, y, t, p, width, start), k, cells, low, high, 0.0)
        for i in range(len(t)):
            pixel = np.int64(y[i]) * width + x[i]
            if unfinished[pixel]:
                unfinished[pixel] = False
                finish(cells[pixel], planes[:, pixel], k)

    return _compiled(sparse).compiled
