"""Flow up to its sign: does a representation lack only the direction of motion?"""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import evbench
from evbench_plugins.tasks.flow import Flow


class UnsignedFlow(Flow):
    """Optical flow, where each predicted field or its negative counts, whichever fits better."""

    def loss(self, outputs: Tensor, targets: Sequence[Tensor]) -> Tensor:
        return super().loss(_aligned(outputs, targets[0]), targets)

    def measure(self, outputs: Tensor, targets: Sequence[Tensor]) -> Mapping[str, Tensor]:
        return super().measure(_aligned(outputs, targets[0]), targets)


class Blank(evbench.Representation):
    """Nothing at all. It shows how much being told the sign is worth alone."""

    def channel_names(self) -> Sequence[str]:
        return ["blank"]

    def encode(self, events: evbench.Events) -> NDArray[np.float32]:
        return np.zeros((1, events.height, events.width), np.float32)


def _aligned(outputs: Tensor, flow: Tensor) -> Tensor:
    opposed = (outputs * flow).sum((1, 2, 3), keepdim=True) < 0
    return torch.where(opposed, -outputs, outputs)
