"""The four kinds of sensor noise that the EvRepSL paper names."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evbench import Events


@dataclass(frozen=True)
class Noise:
    background: float = 0.0
    """Events that no change in light caused: the mean number for each pixel, over the window."""
    holes: float = 0.0
    """The chance that an event is lost."""
    jitter_us: float = 0.0
    """The standard deviation of the error in each timestamp."""
    count_spread: float = 0.0
    """The standard deviation of the log of each pixel's gain, by which its count varies."""

    def apply(self, events: Events, rng: Generator) -> Events:
        """A noisy copy, in the same window."""
        width, height, start, end = events.width, events.height, events.start, events.end
        gains = rng.lognormal(-(self.count_spread**2) / 2, self.count_spread, (height, width))
        copies = (gains[events.y, events.x] + rng.random(len(events))).astype(np.intp)
        copies[rng.random(len(events)) < self.holes] = 0
        x, y, t, p = (np.repeat(column, copies) for column in events.columns)
        t = np.clip(t + rng.normal(0, self.jitter_us, len(t)).round().astype(np.int64), start, end)
        extra = rng.poisson(self.background * width * height)
        return Events(
            np.append(x, rng.integers(width, size=extra)),
            np.append(y, rng.integers(height, size=extra)),
            np.append(t, rng.integers(start, end, size=extra, endpoint=True)),
            np.append(p, rng.choice([-1, 1], extra)),
            width,
            height,
            start,
            end,
        )
