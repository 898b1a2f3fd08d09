"""complexity: the size and the latency of a whole model, from events to prediction."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np

from evbench import (
    Backbone,
    Dataset,
    Events,
    LearnedRepresentation,
    Metric,
    Outcome,
    Range,
    Representation,
    Score,
    Shape,
    Task,
    Trial,
    UsageError,
)
from evbench.timing import time_rounds
from evbench_plugins.tasks.throughput import spread, spread_windows

if TYPE_CHECKING:
    from torch import Tensor

_STORED_ROUNDS = 50


@dataclass(frozen=True, kw_only=True)
class Complexity(Task):
    """Parameters, MACs and latency from events to prediction, one sample at a time.

    The network is the backbone's classifier, or its flow network on a dataset without labels. It
    is not trained. A learned representation's stage counts too. It times up to `samples` evenly
    spaced held-out samples, round after round for `seconds`.
    """

    metrics: ClassVar[tuple[Metric, ...]] = (
        Metric("latency_ms", "ms", "lower"),
        Metric("parameters", "", "lower"),
        Metric("macs", "", "lower"),
    )
    uses_backbone: ClassVar[bool] = True
    timed: ClassVar[bool] = True

    samples: Annotated[int, Range(1, 100_000)] = 8
    seconds: Annotated[float, Range(0, 3600)] = 1.0

    def check_dataset(self, dataset: Dataset, name: str) -> None:
        if not dataset.provides & {"label", "flow"}:
            raise UsageError(f"{name} has no label or flow targets, so no network predicts them")

    def run(
        self, trial: Trial, representation: Representation, backbone: Backbone | None
    ) -> Outcome:
        import torch

        from evbench.training import lay_out

        assert backbone
        windows, classes = spread_windows(trial.data.held_out, self.samples), trial.data.classes
        shape = Shape(len(representation.output_channels), windows[0].height, windows[0].width)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(trial.seed)
            network = (
                backbone.classifier(shape, len(classes)) if classes else backbone.dense(shape, 2)
            ).eval()

        weights = list(network.parameters())
        macs = count_macs(lambda: network(torch.zeros(1, *shape)))
        stage_macs = 0.0
        if isinstance(representation, LearnedRepresentation):
            weights += representation.ready_stage("cpu").parameters()
            # A stage that reads events one by one costs more on a longer window.
            stage_macs = fmean(count_macs(partial(representation, window)) for window in windows)

        layout = lay_out(network, shape)
        network.to(trial.device).eval()

        def predict(events: Events) -> Tensor:
            images = representation.batch([events], trial.device)
            outputs: Tensor = network(images.contiguous(memory_format=layout))
            return outputs.cpu()

        with torch.no_grad():
            rounds = time_rounds(predict, windows, seconds=self.seconds, device=trial.device)
        latencies = 1e3 * np.median(rounds, axis=1)
        scores = [
            Score("latency_ms", float(np.median(latencies))),
            Score("parameters", sum(weight.numel() for weight in weights)),
            Score("macs", macs + stage_macs),
        ]
        raw = [float(f"{v:.5g}") for v in latencies[spread(len(latencies), _STORED_ROUNDS)]]
        return Outcome(scores, timings={"latency_ms": raw}, details={"stage_macs": stage_macs})


def count_macs(call: Callable[[], object]) -> int:
    """The multiply-accumulates in the convolutions and matrix products of a call on the CPU."""
    import torch
    from torch.nn.attention import SDPBackend, sdpa_kernel
    from torch.utils.flop_counter import FlopCounterMode

    # The counter cannot see inside the fused LSTM and attention kernels.
    with (
        torch.no_grad(),
        torch.backends.mkldnn.flags(enabled=False, allow_tf32=None),
        sdpa_kernel(SDPBackend.MATH),
        FlopCounterMode(display=False) as counter,
    ):
        call()
    return int(counter.get_total_flops()) // 2
