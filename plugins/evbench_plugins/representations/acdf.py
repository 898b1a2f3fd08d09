"""ACDF: a chaotic neuron reads each pixel's polarities, and a wavelet sum judges its output."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from evbench import Range
from evbench.kernels import Event, kernel
from evbench_plugins.representations.base import UncheckedFold

# Strings of up to this many polarities are scored once, ahead of time.
_TABULATED = 12
# The wavelet is sampled as PyWavelets samples it: this many points from -5 to 5.
_WAVELET_POINTS = 2**12


def wavelet_weights(length: int, scales: int) -> NDArray[np.float64]:
    """Weights whose dot product with a signal is the sum of its `gaus1` wavelet coefficients."""
    axis = np.linspace(-5, 5, _WAVELET_POINTS)
    step = axis[1] - axis[0]  # its rounding decides which points the scales pick
    integral = np.cumsum(-2 * axis * np.exp(-(axis**2)) / (np.pi / 2) ** 0.25) * step
    weights = np.zeros(length)
    for scale in range(1, scales + 1):
        places = (np.arange(10 * scale + 1) / (scale * step)).astype(int)
        taps = np.pad(integral[places[places < _WAVELET_POINTS]][::-1], length)
        # Coefficients are differences of a convolution, so their sum needs only its two ends.
        first = (len(taps) - 2) // 2 - np.arange(length)
        weights -= math.sqrt(scale) * (taps[first + length] - taps[first])
    return weights


@kernel
def _score(bits: int, count: int, weights: Any, keep: float, recover: float, gain: float) -> float:
    """The wavelet sum for `count` polarities, the oldest in bit 0 and ON as 1."""
    potential = threshold = output = score = 0.0
    for step in range(len(weights)):
        potential = keep * potential + 2.0 * ((bits >> min(step, count - 1)) & 1) - 1.0
        threshold = recover * threshold + gain * output
        output = 1.0 / (1.0 + math.exp(threshold - potential))
        score += weights[step] * output
    return score


@kernel
def _tabulate(table: Any, weights: Any, keep: float, recover: float, gain: float) -> None:
    for count in range(1, _TABULATED + 1):
        for bits in range(1 << count):
            table[1 << count | bits] = _score(bits, count, weights, keep, recover, gain)


@dataclass(frozen=True)
class Acdf(UncheckedFold):
    """A frame lit where a chaotic neuron's wavelet sum is negative.

    The neuron reads `length` polarities a pixel. `alpha_f` and `alpha_e` are the decay rates of
    its potential and its threshold, and `v_e` is the threshold's gain. The wavelet transform takes
    scales 1 to `scales`. `output=score` gives the sum itself.
    """

    scales: Annotated[int, Range(1, 256)] = 10
    length: Annotated[int, Range(1, 63)] = 30
    alpha_f: Annotated[float, Range(0, 100)] = 0.1
    alpha_e: Annotated[float, Range(0, 100)] = 1.0
    v_e: Annotated[float, Range(0, 1e6)] = 50.0
    output: Literal["frame", "score"] = "frame"

    def channel_names(self) -> Sequence[str]:
        return (self.output,)

    def state(self) -> DTypeLike:
        return [("bits", "i8"), ("events", "i8")]

    def constants(self) -> dict[str, Any]:
        neuron: dict[str, Any] = {
            "weights": wavelet_weights(self.length, self.scales),
            "keep": math.exp(-self.alpha_f),
            "recover": math.exp(-self.alpha_e),
            "gain": self.v_e,
        }
        table = np.zeros(2 << _TABULATED)
        _tabulate(table, **neuron)
        return {**neuron, "table": table, "length": self.length, "frame": self.output == "frame"}

    @staticmethod
    def update(cell: Any, event: Event, k: Any) -> None:
        if cell.events < k.length:
            cell.bits |= int(event.p > 0) << cell.events
            cell.events += 1

    @staticmethod
    def finish(cell: Any, out: Any, k: Any) -> None:
        if cell.events <= _TABULATED:
            score = k.table[1 << cell.events | cell.bits]
        else:
            score = _score(cell.bits, cell.events, k.weights, k.keep, k.recover, k.gain)
        out[0] = (1.0 if score < 0 else 0.0) if k.frame else score
