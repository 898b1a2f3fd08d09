"""HATS: histograms of averaged time surfaces. Events read their neighbours, so it is no fold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np

from evbench import Events, Range, Representation, UsageError
from evbench.kernels import kernel
from evbench_plugins.representations.base import Milliseconds

# A tile's memory is rescaled before a weight passes e to this power.
_LARGEST_POWER = 100.0


@kernel
def _add_surfaces(events: Any, cell: int, span: float, rate: float, sums: Any, counts: Any) -> None:
    """Sum the events' time surfaces into `sums`, as (polarity, tile row, tile column, dy, dx).

    Each pixel remembers Σ exp((t - origin)·rate) over its events of the last `span`, so that a
    surface is one scaled patch of that memory, however many events lie behind it.
    """
    x, y, t, p = events
    radius = sums.shape[3] // 2
    memory = np.zeros((2, sums.shape[1], sums.shape[2], cell, cell))
    remembered = np.zeros(memory.shape, np.uint32)
    origins = np.zeros(counts.shape, np.int64)
    oldest = 0
    for i in range(len(t)):
        while t[i] - t[oldest] > span:
            tile, row, column = _locate(x[oldest], y[oldest], p[oldest], cell)
            remembered[tile][row, column] -= 1
            weight = math.exp((t[oldest] - t[0] - origins[tile]) * rate)
            left = max(memory[tile][row, column] - weight, 0.0)
            memory[tile][row, column] = left if remembered[tile][row, column] else 0.0
            oldest += 1
        tile, row, column = _locate(x[i], y[i], p[i], cell)
        near, surface = memory[tile], sums[tile]
        power = (t[i] - t[0] - origins[tile]) * rate
        if power > _LARGEST_POWER:
            fade = math.exp(-power)
            for v in range(cell):
                for u in range(cell):
                    near[v, u] *= fade
            origins[tile], power = t[i] - t[0], 0.0
        weight = math.exp(power)
        near[row, column] += weight
        remembered[tile][row, column] += 1
        counts[tile] += 1
        fade = 1 / weight
        for v in range(max(row - radius, 0), min(row + radius + 1, cell)):
            for u in range(max(column - radius, 0), min(column + radius + 1, cell)):
                dy, dx = np.uint64(v - row + radius), np.uint64(u - column + radius)
                surface[dy, dx] += near[np.uint64(v), np.uint64(u)] * fade


@kernel
def _locate(x: int, y: int, p: int, cell: int) -> Any:
    """An event's polarity and tile, and its row and column in the tile."""
    return (int(p < 0), y // cell, x // cell), int(y % cell), int(x % cell)


@kernel
def _draw(sums: Any, counts: Any, cell: int, mosaic: bool, out: Any) -> None:
    side, (height, width) = sums.shape[3], out.shape[1:]
    for tile in np.ndindex(counts.shape):
        off, top, left = tile[0], tile[1] * cell, tile[2] * cell
        rows, columns = min(cell, height - top), min(cell, width - left)
        for dy in range(side if counts[tile] else 0):
            for dx in range(side):
                value = sums[tile][dy, dx] / counts[tile]
                if mosaic:
                    row = min(max(dy + (rows - side) // 2, 0), rows - 1)
                    column = min(max(dx + (columns - side) // 2, 0), columns - 1)
                    out[off, top + row, left + column] += value
                else:
                    for row in range(top, top + rows):
                        for column in range(left, left + columns):
                            out[(off * side + dy) * side + dx, row, column] = value


@dataclass(frozen=True)
class Hats(Representation):
    """Each tile's average time surface, for ON and OFF (HATS, Sironi 2018).

    Tiles are `cell` pixels a side. A surface reaches `radius` pixels and `span_ms` back, and decays
    with `tau_ms`. `layout=mosaic` draws each average in the middle of its tile; `layout=channels`
    gives every offset a channel, constant over the tile.
    """

    thread_safe: ClassVar[bool] = True

    cell: Annotated[int, Range(1, 64)] = 10
    radius: Annotated[int, Range(0, 15)] = 3
    span_ms: Milliseconds = 100.0
    tau_ms: Milliseconds = 1e6
    layout: Literal["mosaic", "channels"] = "mosaic"

    def __post_init__(self) -> None:
        super().__post_init__()
        if 2 * self.radius >= self.cell:
            side = 2 * self.radius + 1
            raise UsageError(f"radius={self.radius} needs cell={side} or more, not {self.cell}")

    def channel_names(self) -> Sequence[str]:
        if self.layout == "mosaic":
            return "on", "off"
        side = range(2 * self.radius + 1)
        return [f"{sign}_y{dy}_x{dx}" for sign in ("on", "off") for dy in side for dx in side]

    def encode_into(self, events: Events, out: Any) -> None:
        self.check_out(events, out)
        tiles = 2, math.ceil(events.height / self.cell), math.ceil(events.width / self.cell)
        side = 2 * self.radius + 1
        sums, counts = np.zeros((*tiles, side, side)), np.zeros(tiles, np.int64)
        span, rate = round(self.span_ms * 1000, 6), 1 / (1000 * self.tau_ms)
        _add_surfaces(events.columns, self.cell, span, rate, sums, counts)
        out.fill(0)
        _draw(sums, counts, self.cell, self.layout == "mosaic", out)
