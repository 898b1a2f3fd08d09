"""How a network is trained: the parameters that every training task shares."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

from evbench.contracts.parameters import Range

_WARM_UP_SHARE = 0.15


@dataclass(frozen=True, kw_only=True)
class Recipe:
    epochs: Annotated[int, Range(1)] = 10
    batch_size: Annotated[int, Range(1, 65536)] = 16
    lr: Annotated[float, Range(0)] = 1e-3
    optimizer: Literal["adamw", "adam", "sgd"] = "adamw"
    weight_decay: Annotated[float, Range(0)] | None = None
    schedule: Literal["one-cycle", "cosine", "step", "constant"] = "one-cycle"
    step_epochs: Annotated[int, Range(1)] = 25
    step_factor: Annotated[float, Range(0, 1)] = 0.5
    clip: Annotated[float, Range(1e-6)] | None = None
    patience: Annotated[int, Range(1)] | None = None
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    compile: Literal["auto"] | bool = "auto"

    def learning_rate(self, step: int, steps_per_epoch: int) -> float:
        """A function of the step alone, so that a resumed run follows the same schedule."""
        if self.schedule == "constant":
            return self.lr
        if self.schedule == "step":
            return self.lr * self.step_factor ** (step // steps_per_epoch // self.step_epochs)
        total = self.epochs * steps_per_epoch
        warm_up = int(_WARM_UP_SHARE * total) if self.schedule == "one-cycle" else 0
        if step < warm_up:
            return self.lr * (step + 1) / (warm_up + 1)
        return self.lr * (1 + math.cos(math.pi * (step - warm_up) / (total - warm_up))) / 2
