"""ACDF: a chaotic neuron reads each pixel's polarities, and a wavelet sum judges its output."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from evbench import Range
from evbench.kernels import Event, kernel
from evbench_plugins.representations.arithmetic import exp64
from evbench_plugins.representations.base import UncheckedFold

# Strings of up to this many polarities are scored once, ahead of time.
_TABULATED = 12
# Longer ones are scored this many at a time, and their cells' `events` then say so.
_LANES, _SCORED = 256, -1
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
def _step(neuron: Any, bits: int, count: int, step: int, rates: Any) -> Any:
    """The next (U, E, Y), reading `count` polarities from bit 0 up and then the last again."""
    potential = rates[0] * neuron[0] + (2.0 * ((bits >> min(step, count - 1)) & 1) - 1.0)
    threshold = rates[1] * neuron[1] + rates[2] * neuron[2]
    return potential, threshold, 1.0 / (1.0 + exp64(threshold - potential))


@kernel
def _score(bits: int, count: int, weights: Any, rates: Any) -> float:
    neuron, score = (0.0, 0.0, 0.0), 0.0
    for step in range(len(weights)):
        neuron = _step(neuron, bits, count, step, rates)
        score += weights[step] * neuron[2]
    return score


@kernel
def _score_many(bits: Any, counts: Any, weights: Any, rates: Any) -> Any:
    """`_score` of each string. A neuron's steps form a chain; side by side, neurons vectorise."""
    u, e, y = np.zeros(len(bits)), np.zeros(len(bits)), np.zeros(len(bits))
    scores, held = np.zeros(len(bits)), (rates[0], rates[1], rates[2])
    for step in range(len(weights)):
        for i in range(len(bits)):
            u[i], e[i], y[i] = _step((u[i], e[i], y[i]), bits[i], counts[i], step, held)
        weight = weights[step]
        for i in range(len(bits)):
            scores[i] += weight * y[i]
    return scores


def _score_long_strings(cells: Any, k: Any) -> None:
    """Replace each string that is not tabulated by the bits of its score."""
    pixels, bits = np.empty(_LANES, np.int64), np.empty(_LANES, np.int64)
    counts, pixel = np.empty(_LANES, np.int64), 0
    while pixel < len(cells):
        found = 0
        while pixel < len(cells) and found < _LANES:
            pixels[found] = pixel
            found += cells[pixel].events > _TABULATED
            pixel += 1
        for i in range(found):
            bits[i], counts[i] = cells[pixels[i]].bits, cells[pixels[i]].events
        scores = _score_many(bits[:found], counts[:found], k.weights, k.rates)
        for i in range(found):
            cells[pixels[i]].bits = np.float64(scores[i]).view(np.int64)
            cells[pixels[i]].events = _SCORED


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
        weights = wavelet_weights(self.length, self.scales)
        rates = np.array([math.exp(-self.alpha_f), math.exp(-self.alpha_e), self.v_e])
        # A string's place in the table is its bits, below a 1 that marks its length.
        places = np.arange(2, 2 << _TABULATED)
        counts = np.frexp(places)[1].astype(np.int64) - 1
        table = np.r_[0.0, 0.0, _score_many(places, counts, weights, rates)]
        frame = self.output == "frame"
        return {
            "weights": weights,
            "rates": rates,
            "table": table,
            "length": self.length,
            "frame": frame,
        }

    @property
    def shortcut(self) -> Callable[[Any, Any], None]:
        return _score_long_strings

    @staticmethod
    def update(cell: Any, event: Event, k: Any) -> None:
        taken = int(cell.events < k.length)
        cell.bits |= (taken & int(event.p > 0)) << cell.events
        cell.events += taken

    @staticmethod
    def finish(cell: Any, out: Any, k: Any) -> None:
        if cell.events == _SCORED:
            score: float = np.int64(cell.bits).view(np.float64)
        elif cell.events <= _TABULATED:
            score = k.table[1 << cell.events | cell.bits]
        else:
            score = _score(cell.bits, cell.events, k.weights, k.rates)
        out[0] = (1.0 if score < 0 else 0.0) if k.frame else score
