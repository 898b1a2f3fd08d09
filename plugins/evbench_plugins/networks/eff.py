"""The Eff encoder and decoder, and the paper's two task networks."""

import math
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from evbench_plugins.networks.eff_blocks import Block, ConvNorm, double_conv


class Stage(NamedTuple):
    """One resolution level. Widths are multiples of the network's width."""

    pool: int
    fused: bool
    expansion: int
    encoder_blocks: int
    encoder_width: int
    decoder_blocks: int
    decoder_width: int


STAGES = (
    Stage(3, True, 1, 2, 2, 2, 1),
    Stage(3, True, 2, 2, 4, 4, 1),
    Stage(2, False, 4, 4, 8, 4, 2),
    Stage(2, False, 4, 4, 8, 6, 4),
)
SMALLEST_SIDE = math.prod(stage.pool for stage in STAGES)


def _blocks(stage: Stage, widths: list[int]) -> nn.Sequential:
    return nn.Sequential(*(Block(i, o, stage.expansion, stage.fused) for i, o in pairwise(widths)))


class Encoder(nn.Module):
    """Gives five feature maps, finest first. Pads inputs too small to pool, right and below."""

    def __init__(self, channels: int, width: int, stem_width: int) -> None:
        super().__init__()
        self.stem = double_conv(channels, stem_width)
        self.widths = [stem_width, *(stage.encoder_width * width for stage in STAGES)]
        self.stages = nn.ModuleList(
            _blocks(stage, [inputs, *[outputs] * stage.encoder_blocks])
            for stage, (inputs, outputs) in zip(STAGES, pairwise(self.widths), strict=True)
        )

    def forward(self, images: Tensor) -> list[Tensor]:
        below, right = (max(0, SMALLEST_SIDE - side) for side in images.shape[2:])
        if below or right:
            images = functional.pad(images, (0, right, 0, below))
        pyramid = [self.stem(images)]
        for stage, blocks in zip(STAGES, self.stages, strict=True):
            pyramid.append(blocks(functional.max_pool2d(pyramid[-1], stage.pool)))
        return pyramid


class Decoder(nn.Module):
    """Climbs an encoder's pyramid back to its finest size, with `width` channels."""

    def __init__(self, pyramid_widths: list[int], width: int) -> None:
        super().__init__()
        self.stages = nn.ModuleList()
        rising = pyramid_widths[-1]
        for stage, skip in zip(STAGES[::-1], pyramid_widths[-2::-1], strict=True):
            joined, rising = skip + rising, stage.decoder_width * width
            blocks = _blocks(stage, [*[joined] * stage.decoder_blocks, rising])
            if stage is not STAGES[0] and isinstance(last := blocks[-1], Block):
                # Untrained coarse levels are noise, which would drown the skip they are joined to.
                last.start_at(0.1)
            self.stages.append(blocks)

    def forward(self, pyramid: list[Tensor]) -> Tensor:
        features = pyramid[-1]
        for stage, blocks, skip in zip(STAGES[::-1], self.stages, pyramid[-2::-1], strict=True):
            features = functional.interpolate(
                features, scale_factor=stage.pool, mode="bilinear", align_corners=True
            )
            rows, columns = (skip.shape[axis] - features.shape[axis] for axis in (2, 3))
            if rows or columns:
                margins = (columns // 2, columns - columns // 2, rows // 2, rows - rows // 2)
                features = functional.pad(features, margins)
            features = blocks(torch.cat([skip, features.to(skip.dtype)], 1))
        return features


def dense_head(width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(*double_conv(width, width), nn.Conv2d(width, outputs, 1, bias=False))


def crop_to(outputs: Tensor, images: Tensor) -> Tensor:
    """Undo the encoder's padding."""
    return outputs[:, :, : images.shape[2], : images.shape[3]]


class EffClassifier(nn.Module):
    def __init__(self, channels: int, classes: int, width: int) -> None:
        super().__init__()
        self.encoder = Encoder(channels, width, stem_width=4 * width)
        self.head = nn.Sequential(
            ConvNorm(8 * width, 8 * width, 1, activate=False),
            ConvNorm(8 * width, 80 * width, 1, activate=False),
            # No norm here, unlike the released model: over two logits it would kill the gradient.
            nn.Conv2d(80 * width, classes, 1),
        )

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.head(self.encoder(images)[-1]).mean((2, 3))
        return logits


class EffFlowNet(nn.Module):
    def __init__(self, channels: int, outputs: int, width: int) -> None:
        super().__init__()
        self.encoder = Encoder(channels, width, stem_width=width)
        self.decoder = Decoder(self.encoder.widths, width)
        self.head = dense_head(width, outputs)

    def forward(self, images: Tensor) -> Tensor:
        return crop_to(self.head(self.decoder(self.encoder(images))), images)
