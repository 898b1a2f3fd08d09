"""A fold's steps and what they are given, on every device."""

from collections import namedtuple
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from evbench.kernels.compiler import kernel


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
def make_event(t: int, p: Any, number: int, duration: int) -> Event:
    off: Any = np.int64(p < 0)
    return Event(t, t / max(duration, 1), p, off, number)


@cache
def constants_type(names: tuple[str, ...]) -> Any:
    return namedtuple("Constants", ("duration", "total", *names))


class Steps(NamedTuple):
    """Everything about a fold that is compiled into its loops."""

    weigh: Callable[..., Any]
    update: Callable[..., None]
    mix: Callable[..., None] | None
    shortcut: Callable[..., None] | None
    finish: Callable[..., None]
    cell: np.dtype[Any]
    constants: tuple[str, ...]
    check_bounds: bool
