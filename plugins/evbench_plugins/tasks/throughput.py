"""throughput: how fast a representation encodes a dataset's own samples."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np

from evbench import (
    Backbone,
    Events,
    Examples,
    Metric,
    Outcome,
    Range,
    Representation,
    Score,
    Task,
    Trial,
)
from evbench.timing import PACE, elapsed, pace, time_rounds

_STORED_ROUNDS = 50


@dataclass(frozen=True, kw_only=True)
class Throughput(Task):
    """Encoding latency and events per second, warm, on the dataset's own samples.

    It times up to `samples` evenly spaced held-out samples, round after round for `seconds`.
    `batch_size=1` times single calls on the CPU; more times `batch` on the run's device.
    """

    metrics: ClassVar[tuple[Metric, ...]] = (
        Metric("latency_ms", "ms", "lower"),
        Metric("events_per_s", "events/s", "higher"),
    )
    timed: ClassVar[bool] = True

    samples: Annotated[int, Range(1, 100_000)] = 32
    seconds: Annotated[float, Range(0, 3600)] = 0.3
    batch_size: Annotated[int, Range(1, 4096)] = 1

    def run(
        self, trial: Trial, representation: Representation, backbone: Backbone | None
    ) -> Outcome:
        windows = spread_windows(trial.data.held_out, max(self.samples, self.batch_size))
        size = min(self.batch_size, len(windows))
        batches = [windows[at : at + size] for at in range(0, len(windows) - size + 1, size)]
        device = trial.device if self.batch_size > 1 else "cpu"
        call: Callable[[Any], Any] = representation
        arguments: list[Any] = windows
        if self.batch_size > 1:
            call, arguments = lambda batch: representation.batch(batch, device), batches
        first = elapsed(call, arguments[0], device)
        pace_before = pace()
        rounds = np.array(time_rounds(call, arguments, seconds=self.seconds, device=device))
        paces = pace_before + pace()
        events = sum(len(window) for batch in batches for window in batch)
        timings = {
            "latency_ms": 1e3 * np.median(rounds, axis=1),
            "events_per_s": events / rounds.sum(axis=1),
        }
        scores = [Score(name, float(np.median(values))) for name, values in timings.items()]
        kept = spread(len(rounds), _STORED_ROUNDS)
        raw = {name: [float(f"{v:.5g}") for v in values[kept]] for name, values in timings.items()}
        details = {"events_per_call": events / len(batches), PACE: paces / 2}
        # Not a score: it is near 0 whenever an earlier trial of this process did the compiling.
        details["compile_s"] = max(0.0, first - float(np.median(rounds[:, 0])))
        return Outcome(scores, timings=raw, details=details)


def spread(count: int, at_most: int) -> list[int]:
    """Evenly spaced indices below `count`."""
    taken = min(count, at_most)
    return [index * count // taken for index in range(taken)]


def spread_windows(examples: Examples, at_most: int) -> list[Events]:
    """Evenly spaced windows, copied into memory so that no timing waits for the disk."""
    return [
        Events.concatenate([examples[index].events]) for index in spread(len(examples), at_most)
    ]
