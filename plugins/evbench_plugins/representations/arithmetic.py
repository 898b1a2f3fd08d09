"""Helpers for the steps of folds. These `exp` and `log` vectorise; those of `math` do not."""

import math
from typing import Any

import numpy as np

from evbench.kernels import Event, kernel

_LN2 = math.log(2)
_EXP2 = [_LN2**n / math.factorial(n) for n in range(12)]
_EXP2_SERIES = tuple(map(np.float32, _EXP2[6::-1]))
_EXP2_EVEN, _EXP2_ODD = tuple(_EXP2[-2::-2]), tuple(_EXP2[::-2])
_LOG_SERIES = tuple(np.float32(2 / n) for n in (7, 5, 3, 1))
_ROOT_HALF_BITS = int(np.float32(math.sqrt(0.5)).view(np.int32))


@kernel
def _polynomial(coefficients: Any, value: Any) -> Any:
    """Horner's rule, from the highest power down."""
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * value + coefficient
    return total


@kernel
def exp(value: float) -> Any:
    """e^value in float32, for value <= 0."""
    power = max(value * (1 / _LN2), -127.0)
    whole = np.int32(power - 0.5)  # the nearest, since the cast rounds towards zero
    rest = np.float32(power - whole)
    return _polynomial(_EXP2_SERIES, rest) * np.int32((whole + 127) << 23).view(np.float32)


@kernel
def exp64(value: float) -> Any:
    """e^value to 13 digits, held between 2^-1000 and 2^1000."""
    power = min(max(value * (1 / _LN2), -1000.0), 1000.0)
    biased = np.int32(power + 1023.5)
    rest = power - (biased - 1023)
    even, odd = _polynomial(_EXP2_EVEN, rest * rest), _polynomial(_EXP2_ODD, rest * rest)
    return (even + odd * rest) * np.int64(np.int64(biased) << 52).view(np.float64)


@kernel
def log(value: Any) -> Any:
    """The natural logarithm in float32, for a positive value that float32 holds."""
    bits = np.float32(value).view(np.int32)
    exponent = np.int32(np.int32(bits - _ROOT_HALF_BITS) >> 23)
    mantissa = np.int32(bits - (exponent << 23)).view(np.float32)
    ratio = (mantissa - np.float32(1)) / (mantissa + np.float32(1))
    return _polynomial(_LOG_SERIES, ratio * ratio) * ratio + np.float32(exponent) * np.float32(_LN2)


@kernel
def time_bin(event: Event, bins: int, duration: int) -> Any:
    """min(⌊bins·τ⌋, bins - 1). Dividing last keeps an event on a boundary in the later bin."""
    return np.uint32(min(float(event.t) * bins / max(duration, 1), bins - 1.0))


@kernel
def added_scatter(value: float, count: float, total: float) -> float:
    """How much `value` adds to Σ(v - mean)², after `count` values that sum to `total`.

    This is Welford's step with the mean multiplied out, so whole numbers subtract exactly. With no
    earlier values, `total` must be 0.
    """
    excess = value * count - total
    return excess * excess / max(count * (count + 1), 1.0)
