"""One optimiser step."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from evbench.training.acceleration import Replay, can_compile_for_cuda
from evbench.training.feed import Batch
from evbench.training.model import Model
from evbench.training.task import TrainingTask

# Compiling takes about a minute and saves a few milliseconds a step.
_STEPS_THAT_REPAY_COMPILING = 30_000
_ADAMW_DECAY = 0.01


class Step:
    def __init__(
        self, model: Model, task: TrainingTask, *, steps: int, bfloat16: bool, graphable: bool
    ) -> None:
        self._model, self._task, self._bfloat16 = model, task, bfloat16
        self._device = model.mean.device.type
        self._parameters = [p for p in model.parameters() if p.requires_grad]
        self.optimizer = _optimizer(self._parameters, task)
        self._forward: Callable[..., Tensor] = model
        fixed_shapes = model.stage is None
        repays = self._device == "cuda" and fixed_shapes and steps >= _STEPS_THAT_REPAY_COMPILING
        if task.compile is True or (task.compile == "auto" and repays and can_compile_for_cuda()):
            # Compiled code is cached by the network's structure, so later seeds reuse it.
            # Left to itself, torch would answer a second channel count with slower, general code.
            self._forward = torch.compile(model, dynamic=False if fixed_shapes else None)
        self._inputs = 1
        self._replay = Replay(self._gradients)
        self._run = self._replay if graphable and fixed_shapes else self._gradients

    def __call__(self, batch: Batch, lr: float) -> Tensor:
        self._inputs = len(batch.inputs)
        loss = self._run(*batch.inputs, *batch.targets)
        for group in self.optimizer.param_groups:
            group["lr"] = lr
        self.optimizer.step()
        return loss

    def _gradients(self, *tensors: Any) -> Tensor:
        """Leave the batch's gradients on the parameters. A replay refills the same tensors."""
        self.optimizer.zero_grad(set_to_none=not self._replay.recorded)
        # A recorded graph must not keep autocast's cached copies of the weights.
        with torch.autocast(self._device, torch.bfloat16, self._bfloat16, cache_enabled=False):
            outputs = self._forward(*tensors[: self._inputs])
        loss = self._task.loss(outputs, tensors[self._inputs :]).mean()
        loss.backward()
        if self._task.clip:
            torch.nn.utils.clip_grad_norm_(self._parameters, self._task.clip)
        return loss.detach()


def _optimizer(parameters: list[torch.nn.Parameter], task: TrainingTask) -> torch.optim.Optimizer:
    default_decay = _ADAMW_DECAY if task.optimizer == "adamw" else 0.0
    decay = default_decay if task.weight_decay is None else task.weight_decay
    if task.optimizer == "sgd":
        return torch.optim.SGD(parameters, task.lr, momentum=0.9, weight_decay=decay, fused=True)
    kind = torch.optim.AdamW if task.optimizer == "adamw" else torch.optim.Adam
    return kind(parameters, task.lr, weight_decay=decay, fused=True)
