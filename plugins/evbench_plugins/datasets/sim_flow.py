"""sim-flow: simulated windows with exact dense optical flow."""

from dataclasses import dataclass
from typing import ClassVar

from evbench import Example, Listing, Sample
from evbench_plugins.datasets.simulated import Amount, Side, SimulatedDataset

# The camera's travel over one window, in pixels.
SPEEDS = {"slow": (0.5, 2.0), "medium": (2.0, 5.0), "fast": (5.0, 10.0)}


@dataclass(frozen=True, kw_only=True)
class SimFlow(SimulatedDataset):
    """Simulated camera and object motion with exact dense flow, from under 1 to about 10 pixels.

    `train` and `test` count windows, each of a scene of its own. The sequences slow, medium and
    fast hold a third each.
    """

    task: ClassVar[str] = "flow"
    provides: ClassVar[frozenset[str]] = frozenset({"flow"})
    augmentations: ClassVar[frozenset[str]] = frozenset({"hflip", "vflip", "shift"})

    train: Amount = 1200
    test: Amount = 150
    width: Side = 54
    height: Side = 54

    def listing(self) -> Listing:
        names = list(SPEEDS)
        samples = [
            Sample(f"{part}/{index:06d}", part, sequence=names[index % len(names)])
            for part in ("train", "test")
            for index in range(getattr(self, part))
        ]
        return Listing(samples, size=(self.width, self.height))

    def load(self, sample: Sample) -> Example:
        from evbench_plugins.simulator.motion import random_scene, steps_for
        from evbench_plugins.simulator.sensor import random_sensor

        rng = self.generator(sample.id)
        speed = rng.uniform(*SPEEDS[sample.sequence])
        scene = random_scene(rng, self.width, self.height, speed, objects=int(rng.integers(3)))
        duration = int(rng.integers(15_000, 50_000))
        events = random_sensor(rng, duration).record(scene, 1, duration, steps_for(speed), rng)
        return Example(events, {"flow": scene.flow(0, 1)})
