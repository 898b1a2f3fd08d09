"""sim-shapes: the embedded classification dataset."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from evbench import ClassificationDataset, Example, Listing, Sample
from evbench_plugins.datasets.simulated import Amount, Side, SimulatedDataset

SHAPES = ("ring", "square", "triangle")
MOTIONS = ("anticlockwise", "clockwise", "halting")
CLASSES = tuple(f"{shape}-{motion}" for shape in SHAPES for motion in MOTIONS)
_DURATION_US = 100_000
_STEPS = 48


@dataclass(frozen=True, kw_only=True)
class SimShapes(SimulatedDataset, ClassificationDataset):
    """Three simulated shapes that circle in three ways, which only timing tells apart.

    A textured shape makes one loop in front of a drifting backdrop: clockwise, anticlockwise, or
    either way with a halt in the middle. `train` and `test` count samples.
    """

    provides: ClassVar[frozenset[str]] = frozenset({"label", "box"})
    augmentations: ClassVar[frozenset[str]] = frozenset({"shift"})

    train: Amount = 900
    test: Amount = 360
    size: Side = 36

    def listing(self) -> Listing:
        samples = [
            Sample(f"{part}/{index:06d}", part, label=index % len(CLASSES))
            for part in ("train", "test")
            for index in range(getattr(self, part))
        ]
        return Listing(samples, CLASSES, (self.size, self.size))

    def load(self, sample: Sample) -> Example:
        from evbench_plugins.simulator import textures
        from evbench_plugins.simulator.motion import random_scene
        from evbench_plugins.simulator.scene import Layer, Scene
        from evbench_plugins.simulator.sensor import random_sensor

        assert sample.label is not None
        shape, motion = CLASSES[sample.label].split("-")
        rng, size = self.generator(sample.id), self.size
        outline = textures.ring() if shape == "ring" else textures.polygon(3 + (shape == "square"))
        surface = rng.uniform(0.6, 0.9) * np.exp(0.1 * textures.clouds(rng, 32))
        figure = Layer(surface, _Loop(rng, size, motion), outline, size * rng.uniform(0.28, 0.36))
        (drifting,) = random_scene(rng, size, size, speed=rng.uniform(0, 1), objects=0).layers
        scene = Scene(size, size, [Layer(0.35 * drifting.texture, drifting.path), figure])
        events = random_sensor(rng, _DURATION_US).record(scene, 1, _DURATION_US, _STEPS, rng)
        return Example(events, {"box": scene.box(figure, 0)})


class _Loop:
    """One closed circle from near its top, so that every motion sweeps the same pixels."""

    def __init__(self, rng: np.random.Generator, size: int, motion: str) -> None:
        self.centre = size * complex(*rng.uniform(0.44, 0.56, 2))
        self.arm = size * rng.uniform(0.05, 0.08) * np.exp(1j * rng.normal(-np.pi / 2, 0.3))
        self.attitude = np.exp(1j * rng.normal(0, 0.2))
        self.sense = {"clockwise": 1, "anticlockwise": -1}.get(motion, rng.choice([-1, 1]))
        self.halt = rng.uniform(0.35, 0.55) if motion == "halting" else 0.0

    def __call__(
        self, times: NDArray[np.float64]
    ) -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
        turns = np.interp(times, [0, 0.5 - self.halt / 2, 0.5 + self.halt / 2, 1], [0, 0.5, 0.5, 1])
        position = self.centre + self.arm * np.exp(2j * np.pi * self.sense * turns)
        return position, np.full(len(times), self.attitude)
