"""The networks inside EST and Matrix-LSTM. Neither adds with atomics, so both repeat exactly."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

Shape = tuple[int, int, int, int]

_UNITS, _LEAK = 30, 0.1
# cuDNN refuses sequences of 2^16 steps.
_LSTM_STEPS = 2**15


def _images(values: Tensor, places: Tensor, shape: Shape) -> Tensor:
    """Lay (runs, C) values out as (N, planes·C, H, W), with zeros where there is no run."""
    samples, planes, height, width = shape
    pixels = height * width
    images = values.new_zeros(samples * planes, values.shape[1], pixels)
    images[places // pixels, :, places % pixels] = values
    return images.view(samples, -1, height, width)


class EstStage(nn.Module):
    """Σ τ·f(τ - bin) for each run, where f is a perceptron of one input.

    Such a network is linear between the points where one of its units changes sign, and so is its
    gradient. It is therefore run at two points of each piece, not at every event and bin, and the
    events interpolate between those. Values and gradients are the same.
    """

    centres: Tensor

    def __init__(self, bins: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(1, _UNITS), nn.Linear(_UNITS, _UNITS)
        self.last = nn.Linear(_UNITS, 1)
        self.register_buffer("centres", torch.linspace(0, 1, bins), persistent=False)
        self._start_as_triangle(1 / (bins - 1))

    @torch.no_grad()
    def _start_as_triangle(self, reach: float) -> None:
        """Three units make the triangle exactly. The rest stay random, and start with no say."""
        gain = (1 / (reach * (1 - _LEAK))) ** (1 / 3)  # shared by the layers, so none is touchy
        self.first.weight[:3] = gain
        self.first.bias[:3] = gain * reach * torch.tensor([1.0, 0.0, -1.0])
        self.second.weight[0] = 0
        self.second.weight[0, :3] = gain * torch.tensor([1.0, -2.0, 1.0])
        self.second.bias[0] = 1  # keeps the unit off its bend
        self.last.weight.zero_()
        self.last.weight[0, 0] = gain
        self.last.bias.fill_(-gain)

    def _second_layer(self, offsets: Tensor) -> Tensor:
        hidden = functional.leaky_relu(self.first(offsets[..., None]), _LEAK)
        return self.second(hidden)  # type: ignore[no-any-return]

    def kernel(self, offsets: Tensor) -> Tensor:
        hidden = functional.leaky_relu(self._second_layer(offsets), _LEAK)
        return self.last(hidden)[..., 0]  # type: ignore[no-any-return]

    @torch.no_grad()
    def _bends(self) -> Tensor:
        """0, 1 and every τ between them at which the kernel of some bin bends, in order."""
        first = _between(-self.first.bias / self.first.weight[:, 0], -1, 1)
        levels = self._second_layer(first)
        share = levels[:-1] / (levels[:-1] - levels[1:])
        second = (first[:-1, None] + share * first.diff()[:, None])[(share > 0) & (share < 1)]
        return _between(torch.cat([first, second])[:, None] + self.centres, 0, 1)

    def forward(self, tau: Tensor, starts: Tensor, places: Tensor, shape: Shape) -> Tensor:
        with torch.autocast(tau.device.type, enabled=False):
            bends = self._bends()
            lows, widths = bends[:-1], bends.diff()
            probes = torch.stack([lows + 0.25 * widths, lows + 0.75 * widths], dim=1)
            table = self.kernel(probes.view(-1, 1) - self.centres).to(tau.dtype)
            piece = torch.bucketize(tau, bends[1:-1].to(tau.dtype))
            later = tau * (2 * (tau - lows[piece]) / widths[piece] - 0.5)
            rows = torch.stack([2 * piece, 2 * piece + 1], dim=1).view(-1)
            weights = torch.stack([tau - later, later], dim=1).view(-1)
            sums = functional.embedding_bag(
                rows, table, 2 * starts, mode="sum", per_sample_weights=weights
            )
            return _images(sums.float(), places, shape)


def _between(points: Tensor, low: float, high: float) -> Tensor:
    inside = points[(points > low) & (points < high)]
    return torch.cat([inside, inside.new_tensor([low, high])]).unique()  # type: ignore[no-any-return]


class MatrixLstmStage(nn.Module):
    def __init__(self, hidden: int, intervals: int, excite: bool) -> None:
        super().__init__()
        self.lstm = nn.LSTM(2, hidden)
        depth = hidden * intervals
        gate = nn.Linear(depth, depth), nn.ReLU(), nn.Linear(depth, depth), nn.Sigmoid()
        self.gate = nn.Sequential(*gate) if excite else None

    def _last_outputs(self, features: Tensor, last: Tensor) -> Tensor:
        outputs, state = [], None
        for part in features.split(_LSTM_STEPS):
            output, state = self.lstm(part, state)
            outputs.append(output)
        index = last.view(1, -1, 1).expand(1, -1, self.lstm.hidden_size)
        return torch.cat(outputs).gather(0, index)[0]

    def forward(self, blocks: Sequence[Sequence[Tensor]], shape: Shape) -> Tensor:
        """Each block is (steps, runs, 2) features, each run's last step, and its place."""
        # An empty view of a weight, so that a batch without events still has a gradient.
        nothing = self.lstm.get_parameter("weight_hh_l0")[:0]
        with torch.autocast(nothing.device.type, enabled=False):
            values = [nothing, *(self._last_outputs(steps, last) for steps, last, _ in blocks)]
            places = [nothing[:, 0].long(), *(block[2] for block in blocks)]
            images = _images(torch.cat(values), torch.cat(places), shape)
            if self.gate is not None:
                images = images * self.gate(images.mean((2, 3)))[:, :, None, None]
            return images
