"""The CPU loops that drive a fold."""

from collections import namedtuple
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from evbench.kernels.compiler import Kernel, kernel


class Event(NamedTuple):
    """What a fold sees of one event."""

    t: int
    """Microseconds since the start of the window."""
    tau: float
    """`t` scaled to [0, 1] over the window; 0 when the window has no length."""
    p: int
    """+1 for ON, -1 for OFF."""
    off: int
    """0 for ON, 1 for OFF."""
    number: int
    """The event's place in the window, from 0."""


@kernel
def make_event(t: Any, p: Any, number: Any, start: Any, duration: Any) -> Event:
    elapsed = t - start
    off: Any = np.uint8(p < 0)
    return Event(elapsed, elapsed * (1.0 / max(duration, 1)), p, off, number)


@cache
def constants_type(names: tuple[str, ...]) -> Any:
    return namedtuple("Constants", names)  # type: ignore[misc]


@cache
def accumulator(update: Callable[..., None], names: tuple[str, ...]) -> Any:
    step, constants = Kernel(update), constants_type(names)

    def accumulate(
        x: Any, y: Any, t: Any, p: Any, width: Any, start: Any, values: Any, cells: Any
    ) -> None:
        k = constants(*values)
        for i in range(len(t)):
            pixel = np.uint64(y[i] * width + x[i])
            step(cells[pixel], make_event(t[i], p[i], i, start, k.duration), k)

    return Kernel(accumulate).compiled


@cache
def finisher(finish: Callable[..., None], names: tuple[str, ...]) -> Any:
    step, constants = Kernel(finish), constants_type(names)

    def complete(cells: Any, values: Any, planes: Any) -> None:
        k = constants(*values)
        for pixel in range(len(cells)):
            step(cells[pixel], planes[:, pixel], k)

    return Kernel(complete).compiled
