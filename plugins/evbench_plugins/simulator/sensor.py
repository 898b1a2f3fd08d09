"""The event pixel: it fires each time log intensity moves a threshold from its reference level."""

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from evbench import Events
from evbench.kernels import kernel
from evbench_plugins.simulator.noise import Noise
from evbench_plugins.simulator.scene import Scene
from evbench_plugins.simulator.textures import Picture, log_uniform

_FRAMES_AT_ONCE = 32


@dataclass(frozen=True)
class Sensor:
    on_threshold: float = 0.25
    off_threshold: float = 0.25
    mismatch: float = 0.0
    """The standard deviation of the log of each pixel's thresholds."""
    dark_level: float = 0.05
    """Added to intensity before the logarithm, as dark current is."""
    noise: Noise = field(default_factory=Noise)

    def record(
        self, scene: Scene, span: float, duration_us: int, steps: int, rng: Generator
    ) -> Events:
        """The events of scene time 0 to `span`, which lasts `duration_us`, rendered in `steps`.

        The sensor is already running at time 0, so its reference levels trail the motion.
        """
        lead_in = min(steps // 3, 12) + 1
        ticks = np.arange(-lead_in, steps + 1) / steps
        shape = (scene.height, scene.width)
        means = np.array([self.on_threshold, self.off_threshold])[:, None, None]
        thresholds = (means * rng.lognormal(0, self.mismatch, (2, *shape))).astype(np.float32)
        first = self._log_frames(scene, ticks[:1] * span)[0]
        reference = first + (rng.uniform(-0.5, 0.5, shape) * thresholds.min(0)).astype(np.float32)
        found = []
        for begin in range(0, len(ticks) - 1, _FRAMES_AT_ONCE):
            part = ticks[begin : begin + _FRAMES_AT_ONCE + 1]
            levels = self._log_frames(scene, part * span)
            found.append(_crossings(levels, part * duration_us, thresholds, reference))
        rows = np.concatenate(found)
        x, y, t, p = rows[rows[:, 2] >= 0].T
        return self.noise.apply(Events(x, y, t, p, scene.width, scene.height, 0, duration_us), rng)

    def _log_frames(self, scene: Scene, times: NDArray[np.float64]) -> Picture:
        levels: Picture = np.log(scene.render(times).clip(0) + np.float32(self.dark_level))
        return levels


def random_sensor(rng: Generator, window_us: int, windows: int = 1) -> Sensor:
    """A sensor between a clean one and a poor one, to record `windows` of that length."""
    threshold, bias = log_uniform(rng, 0.18, 0.45), rng.lognormal(0, 0.06)
    noise = Noise(
        background=windows * log_uniform(rng, 0.005, 0.3),
        holes=rng.uniform(0, 0.3),
        jitter_us=window_us * log_uniform(rng, 0.002, 0.03),
        count_spread=rng.uniform(0, 0.3),
    )
    return Sensor(
        threshold * bias, threshold / bias, rng.uniform(0.03, 0.2), rng.uniform(0.03, 0.1), noise
    )


@kernel
def _crossings(
    levels: Picture, times: NDArray[np.float64], thresholds: Picture, reference: Picture
) -> NDArray[np.int64]:
    """Rows of (x, y, t, p), timed by linear interpolation. Advances `reference` in place."""
    steps, height, width = levels.shape
    # Each event uses up one threshold of a pixel's travel, which bounds their number.
    capacity = 0.0
    for step in range(1, steps):
        for y in range(height):
            for x in range(width):
                travel = abs(levels[step, y, x] - levels[step - 1, y, x])
                capacity += travel / min(thresholds[0, y, x], thresholds[1, y, x])
    rows = np.empty((int(1.01 * capacity) + 2 * height * width, 4), np.int64)
    count = 0
    for step in range(1, steps):
        for y in range(height):
            for x in range(width):
                before, after = levels[step - 1, y, x], levels[step, y, x]
                sign = 1 if after > before else -1
                threshold = thresholds[0 if after > before else 1, y, x]
                while after != before and sign * (after - reference[y, x]) >= threshold:
                    reference[y, x] += sign * threshold
                    share = min(1.0, max(0.0, (reference[y, x] - before) / (after - before)))
                    t = times[step - 1] + share * (times[step] - times[step - 1])
                    rows[count] = x, y, int(np.floor(t)), sign
                    count += 1
    return rows[:count]
