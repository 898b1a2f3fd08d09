"""Enlarges the part of the sensor that a sample's events cover, to fill the network's input.

Samples are trimmed to their events, augmented, put back on a sensor of one size so that they
can be encoded together, and only then resized.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from evbench.contracts.dataset import Example
from evbench.data import ChangedExamples, augmentation
from evbench.events import Events


class Trimmed(ChangedExamples):
    """Each example cut down to the rectangle that holds its events."""

    def __getitem__(self, index: int) -> Example:
        return augmentation.trimmed(self.original[index])


def on_one_sensor(
    windows: Sequence[Events], size: tuple[int, int]
) -> tuple[list[Events], NDArray[np.int64]]:
    """The windows at the top left of a sensor of that size, and each one's height and width."""
    padded = [
        Events.trusted(*events.columns, *size, events.start, events.end) for events in windows
    ]
    return padded, np.array([(events.height, events.width) for events in windows], np.int64)


def zoomed(images: Tensor, extents: Tensor, side: int) -> Tensor:
    """The top left of each image, as far as its extent, resized to a square.

    As matrix products it has one shape for any extents, which CUDA graphs need.
    """
    rows = _weights(extents[:, 0], images.shape[2], side)
    columns = _weights(extents[:, 1], images.shape[3], side)
    return rows[:, None] @ images @ columns[:, None].mT


def _weights(extents: Tensor, length: int, side: int) -> Tensor:
    """Linear interpolation as (N, side, length). It widens to shrink, so no pixel is lost."""
    extent = extents[:, None, None]
    step = extent / side
    sources = torch.arange(length, device=extents.device) + 0.5
    centres = (torch.arange(side, device=extents.device)[:, None] + 0.5) * step
    weights = (1 - (sources - centres).abs() / step.clamp_min(1)).clamp_min(0) * (sources < extent)
    return weights / weights.sum(2, keepdim=True)
