"""Representations that train with the task. Their torch stages are in `learned_stages`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import numpy as np

from evbench import Events, LearnedRepresentation, Range
from evbench_plugins.representations.base import numbered
from evbench_plugins.representations.pixel_runs import pixel_runs

if TYPE_CHECKING:
    import torch

# Longer sums than this lose digits in float32.
_FLOAT32_TERMS = 4096


def _tensors(device: str | torch.device, *arrays: Any) -> list[torch.Tensor]:
    import torch

    return [torch.from_numpy(array).to(device) for array in arrays]


@dataclass(frozen=True)
class Est(LearnedRepresentation):
    """The event spike tensor: times binned by a learned kernel, OFF first (Gehrig 2019).

    `bins` is the number of time bins. The kernel starts as the voxel grid's triangle.
    """

    trainable: ClassVar[bool] = True

    bins: Annotated[int, Range(2, 32)] = 9

    def channel_names(self) -> Sequence[str]:
        return numbered("off on", self.bins)

    def stage_inputs(self, windows: Sequence[Events], device: str | torch.device) -> Sequence[Any]:
        runs = pixel_runs(windows, 2, lambda events: events.p > 0)
        short = runs.lengths.max(initial=0) <= _FLOAT32_TERMS
        tau = runs.tau.astype(np.float32) if short else runs.tau
        shape = len(windows), 2, windows[0].height, windows[0].width
        return *_tensors(device, tau, runs.starts, runs.places), shape

    def stage(self) -> torch.nn.Module:
        from evbench_plugins.representations.learned_stages import EstStage

        return EstStage(self.bins)


@dataclass(frozen=True)
class MatrixLstm(LearnedRepresentation):
    """The last output of one LSTM that reads each pixel's events (Cannici 2020).

    The LSTM has `hidden` outputs and starts afresh in each of `intervals` equal parts of the
    window. It reads the polarity and, by `time`, either the `gap` to the pixel's previous event
    over its largest gap, or `tau`. `excite` adds squeeze-and-excitation.
    """

    trainable: ClassVar[bool] = True

    hidden: Annotated[int, Range(1, 64)] = 3
    intervals: Annotated[int, Range(1, 64)] = 1
    time: Literal["gap", "tau"] = "gap"
    excite: bool = False

    def channel_names(self) -> Sequence[str]:
        return [f"part{i}_unit{j}" for i in range(self.intervals) for j in range(self.hidden)]

    def _interval(self, events: Events) -> Any:
        place = (events.t - events.start) * float(self.intervals) / max(events.duration, 1)
        return np.minimum(place, self.intervals - 1)

    def stage_inputs(self, windows: Sequence[Events], device: str | torch.device) -> Sequence[Any]:
        runs = pixel_runs(windows, self.intervals, self._interval)
        time = runs.tau
        if self.time == "gap":
            gaps = np.diff(runs.t, prepend=0)
            gaps[runs.starts] = 0
            largest = np.maximum.reduceat(gaps, runs.starts)
            time = gaps / np.repeat(np.maximum(largest, 1), runs.lengths)
        features = np.stack([runs.p, time], axis=1, dtype=np.float32)
        # Runs within a factor of two in length are padded to one block, so the work stays linear.
        scales = np.frexp(runs.lengths - 1)[1]
        blocks = []
        for scale in np.flatnonzero(np.bincount(scales)):
            chosen = np.flatnonzero(scales == scale)
            last = runs.lengths[chosen] - 1
            rows = runs.starts[chosen] + np.minimum(np.arange(last.max() + 1)[:, None], last)
            blocks.append(_tensors(device, features.take(rows, axis=0), last, runs.places[chosen]))
        return blocks, (len(windows), self.intervals, windows[0].height, windows[0].width)

    def stage(self) -> torch.nn.Module:
        from evbench_plugins.representations.learned_stages import MatrixLstmStage

        return MatrixLstmStage(self.hidden, self.intervals, self.excite)
