"""How far a measurement moved between two sides, and how surely."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np

from evbench.report.statistics import CONFIDENCE, Values, half_width, paired_bootstrap

# What memory layout alone can do to every sample of one process, as a log ratio. No number of
# samples from that process reveals it.
_PROCESS_LUCK = math.log(1.15)
# Neighbouring samples share the machine's mood, so a long series is worth only this many.
_INDEPENDENT_SAMPLES = 12
# A normal sample's median varies like the mean of values with this deviation per quartile range.
_MEDIAN_DEVIATION = 0.93
# Far past this a ratio less 1 rounds to -1, which has no logarithm.
_WIDEST_LOG = 30
# The narrower of two intervals misses when either does, so they share the 5% between them.
_POOLED_CONFIDENCE, _PAIRED_CONFIDENCE = 0.96, 0.99


class Change(NamedTuple):
    """New over base, less 1, with its 95% interval. The ends are NaN if no test is possible."""

    estimate: float
    low: float = math.nan
    high: float = math.nan

    @classmethod
    def from_logs(cls, *logs: float) -> Self:
        return cls(*np.expm1(np.clip(logs, -_WIDEST_LOG, _WIDEST_LOG)).tolist())


@dataclass(frozen=True)
class Timing:
    """The samples of one process, in summary."""

    low_quartile: float
    value: float
    high_quartile: float
    best: float
    count: int
    pace: float | None = None
    """The seconds that a fixed piece of work took in the same process."""

    @property
    def _doubt(self) -> float:
        deviation = _MEDIAN_DEVIATION * _log_ratio(self.high_quartile, self.low_quartile)
        return float(half_width(deviation, min(self.count, _INDEPENDENT_SAMPLES)))

    def change_from(self, base: Self, sign: int) -> Change:
        """The interval spans the medians, the best samples, and both less the machine's drift."""
        median = _log_ratio(self.value, base.value)
        doubt = math.hypot(self._doubt, base._doubt, _PROCESS_LUCK)
        if math.isnan(doubt):
            return Change.from_logs(median)
        best = _log_ratio(self.best, base.best)
        drift = -sign * _log_ratio(self.pace, base.pace) if self.pace and base.pace else 0
        low = min(median - doubt, best - _PROCESS_LUCK) - max(drift, 0)
        high = max(median + doubt, best + _PROCESS_LUCK) - min(drift, 0)
        return Change.from_logs(median, low, high)


@dataclass(frozen=True)
class Bursts:
    """By process, the best sample of each short burst. The two sides' bursts took turns."""

    runs: Sequence[Sequence[float]]

    @property
    def value(self) -> float:
        return float(np.median(np.concatenate(self.runs)))

    def change_from(self, base: Self, sign: int) -> Change:
        """Adjacent bursts cancel the machine's drift, and each pair of processes counts once."""
        logs = [
            np.median(list(map(_log_ratio, ours, theirs)))
            for ours, theirs in zip(self.runs, base.runs, strict=False)
        ]
        mean, doubt = fmean(logs), _mean_doubt(np.array(logs))
        return Change.from_logs(mean, mean - doubt, mean + doubt)


@dataclass(frozen=True)
class Scores:
    by_seed: dict[int, float]
    per_sample: Sequence[Sequence[float | None]]
    """For each seed, the outcome on every test sample."""
    exact: bool = False
    """Whether nothing was left to chance, as in a count of parameters."""

    @property
    def value(self) -> float:
        return fmean(self.by_seed.values())

    def change_from(self, base: Self, sign: int) -> Change:
        """The interval is the wider of those over seeds and over paired test samples."""
        if self.by_seed == base.by_seed:
            return Change(0, 0, 0)
        gap = self.value - base.value
        doubt = self._seed_doubt(base)
        # With one seed a side, pairing samples is a test only if it is the same seed.
        if not math.isnan(doubt) or self.by_seed.keys() == base.by_seed.keys():
            doubt = float(np.fmax(doubt, self._sample_doubt(base)))
            if math.isnan(doubt) and self.exact and base.exact:
                doubt = 0
        scale = abs(base.value) or abs(gap) or 1
        return Change(gap / scale, (gap - doubt) / scale, (gap + doubt) / scale)

    def collapsed_from(self, base: Self, sign: int, threshold: float) -> bool:
        """Whether every seed is worse than the base's own noise could have made one.

        Broken code can scatter the seeds so widely that the interval of the change includes 0.
        """
        count, sample_doubt = len(base.by_seed), self._sample_doubt(base)
        # A lone seed in the base gives a test only as it does against itself: by pairing samples.
        paired = base.by_seed.keys() <= self.by_seed.keys() and not math.isnan(sample_doubt)
        if len(self.by_seed) < 2 or (count < 2 and not paired):
            return False
        # Student's prediction interval for one more seed.
        reach = _mean_doubt(np.array(list(base.by_seed.values()))) * math.sqrt(count + 1)
        margin = np.nanmax([reach, sample_doubt, threshold * abs(base.value)])
        return all(sign * (base.value - score) > margin for score in self.by_seed.values())

    def _seed_doubt(self, base: Self) -> float:
        sides = [np.array([v for _, v in sorted(side.by_seed.items())]) for side in (self, base)]
        if not (freedom := sum(map(len, sides)) - 2):
            return math.nan
        variance = sum(len(side) * side.var() for side in sides) / freedom
        error = math.sqrt(variance * sum(1 / len(side) for side in sides))
        paired = self.by_seed.keys() == base.by_seed.keys()
        confidence = _POOLED_CONFIDENCE if paired else CONFIDENCE
        pooled = float(half_width(error * math.sqrt(freedom + 1), freedom + 1, confidence))
        if not paired:
            return pooled
        # Pairing pays where a seed's luck survives the edit; where it does not, it costs freedom.
        return min(pooled, _mean_doubt(sides[0] - sides[1], _PAIRED_CONFIDENCE))

    def _sample_doubt(self, base: Self) -> float:
        if len({len(outcomes) for outcomes in (*self.per_sample, *base.per_sample)}) != 1:
            return math.nan
        ours, theirs = (np.array(side.per_sample, float).mean(axis=0) for side in (self, base))
        differences = (ours - theirs)[np.isfinite(ours - theirs)]
        if len(differences) < 2:
            return math.nan
        low, high = paired_bootstrap(differences[None])[0]
        # The bootstrap is too bold on a handful of samples, and Student's interval on skewed ones.
        return max(float(high - low) / 2, _mean_doubt(differences))


Measurement = Timing | Bursts | Scores


def _mean_doubt(values: Values, confidence: float = CONFIDENCE) -> float:
    if len(values) < 2:
        return math.nan
    return float(half_width(values.std(ddof=1), len(values), confidence))


def _log_ratio(a: float, b: float) -> float:
    """A clock too coarse for a call reports zero, which allows no ratio."""
    return math.log(a / b) if a > 0 and b > 0 else math.nan
