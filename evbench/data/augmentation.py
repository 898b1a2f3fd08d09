"""Geometric changes to an example. Events and targets always move together."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evbench.contracts.dataset import Example
from evbench.events import Events

Array = NDArray[Any]


def _changed(example: Example, events: Events, **changes: Callable[[Array], Array]) -> Example:
    targets = {name: changes[name](target) for name, target in example.targets.items()}
    return replace(example, events=events, targets=targets)


def _moved(events: Events, x: Array, y: Array, width: int, height: int) -> Events:
    return Events.trusted(x, y, events.t, events.p, width, height, events.start, events.end)


def transposed(example: Example) -> Example:
    """Swap the axes."""
    events = example.events
    return _changed(
        example,
        _moved(events, events.y, events.x, events.height, events.width),
        flow=lambda flow: flow[::-1].swapaxes(1, 2),
        frames=lambda frames: frames.swapaxes(1, 2),
        box=lambda box: box[[1, 0, 3, 2]],
    )


def mirrored(example: Example) -> Example:
    """Swap left and right."""
    events, width = example.events, example.events.width
    return _changed(
        example,
        _moved(events, np.uint16(width - 1) - events.x, events.y, width, events.height),
        flow=lambda flow: np.stack([-flow[0], flow[1]])[:, :, ::-1],
        frames=lambda frames: frames[:, :, ::-1],
        box=lambda box: np.array([width - box[2], box[1], width - box[0], box[3]], box.dtype),
    )


def upended(example: Example) -> Example:
    """Swap top and bottom."""
    return transposed(mirrored(transposed(example)))


def turned(example: Example, quarters: int) -> Example:
    """Turn clockwise."""
    for _ in range(quarters):
        example = mirrored(transposed(example))
    return example


def cropped(example: Example, left: int, top: int, width: int, height: int) -> Example:
    """The view through a rectangle. Where it overhangs there are no events, and no known flow."""
    events = example.events
    x, y = events.x.astype(np.int32) - left, events.y.astype(np.int32) - top
    inside = np.flatnonzero((x >= 0) & (x < width) & (y >= 0) & (y < height))
    columns = x[inside].astype(np.uint16), y[inside].astype(np.uint16)

    def view(images: Array, outside: float) -> Array:
        canvas = np.full((len(images), height, width), outside, images.dtype)
        seen = images[:, max(0, top) : max(0, top + height), max(0, left) : max(0, left + width)]
        canvas[:, max(0, -top) :, max(0, -left) :][:, : seen.shape[1], : seen.shape[2]] = seen
        return canvas

    return _changed(
        example,
        Events.trusted(
            *columns, events.t[inside], events.p[inside], width, height, events.start, events.end
        ),
        flow=lambda flow: view(flow, np.nan),
        frames=lambda frames: view(frames, 0),
        box=lambda box: (box - [left, top] * 2).clip(0, [width, height] * 2).astype(box.dtype),
    )


def trimmed(example: Example) -> Example:
    """The view through the smallest rectangle that holds every event."""
    events = example.events
    if not len(events):
        return example
    left, top = int(events.x.min()), int(events.y.min())
    width, height = int(events.x.max()) + 1 - left, int(events.y.max()) + 1 - top
    return cropped(example, left, top, width, height)


def randomly_cropped(example: Example, side: int, rng: np.random.Generator) -> Example:
    """A square at a random place, or as much of one as the sensor holds."""
    spare = [max(0, extent - side) for extent in (example.events.width, example.events.height)]
    left, top = map(int, rng.integers(spare, endpoint=True))
    width, height = example.events.width - spare[0], example.events.height - spare[1]
    return cropped(example, left, top, width, height)
