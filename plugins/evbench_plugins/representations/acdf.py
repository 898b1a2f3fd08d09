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
def _run(state: Any, bits: int, count: int, steps: Any, weights: Any, rates: Any) -> Any:
    """Take the neuron's state and its wavelet sum through `steps`, as (first, last + 1).

    It reads `count` polarities, the oldest in bit 0 and ON as 1, and then repeats the last.
    """
    potential, threshold, output, score = state[0], state[1], state[2], state[3]
    for step in range(steps[0], steps[1]):
        potential = rates[0] * potential + (2.0 * ((bits >> min(step, count - 1)) & 1) - 1.0)
        threshold = rates[1] * threshold + rates[2] * output
        output = 1.0 / (1.0 + math.exp(threshold - potential))
        score += weights[step] * output
    return potential, threshold, output, score


@kernel
def _tabulate(weights: Any, rates: Any, scores: Any, states: Any) -> None:
    """The score of every short string, and the state after every start of a longer one."""
    rest, length = (0.0, 0.0, 0.0, 0.0), len(weights)
    for count in range(1, _TABULATED + 1):
        for bits in range(1 << count):
            scores[1 << count | bits] = _run(rest, bits, count, (0, length), weights, rates)[3]
    for bits in range(len(states)):
        state = _run(rest, bits, length, (0, min(_TABULATED, length)), weights, rates)
        for index in range(4):
            states[bits, index] = state[index]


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
        tables = {
            "weights": wavelet_weights(self.length, self.scales),
            "rates": np.array([math.exp(-self.alpha_f), math.exp(-self.alpha_e), self.v_e]),
            "scores": np.zeros(2 << _TABULATED),
            "states": np.zeros((1 << _TABULATED, 4)),
        }
        _tabulate(**tables)
        return {**tables, "length": self.length, "frame": self.output == "frame"}

    @staticmethod
    def update(cell: Any, event: Event, k: Any) -> None:
        taken = int(cell.events < k.length)
        cell.bits |= (taken & int(event.p > 0)) << cell.events
        cell.events += taken

    @staticmethod
    def finish(cell: Any, out: Any, k: Any) -> None:
        if cell.events <= _TABULATED:
            score = k.scores[1 << cell.events | cell.bits]
        else:
            state = k.states[cell.bits & (len(k.states) - 1)]
            score = _run(state, cell.bits, cell.events, (_TABULATED, k.length), k.weights, k.rates)[
                3
            ]
        out[0] = (1.0 if score < 0 else 0.0) if k.frame else score
