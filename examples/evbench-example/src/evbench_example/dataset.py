from dataclasses import dataclass
from typing import Annotated

import numpy as np

import evbench

SIZE, EVENTS, DURATION_US = 24, 500, 50_000


@dataclass(frozen=True)
class Bars(evbench.ClassificationDataset):
    """A simulated bar that sweeps right or left, in `count` recordings."""

    simulated = True
    augmentations = frozenset({"vflip", "shift"})  # hflip would swap the labels

    count: Annotated[int, evbench.Range(20)] = 200

    def listing(self):
        # No sample names its part, so evbench makes a seeded, stratified split.
        samples = [evbench.Sample(str(number), label=number % 2) for number in range(self.count)]
        return evbench.Listing(samples, classes=("right", "left"), size=(SIZE, SIZE))

    def load(self, sample):
        random = np.random.default_rng(int(sample.id))
        t = random.integers(DURATION_US, size=EVENTS)
        x = (t * SIZE // DURATION_US + random.integers(-2, 3, EVENTS)).clip(0, SIZE - 1)
        x = SIZE - 1 - x if sample.label else x
        y, p = random.integers(SIZE, size=EVENTS), random.random(EVENTS) < 0.8
        return evbench.Example(evbench.Events(x, y, t, p, width=SIZE, height=SIZE))
