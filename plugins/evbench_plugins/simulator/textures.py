"""Procedural textures and silhouettes. Textures are square, tile seamlessly and hold 0 to 1."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from evbench.kernels import kernel

Picture = NDArray[np.float32]
SILHOUETTE_SIDE = 64


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_texture(rng: Generator, side: int) -> Picture:
    """Overlapping patches, from a few large ones to dense clutter, under shading and lens blur."""
    size = log_uniform(rng, 4, 30)
    count = int(side**2 / size**2 * log_uniform(rng, 0.3, 3)) + 2
    radii = size * rng.lognormal(-0.3, 0.55, (count, 1)) * rng.lognormal(0, 0.6, (count, 2))
    patches = np.column_stack(
        [
            rng.uniform(0, side, (count, 2)),
            radii.clip(0.6, side / 2.5),
            # Man-made scenes line their edges up; natural ones do not.
            rng.uniform(0, np.pi) + rng.normal(0, rng.choice([0.03, 2.0]), count),
            rng.random(count) < rng.random(),
            rng.normal(0, rng.uniform(0.3, 0.9), count),
        ]
    )
    log_picture = np.zeros((side, side))
    _paint(log_picture, patches[np.argsort(-radii.prod(1))])
    log_picture += rng.uniform(0.02, 0.35) * clouds(rng, side)
    picture = np.exp(log_picture + np.log(rng.uniform(0.12, 0.5))).clip(0.01, 1)
    return _filtered(
        picture, np.exp(-2 * (np.pi * rng.uniform(0.4, 1.1) * _frequencies(side)) ** 2)
    )


def clouds(rng: Generator, side: int) -> Picture:
    """Noise with the falling spectrum of natural images, of mean 0 and deviation 1."""
    gain = (_frequencies(side) + 1 / side) ** -rng.uniform(1, 1.8)
    noise = _filtered(rng.standard_normal((side, side)), gain)
    return np.asarray((noise - noise.mean()) / noise.std(), dtype=np.float32)


def _frequencies(side: int) -> NDArray[np.floating]:
    return np.asarray(np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)))


def _filtered(picture: NDArray[np.floating], gain: NDArray[np.floating]) -> Picture:
    return np.fft.irfft2(np.fft.rfft2(picture) * gain, picture.shape).astype(np.float32)


@kernel
def _paint(canvas: NDArray[np.float64], patches: NDArray[np.float64]) -> None:
    side = len(canvas)
    for index in range(len(patches)):
        x, y, long, short, angle, boxy, shade = patches[index]
        cos, sin = np.cos(angle), np.sin(angle)
        reach = int(np.hypot(long, short)) + 2
        for row in range(int(y) - reach, int(y) + reach):
            for column in range(int(x) - reach, int(x) + reach):
                u = abs(cos * (column - x) + sin * (row - y))
                v = abs(cos * (row - y) - sin * (column - x))
                if boxy:
                    depth = min(long - u, short - v)
                else:
                    depth = (1 - np.sqrt((u / long) ** 2 + (v / short) ** 2)) * min(long, short)
                if depth > -0.5:
                    at = row % side, column % side
                    canvas[at] += min(1.0, depth + 0.5) * (shade - canvas[at])


def _polar_grid() -> tuple[NDArray[np.floating], NDArray[np.floating]]:
    axis = np.linspace(-1, 1, SILHOUETTE_SIDE)
    return np.hypot(axis, axis[:, None]), np.arctan2(axis[:, None], axis)


def _soft_edge(depth: NDArray[np.floating]) -> Picture:
    return np.clip(0.5 + 12 * depth, 0, 1).astype(np.float32)


def polygon(corners: int) -> Picture:
    """The opacity of a regular polygon."""
    radius, angle = _polar_grid()
    wedge = np.pi / corners
    return _soft_edge(0.9 * np.cos(wedge) - radius * np.cos(angle % (2 * wedge) - wedge))


def ring() -> Picture:
    radius, _ = _polar_grid()
    return _soft_edge(0.2 - abs(radius - 0.65))


def blob(rng: Generator) -> Picture:
    """The opacity of a random rounded outline."""
    radius, angle = _polar_grid()
    ripples = sum(rng.uniform(0, 0.1) * np.cos(n * angle + rng.uniform(0, 7)) for n in (2, 3, 5))
    return _soft_edge(0.62 + ripples - radius)
