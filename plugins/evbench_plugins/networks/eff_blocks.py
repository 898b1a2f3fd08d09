"""The layers from which the EvRepSL paper builds RepGen, Eff-Classifier and Eff-FlowNet."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class SampleNorm(nn.GroupNorm):
    """One-group GroupNorm."""

    def __init__(self, channels: int) -> None:
        super().__init__(1, channels)

    def forward(self, images: Tensor) -> Tensor:
        if images.is_cuda:
            # CUDA's GroupNorm gives each group one thread block, which leaves most of a GPU idle.
            return self.from_moments(images)
        return torch.group_norm(images, 1, self.weight, self.bias, self.eps)

    def from_moments(self, images: Tensor) -> Tensor:
        variance, mean = torch.var_mean(images.float(), (1, 2, 3), correction=0, keepdim=True)
        gain = self.weight[:, None, None] * torch.rsqrt(variance + self.eps)
        return torch.addcmul(self.bias[:, None, None] - mean * gain, images, gain).to(images.dtype)


class ConvNorm(nn.Module):
    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int,
        *,
        activate: bool = True,
        bias: bool = True,
        groups: int = 1,
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, 1, kernel // 2, groups=groups, bias=bias)
        self.norm = SampleNorm(outputs)
        self.activate = activate
        if self.conv.bias is not None:
            # Random biases would swamp sparse inputs once the norm rescales both.
            nn.init.zeros_(self.conv.bias)

    def forward(self, images: Tensor) -> Tensor:
        normalised: Tensor = self.norm(self.conv(images))
        return functional.silu(normalised) if self.activate else normalised


def double_conv(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        ConvNorm(inputs, outputs, 3, bias=False), ConvNorm(outputs, outputs, 3, bias=False)
    )


class SqueezeExcite(nn.Module):
    REDUCTION = 12

    def __init__(self, channels: int) -> None:
        super().__init__()
        units = max(1, channels // self.REDUCTION)
        self.squeeze = nn.Linear(channels, units, bias=False)
        self.excite = nn.Linear(units, channels, bias=False)

    def forward(self, images: Tensor) -> Tensor:
        if images.is_cuda:
            # CUDA's pooling would sum a whole channel in one thread.
            means = images.mean((2, 3))
        else:
            # Unlike `mean`, this pooling keeps its gradient channels-last.
            means = functional.avg_pool2d(images, images.shape[2:]).flatten(1)
        gates: Tensor = self.excite(self.squeeze(means).relu()).sigmoid()
        return images * gates[:, :, None, None]


class Block(nn.Module):
    """An MBConv block. A fused one widens with one 3×3 convolution, not a 1×1 and a depthwise."""

    def __init__(self, inputs: int, outputs: int, expansion: int, fused: bool) -> None:
        super().__init__()
        wide = inputs * expansion
        widen = (
            [ConvNorm(inputs, wide, 3)]
            if fused
            else [ConvNorm(inputs, wide, 1), ConvNorm(wide, wide, 3, groups=wide)]
        )
        narrow = ConvNorm(wide, outputs, 1, activate=False)
        self.layers = nn.Sequential(*widen, SqueezeExcite(wide), narrow)
        self.residual = inputs == outputs
        if self.residual:
            self.start_at(0.0)

    def start_at(self, gain: float) -> None:
        """Set the initial strength of the block's own output. Deep stacks learn sooner from 0."""
        nn.init.constant_(self.get_parameter(f"layers.{len(self.layers) - 1}.norm.weight"), gain)

    def forward(self, images: Tensor) -> Tensor:
        features: Tensor = self.layers(images)
        return features + images if self.residual else features
