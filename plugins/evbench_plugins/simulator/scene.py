"""Textured layers in motion, with the frames, boxes and exact flow that follow from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evbench.kernels import kernel
from evbench_plugins.simulator.textures import SILHOUETTE_SIDE, Picture

Times = NDArray[np.float64]
# A pose maps layer to image as z → gain·z + position, with points as complex numbers x + iy.
Path = Callable[[Times], tuple[NDArray[np.complex128], NDArray[np.complex128]]]


@dataclass(frozen=True)
class Layer:
    texture: Picture
    path: Path
    """Gives (position, gain) at each time; a gain turns and scales the layer."""
    silhouette: Picture | None = None
    """Its opacity; None fills the view."""
    radius: float = 1.0
    """Half the silhouette's side, in texture pixels."""


@dataclass(frozen=True)
class Scene:
    """Layers from back to front. Time is in the paths' own unit."""

    width: int
    height: int
    layers: Sequence[Layer]

    def render(self, times: Times) -> Picture:
        """Linear intensity as (T, H, W)."""
        frames = np.zeros((len(times), self.height, self.width), np.float32)
        for layer in self.layers:
            _draw(frames, layer.texture, layer, times)
        return frames

    def coverage(self, layer: Layer, time: float) -> NDArray[np.bool_]:
        opacity = np.zeros((1, self.height, self.width), np.float32)
        _draw(opacity, np.ones((1, 1), np.float32), layer, np.array([time], float))
        return np.asarray(opacity[0] > 0.5)

    def box(self, layer: Layer, time: float) -> Picture:
        """(left, top, right, bottom) of a layer's visible pixels."""
        rows, columns = np.nonzero(self.coverage(layer, time))
        return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], np.float32)

    def flow(self, start: float, end: float) -> Picture:
        """How far the point seen at each pixel at `start` has moved by `end`, as (2, H, W)."""
        pixels = np.arange(self.width) + 1j * np.arange(self.height)[:, None]
        moved = np.zeros_like(pixels)
        for layer in self.layers:
            position, gain = layer.path(np.array([start, end], float))
            landing = (pixels - position[0]) / gain[0] * gain[1] + position[1]
            moved = np.where(self.coverage(layer, start), landing - pixels, moved)
        return np.stack([moved.real, moved.imag]).astype(np.float32)


def _draw(frames: Picture, texture: Picture, layer: Layer, times: Times) -> None:
    position, gain = layer.path(times)
    silhouette = np.empty((0, 0), np.float32) if layer.silhouette is None else layer.silhouette
    _composite(frames, texture, silhouette, float(layer.radius), position, gain)


@kernel
def _bilinear(picture: Picture, x: float, y: float) -> float:
    """Sample a tiling picture whose side is a power of two."""
    last = len(picture) - 1
    left, top = int(np.floor(x)), int(np.floor(y))
    across, down = x - left, y - top
    left, right, top, bottom = left & last, (left + 1) & last, top & last, (top + 1) & last
    upper = picture[top, left] + across * (picture[top, right] - picture[top, left])
    lower = picture[bottom, left] + across * (picture[bottom, right] - picture[bottom, left])
    return float(upper + down * (lower - upper))


@kernel
def _composite(
    frames: Picture,
    texture: Picture,
    silhouette: Picture,
    radius: float,
    position: NDArray[np.complex128],
    gain: NDArray[np.complex128],
) -> None:
    steps, height, width = frames.shape
    middle = (SILHOUETTE_SIDE - 1) / 2
    zoom = middle / radius
    for step in range(steps):
        inverse = 1 / gain[step]
        for row in range(height):
            for column in range(width):
                point = (complex(column, row) - position[step]) * inverse
                opacity = 1.0
                if len(silhouette):
                    if max(abs(point.real), abs(point.imag)) >= radius:
                        continue
                    opacity = _bilinear(
                        silhouette, middle + zoom * point.real, middle + zoom * point.imag
                    )
                shade = _bilinear(texture, point.real, point.imag)
                frames[step, row, column] += opacity * (shade - frames[step, row, column])
