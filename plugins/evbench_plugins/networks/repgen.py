"""RepGen, which adds a refined integral and a contrast threshold to EvRep."""

import torch
from torch import Tensor, nn

from evbench.training import Replay, has_fast_bfloat16
from evbench_plugins.networks.eff import Decoder, Encoder, crop_to, dense_head
from evbench_plugins.networks.eff_blocks import ConvNorm
from evbench_plugins.networks.repgen_description import Description

_CPU_PIXELS, _GPU_PIXELS = 2**16, 2**23


class RepGen(nn.Module):
    """Maps EvRep (N, 3, H, W) to EvRepSL (N, 5, H, W)."""

    gain: Tensor
    offset: Tensor

    def __init__(self, description: Description) -> None:
        super().__init__()
        self.description, self.scaling = description, description.input_scaling
        width = description.width
        for name in ("gain", "offset"):
            values = torch.tensor(getattr(self.scaling, name), dtype=torch.float32)
            self.register_buffer(name, values.view(3, 1, 1), persistent=False)
        self.encoder = Encoder(3, width, stem_width=width)
        self.integral_decoder = Decoder(self.encoder.widths, width)
        self.integral_head = dense_head(width, 1)
        self.threshold_decoder = Decoder(self.encoder.widths, width)
        last = ConvNorm(max(1, width // 2), 1, 1, activate=False)
        self.threshold_head = nn.Sequential(ConvNorm(width, max(1, width // 2), 1), last)
        self.k = nn.Parameter(torch.tensor([0.1]))
        # Start near a real sensor's threshold; the default would leave half the pixels dead.
        nn.init.constant_(last.norm.weight, 0.03)
        nn.init.constant_(last.norm.bias, 0.25)

    def forward(self, evrep: Tensor) -> Tensor:
        scaled = evrep * self.gain
        if self.scaling.limit is not None:
            scaled = scaled.clamp(-self.scaling.limit, self.scaling.limit)
        pyramid = self.encoder((scaled + self.offset).contiguous(memory_format=torch.channels_last))
        refined = self.integral_head(self.integral_decoder(pyramid))
        threshold = self.threshold_head(self.threshold_decoder(pyramid)).relu()
        return torch.cat([evrep, crop_to(refined, evrep), crop_to(threshold, evrep)], 1)


def next_frame(frame: Tensor, log_change: Tensor, k: Tensor | float) -> Tensor:
    """The paper's frame-event relation, for frames from 0 to 1."""
    return log_change.exp() * (frame + k) - k


class FramePredictor(nn.Module):
    """RepGen in training: it gives the change in log intensity and k, as (N, 2, H, W)."""

    def __init__(self, description: Description) -> None:
        super().__init__()
        self.repgen = RepGen(description)

    def forward(self, evrep: Tensor) -> Tensor:
        refined, threshold = self.repgen(evrep)[:, 3:].unbind(1)
        return torch.stack([threshold * refined, self.repgen.k.expand_as(refined)], 1)


class FrozenRepGen(nn.Module):
    """RepGen for inference, in pieces small enough that memory does not grow with the batch."""

    def __init__(self, repgen: RepGen) -> None:
        super().__init__()
        self.repgen = repgen.requires_grad_(False)
        self.repgen.to(memory_format=torch.channels_last)
        self._replay = Replay(self._run)

    def forward(self, evrep: Tensor) -> Tensor:
        rows = max(1, (_GPU_PIXELS if evrep.is_cuda else _CPU_PIXELS) // evrep[0, 0].numel())
        return torch.cat([self._replay(piece) for piece in evrep.split(rows)])

    def _run(self, evrep: Tensor) -> Tensor:
        halved = evrep.is_cuda and has_fast_bfloat16(evrep.device)
        with torch.autocast(evrep.device.type, torch.bfloat16, halved, cache_enabled=False):
            channels: Tensor = self.repgen(evrep)
        return channels
