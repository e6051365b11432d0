"""Which groups are slower, like for like, and which is the baseline."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from etprof._analysis.verdicts.judge_slices import overall_change
from etprof._analysis.verdicts.slices import Slice, Summaries
from etprof._commands.fleet.querying.strata import Stratum
from etprof._commands.fleet.ranking.groups import Totals
from etprof._trace import histogram
from etprof._trace.arrays import Array

#: With fewer runs than this a group is no baseline, unless all are as small.
ENOUGH_RUNS = 10

#: If runs were kept by a threshold, times that differ by under this share of it count as alike.
_OF_THE_THRESHOLD = 0.02
#: Every group is set against one reference, and about this many of its rows place it well enough.
_REFERENCE_ROWS = 3000


@dataclass(frozen=True, eq=False)
class Member:
    """A group in its section."""

    label: str
    totals: Totals
    strata: Sequence[Stratum]
    #: The keys of its strata, and of any kept runs that are in none.
    keys: Collection[int]
    #: With "p50_ns" and "mean_ns", which for replies are times for one token. None if the group
    #: has no timed run that succeeded.
    summaries: Summaries | None

    @property
    def median_ns(self) -> float:
        if percentiles := self.totals.usual_percentiles:
            return percentiles[0]
        return float(np.nanmedian(self.summaries.figures["p50_ns"])) if self.summaries else 0.0


@dataclass(frozen=True, eq=False)
class Standing:
    member: Member
    #: Its usual run and its mean run, had it run the same mix as the others.
    usual_ns: float
    mean_ns: float
    #: Groups whose usual runs are alike share a tier. The fastest are in tier 0.
    tier: int = 0


def standings(members: Sequence[Member], slices: Sequence[Slice]) -> list[Standing]:
    """Of groups that are compared with each other. Those without timed runs are left out."""
    timed = [(member, member.summaries) for member in members if member.summaries]
    # A group that has only first runs, where others have more, is placed by its own times.
    cold = (each for each in members if not each.summaries and each.totals.all_runs)
    found = [Standing(member, member.median_ns, member.median_ns) for member in cold]
    if not timed:
        return found
    reference, evidence = max(
        timed, key=lambda each: (len(each[1].process), each[0].totals.all_runs)
    )
    sample = _sample(evidence)
    votes, sums = _sums(evidence, len(slices))
    mean = sums.sum() / votes.sum()
    # A slice that the reference lacks is set against the reference's mean run.
    means = np.divide(sums, votes, out=np.full(len(slices), mean), where=votes > 0)
    for member, own in timed:
        change = None if member is reference else overall_change(slices, sample, own)
        usual = reference.median_ns * (1 + change.percent / 100) if change else member.median_ns
        votes, sums = _sums(own, len(slices))
        found.append(Standing(member, usual, float(mean * sums.sum() / max(votes @ means, 1e-9))))
    return found


def slowest_first(found: Sequence[Standing], threshold_ns: int) -> list[Standing]:
    """By the usual run, and where that is alike by the mean."""
    tiered, tier, least = [], -1, -math.inf
    for each in sorted(found, key=lambda each: each.usual_ns):
        alike_ns = max(2 * histogram.ERROR * each.usual_ns, _OF_THE_THRESHOLD * threshold_ns)
        if each.usual_ns - least > alike_ns:
            tier, least = tier + 1, each.usual_ns
        tiered.append(replace(each, tier=tier))

    def place(each: Standing) -> tuple[int, float, float, str]:
        mean = float(f"{each.mean_ns:.6g}")  # Rounding must not decide between equal means.
        return -each.tier, -mean, -each.member.median_ns, each.member.label

    return sorted(tiered, key=place)


def choose_baseline(ranked: Sequence[Standing], threshold_ns: int) -> Standing:
    """The fastest. It needs operators to explain gaps, unless a threshold is why it has none."""

    def flaws(each: Standing) -> tuple[bool, bool, bool]:
        totals = each.member.totals
        lacks_operators = not (totals.detailed_runs or threshold_ns)
        return not each.member.summaries, lacks_operators, 0 < totals.all_runs < ENOUGH_RUNS

    return min(reversed(ranked), key=flaws)


def _sample(whole: Summaries) -> Summaries:
    """Processes are numbered by a hash, so any range of numbers is a fair sample."""
    if len(whole.process) <= _REFERENCE_ROWS:
        return whole
    rows = whole.process <= np.partition(whole.process, _REFERENCE_ROWS)[_REFERENCE_ROWS]
    return Summaries(
        whole.process[rows],
        whole.slice[rows],
        whole.runs[rows],
        whole.failed[rows],
        {name: values[rows] for name, values in whole.figures.items()},
        None if whole.size is None else whole.size[rows],
    )


def _sums(rows: Summaries, slices: int) -> tuple[Array, Array]:
    """For each slice, its weight and its weighted mean run. Every process has the same weight."""
    process = np.unique(rows.process, return_inverse=True)[1]
    mean = rows.figures["mean_ns"]
    vote = rows.runs / np.bincount(process, rows.runs)[process] * np.isfinite(mean)
    sums = np.bincount(rows.slice, vote * np.nan_to_num(mean), slices)
    return np.bincount(rows.slice, vote, slices), sums
