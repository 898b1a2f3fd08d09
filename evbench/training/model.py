"""A task's network, behind the representation's trainable stage, zoom and input scaling."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from evbench.contracts.backbone import Shape
from evbench.contracts.representation import LearnedRepresentation, Representation
from evbench.errors import DataError
from evbench.training.acceleration import lay_out
from evbench.training.zoom import zoomed

# A channel that varies less than this, relative to its mean, counts as constant.
_FLAT = 1e-6


class Model(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(
        self, network: nn.Module, shape: Shape, representation: Representation, zoom: int | None
    ) -> None:
        super().__init__()
        self.network, self.zoom = network, zoom
        self.layout, self.stage = lay_out(network, shape), None
        if isinstance(representation, LearnedRepresentation) and representation.trainable:
            self.stage, self.selection = representation.stage(), representation.selection
        channels = len(representation.output_channels)
        self.register_buffer("mean", torch.zeros(channels, 1, 1))
        self.register_buffer("spread", torch.ones(channels, 1, 1))

    def images(self, *inputs: Any) -> Tensor:
        # Both steps handle timestamps, which need more digits than bfloat16 has.
        with torch.autocast(self.mean.device.type, enabled=False):
            if self.zoom:
                return zoomed(self._encoded(*inputs[:-1]), inputs[-1], self.zoom)
            return self._encoded(*inputs)

    def _encoded(self, *inputs: Any) -> Tensor:
        images: Tensor = inputs[0] if self.stage is None else self.stage(*inputs)[:, self.selection]
        return images

    def forward(self, *inputs: Any) -> Tensor:
        scaled = (self.images(*inputs) - self.mean) / self.spread
        outputs: Tensor = self.network(scaled.contiguous(memory_format=self.layout))
        return outputs.float()

    @torch.no_grad()
    def fit_scaling(self, batches: Iterable[Any]) -> None:
        """Standardise each channel by its mean and deviation over these inputs."""
        count, total, squares = 0, torch.zeros(()), torch.zeros(())
        for inputs in batches:
            for image in self.images(*inputs):
                values = image.flatten(1).double()
                count += values.shape[1]
                total, squares = total + values.sum(1), squares + values.square().sum(1)
        if not squares.isfinite().all():
            raise DataError("the representation gave NaN or infinite values")
        mean = total / count
        spread = (squares / count - mean.square()).clamp_min(0).sqrt()
        self.mean[:, 0, 0] = mean
        self.spread[:, 0, 0] = torch.where(spread > _FLAT * mean.abs(), spread, 1)
