"""Measures how long calls take."""

import gc
import statistics
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, TypeVar

__all__ = ["PACE", "elapsed", "pace", "time_rounds"]

PACE = "pace_s"
"""The key of `pace()` in a timed outcome's details."""

T = TypeVar("T")


def elapsed(call: Callable[[T], Any], argument: T, device: str = "cpu") -> float:
    """Seconds for one call, including all the work that it queues on a GPU."""
    began = perf_counter()
    call(argument)
    if device != "cpu":
        import torch

        torch.cuda.synchronize(device)
    return perf_counter() - began


def pace() -> float:
    """Seconds for a fixed piece of work, from which `evbench compare` learns a machine's drift."""
    return statistics.median(elapsed(sum, range(4000)) for _ in range(25))


def time_rounds(
    call: Callable[[T], Any],
    arguments: Sequence[T],
    *,
    seconds: float,
    device: str = "cpu",
    fewest: int = 5,
) -> list[list[float]]:
    """Warm up, then call on every argument in turn, round after round, for about `seconds`.

    Returns each round's times. There are at least `fewest` rounds.
    """
    for argument in arguments:
        elapsed(call, argument, device)
    rounds: list[list[float]] = []
    deadline, collecting = perf_counter() + seconds, gc.isenabled()
    gc.disable()
    try:
        while len(rounds) < fewest or perf_counter() < deadline:
            rounds.append([elapsed(call, argument, device) for argument in arguments])
    finally:
        if collecting:
            gc.enable()
    return rounds
