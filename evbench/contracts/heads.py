"""The heads that turn any feature pyramid into a classifier or a dense predictor."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from evbench.contracts.backbone import Shape


def _feature_widths(pyramid: nn.Module, shape: Shape) -> list[int]:
    with torch.no_grad():
        widths = [features.shape[1] for features in pyramid.eval()(torch.zeros(1, *shape))]
    pyramid.train()
    return widths


class PooledHead(nn.Module):
    """A linear layer on the mean of the coarsest features."""

    def __init__(self, pyramid: nn.Module, shape: Shape, classes: int) -> None:
        super().__init__()
        self.pyramid = pyramid
        self.linear = nn.Linear(_feature_widths(pyramid, shape)[-1], classes)

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.linear(self.pyramid(images)[-1].mean((2, 3)))
        return logits


class DenseHead(nn.Module):
    """A top-down decoder that adds each finer level to the upsampled sum of the coarser ones."""

    WIDTH = 48

    def __init__(self, pyramid: nn.Module, shape: Shape, outputs: int) -> None:
        super().__init__()
        self.pyramid = pyramid
        widths = _feature_widths(pyramid, shape)[::-1]
        self.laterals = nn.ModuleList(nn.Conv2d(width, self.WIDTH, 1) for width in widths)
        self.mixers = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(self.WIDTH, self.WIDTH, 3, padding=1),
                nn.GroupNorm(1, self.WIDTH),
                nn.SiLU(),
            )
            for _ in widths
        )
        self.output = nn.Conv2d(self.WIDTH, outputs, 1)

    def forward(self, images: Tensor) -> Tensor:
        merged = None
        levels = self.pyramid(images)[::-1]
        for features, lateral, mixer in zip(levels, self.laterals, self.mixers, strict=True):
            level = lateral(features)
            merged = mixer(level if merged is None else level + _resize(merged, level))
        return _resize(self.output(merged), images)


def _resize(images: Tensor, like: Tensor) -> Tensor:
    resized: Tensor = functional.interpolate(images, like.shape[2:], mode="bilinear")
    return resized
