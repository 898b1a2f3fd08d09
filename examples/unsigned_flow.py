"""Flow without its signs: does a representation lack only the direction of motion?"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import evbench
from evbench_plugins.tasks.flow import Flow


class UnsignedFlow(Flow):
    """Optical flow with the targets |u| and |v|, which a motion shares with its reverse."""

    def targets(self, example: evbench.Example, sample: evbench.Sample) -> Sequence[NDArray[Any]]:
        flow, *masks = super().targets(example, sample)
        return [np.abs(flow), *masks]


class Blank(evbench.Representation):
    """Nothing at all. Unsigned targets have a mean to learn, so zero flow is too easy a floor."""

    def channel_names(self) -> Sequence[str]:
        return ["blank"]

    def encode(self, events: evbench.Events) -> NDArray[np.float32]:
        return np.zeros((1, events.height, events.width), np.float32)
