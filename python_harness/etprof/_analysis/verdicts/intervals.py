"""How much a time changed, with an interval. Each value given here comes from one process.

Times on a busy machine have no known distribution, so the intervals come from ranks
(Hodges-Lehmann) on the logarithms. One wild process moves them little.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np

from etprof._trace.arrays import Array

#: With more pairs of samples than this, the rank sum's distribution is as good as normal.
_MAX_EXACT_PAIRS = 400

#: A side with more processes is represented by this many evenly spaced quantiles.
_MAX_QUANTILES = 128

Values = Sequence[float] | Array


@dataclass(frozen=True)
class Change:
    """In percent of the time before: positive is slower."""

    percent: float
    low: float
    high: float

    def including(self, *ratios: float) -> "Change":
        """With an interval that reaches these ratios of after to before."""
        percents = [100 * (ratio - 1) for ratio in ratios]
        return Change(self.percent, min(self.low, *percents), max(self.high, *percents))

    def widened(self, share: float) -> "Change":
        low, high = 1 + self.low / 100, 1 + self.high / 100
        return self.including(low / (1 + share), high * (1 + share))


def paired_change(before: Values, after: Values, risk: float) -> Change:
    """For processes that ran in pairs, in random order. The interval misses at most `risk` of
    the time, or is the widest there is if `least_paired_risk` is higher."""
    ratios = np.log(after) - np.log(before)
    first, second = np.triu_indices(len(ratios))
    means = (ratios[first] + ratios[second]) / 2
    return _from_ranks(means, _depth(_signed_rank_odds(len(ratios)), risk))


def least_paired_risk(pairs: int) -> float:
    return 2 * 0.5**pairs


def independent_change(before: Values, after: Values, risk: float) -> Change:
    """As `paired_change`, for two unrelated sets of processes."""
    ratios, pairs = _log_ratios(before, after), len(before) * len(after)
    if pairs <= _MAX_EXACT_PAIRS:
        depth: float = _depth(_rank_sum_odds(len(before), len(after)), risk)
    else:
        deviation = math.sqrt(pairs * (len(before) + len(after) + 1) / 12)
        depth = NormalDist(pairs / 2, deviation).inv_cdf(risk / 2) - 0.5
    return _from_ranks(ratios, max(0, math.floor(depth * len(ratios) / pairs)))


def least_independent_risk(before: int, after: int) -> float:
    # The cap keeps the number of orderings small enough to compute, and far below any risk.
    fewer, more = sorted((before, after))
    return 2 / math.comb(min(fewer, 40) + more, min(fewer, 40))


def floor_change(before: Values, after: Values, floor_percent: float) -> Change:
    """For too few processes to show their own noise: assume the floor, or more if they show it."""
    centre, floor = _middle(np.sort(_log_ratios(before, after))), math.log1p(floor_percent / 100)
    low, high = np.min(after) / np.max(before), np.max(after) / np.min(before)
    return in_percent(centre, centre - floor, centre + floor).including(float(low), float(high))


def student_quantile(risk: float, freedom: Array) -> Array:
    """How many standard errors a two-sided interval reaches. Hill's approximation (1970)."""
    normal = NormalDist().inv_cdf(1 - risk / 2)
    deviate = np.full(np.shape(freedom), normal)
    for _ in range(2):
        deviate = normal - (deviate**3 + 3 * deviate) / (48 * (freedom - 0.5) ** 2)
    quantile: Array = np.sqrt(freedom * np.expm1(deviate**2 / (freedom - 0.5)))
    return quantile


def _log_ratios(before: Values, after: Values) -> Array:
    ratios: Array = np.subtract.outer(*(np.log(_quantiles(side)) for side in (after, before)))
    return ratios.ravel()


def _quantiles(values: Values) -> Values:
    if len(values) <= _MAX_QUANTILES:
        return values
    places = (np.arange(_MAX_QUANTILES) + 0.5) * (len(values) / _MAX_QUANTILES)
    return np.sort(values)[places.astype(np.int64)]


def _middle(ordered: Array) -> float:
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def _from_ranks(values: Array, depth: int) -> Change:
    ordered = np.sort(values)
    return in_percent(_middle(ordered), ordered[depth], ordered[-1 - depth])


def in_percent(*logarithms: float) -> Change:
    return Change(*(100 * math.expm1(min(logarithm, 50)) for logarithm in logarithms))


def _depth(odds: Array, risk: float) -> int:
    """How many of the sorted values to leave outside each end of the interval."""
    return max(0, int((np.cumsum(odds) <= risk / 2).sum()) - 1)


@cache
def _signed_rank_odds(pairs: int) -> Array:
    """The distribution of Wilcoxon's statistic: each rank counts or not, by the toss of a coin."""
    odds: Array = np.ones(1)
    for rank in range(1, pairs + 1):
        odds = (np.pad(odds, (0, rank)) + np.pad(odds, (rank, 0))) / 2
    return odds


@cache
def _rank_sum_odds(first: int, second: int) -> Array:
    """The distribution of Mann and Whitney's U: the coefficients of a Gaussian binomial."""
    ways = [1] + [0] * (first * second)
    for step in range(1, min(first, second) + 1):
        shift = max(first, second) + step
        for index in range(len(ways) - 1, shift - 1, -1):
            ways[index] -= ways[index - shift]
        for index in range(step, len(ways)):
            ways[index] += ways[index - step]
    total = sum(ways)
    return np.array([count / total for count in ways])
