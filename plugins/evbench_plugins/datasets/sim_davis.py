"""sim-davis: simulated recordings of frames and events, for `evbench pretrain`."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, ClassVar

import numpy as np
from numpy.typing import NDArray

from evbench import Events, Example, Listing, Range, Sample
from evbench_plugins.datasets.simulated import Amount, Side, SimulatedDataset

_READ_NOISE = 0.5  # grey levels


@dataclass(frozen=True, kw_only=True)
class SimDavis(SimulatedDataset):
    """Simulated frames and events, with varied textures, motions, thresholds and noise.

    Each of the `sequences` is a scene and a sensor of its own, filmed for `pairs` frame intervals.
    """

    task: ClassVar[str] = "next-frame"
    provides: ClassVar[frozenset[str]] = frozenset({"frames"})

    sequences: Amount = 100
    pairs: Annotated[int, Range(1, 100)] = 4
    width: Side = 96
    height: Side = 96

    def listing(self) -> Listing:
        names = (f"scene-{index:06d}" for index in range(self.sequences))
        samples = [
            Sample(f"{name}/{pair:03d}", "train", sequence=name, group=name, source=pair)
            for name in names
            for pair in range(self.pairs)
        ]
        return Listing(samples, size=(self.width, self.height))

    def load(self, sample: Sample) -> Example:
        events, frames, interval = _film(self, sample.sequence)
        pair = sample.source
        window = events.between(pair * interval, (pair + 1) * interval)
        return Example(window, {"frames": frames[pair : pair + 2]})


@lru_cache(maxsize=1)
def _film(dataset: SimDavis, name: str) -> tuple[Events, NDArray[np.uint8], int]:
    from evbench_plugins.simulator.motion import random_scene, steps_for
    from evbench_plugins.simulator.sensor import random_sensor
    from evbench_plugins.simulator.textures import log_uniform

    rng, pairs = dataset.generator(name), dataset.pairs
    speed, interval = log_uniform(rng, 0.3, 5), int(log_uniform(rng, 15_000, 70_000))
    scene = random_scene(rng, dataset.width, dataset.height, speed, objects=int(rng.integers(4)))
    sensor = random_sensor(rng, interval, pairs)
    events = sensor.record(scene, pairs, pairs * interval, steps_for(speed * pairs), rng)
    grey = 255 * scene.render(np.arange(pairs + 1.0))
    grey += rng.normal(0, _READ_NOISE, grey.shape)
    return events, grey.round().clip(0, 255).astype(np.uint8), interval
