"""Encodes one window with a fold on the CPU, by the loop that suits it."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import typeof
from numpy.typing import NDArray

from evbench.events import Events
from evbench.kernels import loops, threads
from evbench.kernels.blocks import CACHE_LINE
from evbench.kernels.steps import Steps
from evbench.limits import check_tensor

# With fewer events than one for this many pixels, only the pixels with events are visited.
_SPARSE_PIXELS = 8
# Each thread reads every event and keeps those of its own rows. That repays only once the cells
# have outgrown the processor's cache.
_BANDED_EVENTS = 1 << 19
_BANDED_BYTES = 8 << 20
_MAX_BANDS = 8
# A thread keeps its cells for the next window: fresh memory costs a page fault every 4 kB.
_KEPT_BYTES = 128 << 20

_scratch = threading.local()


class Encoder:
    """With a `float32_limit`, the output itself serves as the cells until a value passes it."""

    def __init__(
        self,
        steps: Steps,
        values: tuple[Any, ...] | Callable[[Events], tuple[Any, ...]],
        float32_limit: float | None,
    ) -> None:
        self.steps, self.values, self.limit = steps, values, float32_limit
        self.planar = self._bound("planar", loops.planar_program, False)
        self.dense = self._bound("dense", loops.dense_program, False)
        self.sparse = self._bound("sparse", loops.sparse_program)

    def _bound(self, name: str, build: Callable[..., Any], *options: Any) -> Any:
        """A program whose first call replaces it, so that later ones skip numba's type lookup.

        That lookup is a tenth of the time of a small window, and only a survey can vary the types.
        """

        def first_call(*arguments: Any) -> Any:
            program = build(self.steps, *options)
            result = program(*arguments)
            if isinstance(self.values, tuple) and hasattr(program, "overloads"):
                compiled = program.overloads.get(tuple(map(typeof, arguments)))
                program = compiled.entry_point if compiled else program
            setattr(self, name, program)
            return result

        return first_call

    def encode(self, events: Events, out: NDArray[np.float32]) -> None:
        values = self.values if isinstance(self.values, tuple) else self.values(events)
        x, y, t, p = events.x, events.y, events.t, events.p
        pixels, start, end = events.width * events.height, events.start, events.end
        if len(t) >= _BANDED_EVENTS and (edges := self._band_edges(events, out)):
            self._encode_bands(events, (x, y, t, p, start, end, values, out), edges)
        elif not (
            self.limit and self.planar(x, y, t, p, start, end, values, out, 0, pixels, self.limit)
        ):
            few = len(t) * _SPARSE_PIXELS < pixels and not self.steps.mix
            cells, memory = _cells(self.steps.cell, events)
            program = self.sparse if few else self.dense
            program(x, y, t, p, start, end, values, out, 0, pixels, cells, memory)

    def _band_edges(self, events: Events, out: NDArray[np.float32]) -> list[int]:
        """The first pixel of each band of rows, chosen so that they hold equally many events."""
        size = out.nbytes if self.limit else out[0].size * self.steps.cell.itemsize
        bands = min(threads.available(), _MAX_BANDS)
        if bands == 1 or size < _BANDED_BYTES or self.steps.mix:
            return []
        rows = np.sort(events.y[:: len(events) // 1024 | 1])
        cuts = [int(rows[len(rows) * band // bands]) for band in range(1, bands)]
        return [row * events.width for row in (0, *cuts, events.height)]

    def _encode_bands(self, events: Events, window: tuple[Any, ...], edges: list[int]) -> None:
        def each_band(program: Any, *more: Any) -> list[Any]:
            bands = len(edges) - 1
            return threads.run(lambda i: program(*window, *edges[i : i + 2], *more), bands, bands)

        if not (self.limit and all(each_band(loops.planar_program(self.steps, True), self.limit))):
            each_band(loops.dense_program(self.steps, True), *_cells(self.steps.cell, events))


def _cells(cell: np.dtype[Any], events: Events) -> tuple[NDArray[Any], NDArray[np.uint8]]:
    """An uncleared cell for each pixel, and their bytes, followed by one more byte for each."""
    pixels, kept = events.height * events.width, _scratch.__dict__
    if kept.get("cell") is cell and kept["pixels"] == pixels:
        return kept["views"]  # type: ignore[no-any-return]
    check_tensor(cell.itemsize // 8, events.height, events.width)
    size, memory = pixels * (cell.itemsize + 1), kept.get("memory", ())
    if len(memory) < size:
        memory = np.empty(size + CACHE_LINE, np.uint8)
        memory = memory[-memory.ctypes.data % CACHE_LINE :]
    views = np.frombuffer(memory, cell, pixels), memory
    if size <= _KEPT_BYTES:
        kept.update(cell=cell, pixels=pixels, memory=memory, views=views)
    return views
