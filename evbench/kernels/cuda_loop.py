"""The CUDA kernel that drives a fold, compiled around the same steps as the CPU's loops."""

from functools import cache
from typing import Any

from numba import cuda

from evbench.kernels.compiler import Kernel
from evbench.kernels.steps import Steps, make_event


def _device_function(helper: Any) -> Any:
    helper = helper if isinstance(helper, Kernel) else Kernel(helper)
    return cuda.jit(device=True)(helper.linked(_device_function))


@cache
def program(steps: Steps) -> Any:
    """`order[edges[i] : edges[i + 1]]` are the events of cell `i`, oldest first."""
    event_at, weigh, update, finish = map(
        _device_function, (make_event, steps.weigh, steps.update, steps.finish)
    )

    def fold_pixel(t, p, order, edges, headers, cells, images):  # type: ignore[no-untyped-def]
        index = cuda.grid(1)  # type: ignore[attr-defined]
        if index >= len(cells):
            return
        window, pixel = index // images.shape[2], index % images.shape[2]
        k, cell = headers[window], cells[index]
        for place in range(edges[index], edges[index + 1]):
            i = order[place]
            event = event_at(t[i] - k.evbench_start, p[i], i - k.evbench_first, k.duration)
            update(cell, weigh(event, k), k)
        finish(cell, images[window, :, pixel], k)

    return cuda.jit(fold_pixel)
