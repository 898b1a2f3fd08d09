"""Intervals and tests. Throughout, a higher value is better and NaN is a missing one."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

Values = NDArray[np.float64]

CONFIDENCE = 0.95
_RESAMPLES = 2000
_MAX_BUNDLES = 500


@dataclass(frozen=True)
class Tukey:
    leader: int
    worse: NDArray[np.bool_]
    """Whether each row trails the leader by more than the noise."""
    blocked: bool


def half_width(deviation: ArrayLike, count: ArrayLike, confidence: float = CONFIDENCE) -> Values:
    """Half of Student's interval for a mean. It is NaN for a single value."""
    count = np.asarray(count, dtype=float)
    quantile = special.stdtrit(count - 1, (1 + confidence) / 2)
    return np.asarray(quantile * np.asarray(deviation) / np.sqrt(count))


def tukey(values: Values) -> Tukey:
    """Tukey's test on (rows, seeds), for two or more rows of two or more values each.

    The seed is a block: the noise comes from the seeds that all rows share, and each row meets
    the leader on the seeds that the two share. With fewer than two common seeds there is nothing
    to block on, and this is the Tukey-Kramer test.
    """
    rows = len(values)
    present = ~np.isnan(values)
    means = np.nanmean(values, axis=1)
    leader = int(means.argmax())
    common = values[:, present.all(axis=0)]
    if blocked := common.shape[1] > 1:
        residuals = common - common.mean(axis=0) - common.mean(axis=1)[:, None] + common.mean()
        freedom = (rows - 1) * (common.shape[1] - 1)
        gaps = np.nanmean(values[leader] - values, axis=1)
        weights = 1 / (present & present[leader]).sum(axis=1)
    else:
        counts = present.sum(axis=1)
        residuals = values - means[:, None]
        freedom = int(counts.sum()) - rows
        gaps = means[leader] - means
        weights = (1 / counts + 1 / counts[leader]) / 2
    noise = np.sqrt(np.nansum(residuals**2) / freedom * weights)
    rounding = 1e-12 * np.abs(means).max()
    return Tukey(leader, gaps > critical_range(rows, freedom) * noise + rounding, blocked)


@cache
def critical_range(rows: int, freedom: int) -> float:
    """The 95% point of the studentized range.

    `scipy.stats.studentized_range.ppf` gives the same by adaptive integration, but is too slow
    to call for each table of a report. A fixed rule is enough for this one quantile.
    """
    z, z_weights = _gauss_legendre(-8, 8)
    z_weights = z_weights * rows * np.exp(-(z**2) / 2) / math.sqrt(math.tau)
    # The range of `rows` normal values has this density at w, given the largest is z.
    w, w_weights = (column[:, None] for column in _gauss_legendre(0, 14))
    between = special.ndtr(z) - special.ndtr(z - w)
    smallest = (rows - 1) * np.exp(-((z - w) ** 2) / 2) / math.sqrt(math.tau)
    mass = (w_weights * z_weights * smallest * between ** (rows - 2)).sum(axis=1)
    # With more freedom the quantile barely moves, and the integrand is too steep for the rule.
    freedom = min(freedom, 1000)
    low, high = 1.0, 200.0
    while high - low > 1e-6:
        middle = (low + high) / 2
        covered = mass @ special.chdtrc(freedom, freedom * (w[:, 0] / middle) ** 2)
        low, high = (middle, high) if covered < CONFIDENCE else (low, middle)
    return high


@cache
def _gauss_legendre(low: float, high: float) -> tuple[Values, Values]:
    nodes, weights = np.polynomial.legendre.leggauss(12)
    edges, step = np.linspace(low, high, 24, endpoint=False, retstep=True)
    return (edges[:, None] + (nodes + 1) * step / 2).ravel(), np.tile(weights * step / 2, 24)


def paired_bootstrap(differences: Values) -> Values:
    """Percentile intervals, as (rows, 2), for the means of (rows, samples) paired differences."""
    rows, samples = differences.shape
    # A large test set is dealt into bundles, which are resampled whole: the same interval, sooner.
    bundles = min(samples, _MAX_BUNDLES)
    padded = np.pad(differences, [(0, 0), (0, -samples % bundles)], constant_values=np.nan)
    # Shuffled, or a test set listed by class would give bundles that are too much alike.
    shuffled = padded[:, np.random.default_rng(0).permutation(padded.shape[1])]
    dealt = shuffled.reshape(rows, -1, bundles)
    draws = _draws(bundles)
    totals, counts = np.nansum(dealt, axis=1) @ draws, np.isfinite(dealt).sum(axis=1) @ draws
    means = np.sort(totals / np.maximum(counts, 1), axis=1)
    tail = round(_RESAMPLES * (1 - CONFIDENCE) / 2)
    return np.asarray(means[:, [tail, -1 - tail]])


@lru_cache(maxsize=4)
def _draws(samples: int) -> Values:
    """How often each resample draws each sample. It is seeded, so a report is repeatable."""
    picks = np.random.default_rng(0).integers(samples, size=(samples, _RESAMPLES))
    cells = picks * _RESAMPLES + np.arange(_RESAMPLES)
    return np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape).astype(float)
