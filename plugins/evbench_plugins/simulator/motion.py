"""Random scenes in which a camera moves over a backdrop while objects move on their own."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from evbench_plugins.simulator import textures
from evbench_plugins.simulator.scene import Layer, Path, Scene, Times

_STEPS_PER_PIXEL = 2.5


def random_scene(rng: Generator, width: int, height: int, speed: float, objects: int) -> Scene:
    """A scene whose backdrop moves about `speed` pixels in each unit of time."""
    side = max(width, height)
    centre = complex(width - 1, height - 1) / 2
    backdrop = textures.random_texture(rng, 1 << side.bit_length())
    layers = [Layer(backdrop, _drift(rng, centre, speed, reach=side / 2))]
    for _ in range(objects):
        radius = side * rng.uniform(0.15, 0.4)
        place = complex(rng.uniform(0, width), rng.uniform(0, height))
        outline = (
            textures.blob(rng) if rng.random() < 0.5 else textures.polygon(int(rng.integers(3, 7)))
        )
        path = _drift(rng, place, speed * rng.uniform(0.4, 1.2), reach=radius)
        layers.append(Layer(textures.random_texture(rng, 64), path, outline, radius))
    return Scene(width, height, layers)


def steps_for(travel: float) -> int:
    """How many renderings keep each step of a motion of `travel` pixels well under a pixel."""
    return max(6, int(_STEPS_PER_PIXEL * travel))


def _drift(rng: Generator, place: complex, speed: float, reach: float) -> Path:
    """Travel along a gentle arc, turning and zooming by a share of `speed` at radius `reach`."""
    velocity = speed * np.exp(2j * np.pi * rng.random())
    curvature = rng.normal(0, 0.15)
    twist = complex(rng.normal(0, 0.1), rng.normal(0, 0.2)) * speed / reach
    attitude = np.exp(2j * np.pi * rng.random())

    def path(times: Times) -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
        chord = times * np.sinc(curvature * times / (2 * np.pi)) * np.exp(0.5j * curvature * times)
        # The zoom levels off, so that a long recording keeps its scale.
        gain = np.exp(0.5 * np.tanh(2 * twist.real * times) + 1j * twist.imag * times)
        return place + velocity * chord, attitude * gain

    return path
