"""From examples to batches of tensors on the training device."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from evbench.contracts.dataset import Example
from evbench.contracts.representation import LearnedRepresentation, Representation
from evbench.contracts.task import Examples
from evbench.events import Events
from evbench.training.acceleration import GPU_TURN
from evbench.training.stage_cache import StageCache
from evbench.training.task import TrainingTask
from evbench.training.zoom import Trimmed, on_one_sensor

Rows = NDArray[np.intp]
_RESIDENT_CPU_BYTES = 64 * 2**20
_RESIDENT_GPU_SHARE = 0.2


class Batch(NamedTuple):
    inputs: Sequence[Any]
    """One image tensor, or the inputs of a stage that trains with the task. Under a zoom,
    the samples' extents follow."""
    targets: Sequence[Tensor]


def trains_with_task(representation: Representation) -> bool:
    return isinstance(representation, LearnedRepresentation) and representation.trainable


class Encoder:
    """Gives a model's inputs for a batch of windows."""

    def __init__(self, representation: Representation, device: str) -> None:
        self.representation, self.device = representation, device
        self._cache = None
        if isinstance(representation, LearnedRepresentation) and not representation.trainable:
            self._cache = StageCache(representation, device)

    @property
    def has_frozen_stage(self) -> bool:
        return self._cache is not None

    def __call__(self, windows: Sequence[Events], repeats: bool) -> Sequence[Any]:
        representation = self.representation
        if isinstance(representation, LearnedRepresentation) and representation.trainable:
            return representation.stage_inputs(windows, self.device)
        if self._cache and repeats:
            return [self._cache.batch(windows)]
        return [representation.batch(windows, self.device)]


class Feed:
    """The batches of one side of a split. Order and augmentation depend on the seed alone."""

    def __init__(self, examples: Examples, task: TrainingTask, encode: Encoder) -> None:
        self.examples, self._task, self._encode = examples, task, encode
        self._shown = Trimmed(examples) if task.zoomed_side() else examples
        self._resident: Batch | None = None

    def keep_if_small(self) -> None:
        """Encode once and stay on the device, where that takes little of its memory."""
        if not len(self.examples) or trains_with_task(self._encode.representation):
            return
        first = self.plain(np.arange(1))
        size = len(self.examples) * sum(part.nbytes for part in [*first.inputs, *first.targets])
        if size <= _resident_budget(self._encode.device):
            inputs, targets = zip(*self.in_order(), strict=True)
            self._resident = Batch(_joined(inputs), _joined(targets))

    def plain(self, rows: Rows) -> Batch:
        if self._resident:
            index = self._send(rows)
            return Batch(*([part[index] for part in parts] for parts in self._resident))
        return self._batch(rows, [self._shown[int(row)] for row in rows], repeats=True)

    def _augmented(self, rows: Rows, rng: np.random.Generator) -> Batch:
        examples = [self._task.augmented(self._shown, int(row), rng) for row in rows]
        return self._batch(rows, examples, repeats=not self._task.endless_variety)

    def _batch(self, rows: Rows, examples: Sequence[Example], repeats: bool) -> Batch:
        samples = [self.examples.samples[row] for row in rows]
        columns = zip(*map(self._task.targets, examples, samples), strict=True)
        targets = [self._send(np.stack(part)) for part in columns]
        windows = [example.events for example in examples]
        if not self._task.zoomed_side():
            return Batch(self._encode(windows, repeats), targets)
        windows, extents = on_one_sensor(windows, self._sensor)
        return Batch([*self._encode(windows, repeats), self._send(extents)], targets)

    @cached_property
    def _sensor(self) -> tuple[int, int]:
        events = self.examples[0].events
        return events.width, events.height

    def _send(self, values: NDArray[Any]) -> Tensor:
        # A blocking copy would wait for the GPU to finish the step before.
        return torch.from_numpy(values).to(self._encode.device, non_blocking=True)

    def in_order(self, at_most: int | None = None) -> Iterator[Batch]:
        """Every sample unchanged, or `at_most` of them, evenly spaced."""
        count, size = min(len(self.examples), at_most or len(self.examples)), self._task.batch_size
        rows = np.arange(count) * len(self.examples) // max(1, count)
        return self._ahead(self.plain, (rows[at : at + size] for at in range(0, count, size)))

    @property
    def steps_per_epoch(self) -> int:
        # The remainder sits the epoch out: batch norm and CUDA graphs both need a full batch.
        return max(1, len(self.examples) // self._task.batch_size)

    def shuffled(self, seed: int, epoch: int) -> Iterator[Batch]:
        rng = np.random.default_rng([seed, epoch])
        order = rng.permutation(len(self.examples))[: self.steps_per_epoch * self._task.batch_size]
        batches = np.split(order, self.steps_per_epoch)
        if self._task.augments:
            return self._ahead(lambda rows: self._augmented(rows, rng), batches)
        return self._ahead(self.plain, batches)

    def _ahead(self, make: Callable[[Rows], Batch], batches: Iterable[Rows]) -> Iterator[Batch]:
        """Prepare each batch while the GPU works on the one before.

        On the CPU the network already fills every core, and another thread would only stall it.
        A frozen stage may record a CUDA graph of its own, which it cannot do beside the step.
        """
        if self._encode.device == "cpu" or self._resident or self._encode.has_frozen_stage:
            return map(make, batches)
        return one_ahead(make, batches)


def one_ahead(make: Callable[[Rows], Batch], batches: Iterable[Rows]) -> Iterator[Batch]:
    def in_turn(rows: Rows) -> Batch:
        with GPU_TURN:
            return make(rows)

    with ThreadPoolExecutor(1) as pool:
        waiting = []
        for rows in batches:
            waiting.append(pool.submit(in_turn, rows))
            if len(waiting) > 1:
                yield waiting.pop(0).result()
        yield from (future.result() for future in waiting)


def _joined(batches: Sequence[Sequence[Tensor]]) -> list[Tensor]:
    return [torch.cat(parts) for parts in zip(*batches, strict=True)]


def _resident_budget(device: str) -> float:
    if device == "cpu":
        return _RESIDENT_CPU_BYTES
    return _RESIDENT_GPU_SHARE * float(torch.cuda.mem_get_info(device)[0])
