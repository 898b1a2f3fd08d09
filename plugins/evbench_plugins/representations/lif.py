"""A layer of leaky integrate-and-fire neurons. They reset their neighbours, so it is no fold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np

from evbench import Events, Range, Representation
from evbench.kernels import kernel


@kernel
def _fire(x: Any, y: Any, t: Any, leak: float, threshold: float, reach: int, out: Any) -> None:
    height, width = out.shape
    potential, latest = np.zeros((height, width)), np.zeros((height, width), np.int64)
    fires = np.zeros((height, width), np.uint32)
    for i in range(len(t)):
        row, column, now = int(y[i]), int(x[i]), t[i] - t[0]
        leaked = leak * ((now - latest[row, column]) / 1000)
        potential[row, column] = max(0.0, potential[row, column] - leaked) + 1
        latest[row, column] = now
        if potential[row, column] > threshold:
            fires[row, column] += 1
            potential[row, column] = 0
            for near_row in range(max(row - reach, 0), min(row + reach, height)):
                for near_column in range(max(column - reach, 0), min(column + reach, width)):
                    potential[near_row, near_column] = 0
    for row in range(height):
        for column in range(width):
            count = fires[row, column]
            out[row, column] = 255 * math.tanh(count / 2) if count else 0.0


@dataclass(frozen=True)
class Lif(Representation):
    """How often a leaky neuron at each pixel fires, squashed to 0 to 255 (Miao 2019).

    An event adds 1 to a potential that loses `leak` a millisecond. Above `threshold` the neuron
    fires, and resets those at offsets from -`reach` to `reach` - 1.
    """

    thread_safe: ClassVar[bool] = True

    leak: Annotated[float, Range(0, 1e6)] = 0.02
    threshold: Annotated[float, Range(0, 1e6)] = 1.2
    reach: Annotated[int, Range(0, 16)] = 3

    def channel_names(self) -> Sequence[str]:
        return ("fires",)

    def encode_into(self, events: Events, out: Any) -> None:
        self.check_out(events, out)
        _fire(events.x, events.y, events.t, self.leak, self.threshold, self.reach, out[0])
