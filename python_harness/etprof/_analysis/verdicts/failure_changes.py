"""How the share of runs that fail changed. Each process counts once, however many runs it had."""

from collections.abc import Sequence

import numpy as np

from etprof._analysis.verdicts import intervals
from etprof._analysis.verdicts.intervals import Change
from etprof._analysis.verdicts.tables import Grouping, Table, fixed_mix, ratio
from etprof._analysis.verdicts.time_changes import Estimate

#: With fewer processes on a side, only the chance of single runs is left as a measure of noise.
_LEAST_PROCESSES = 3


class FailureChanges:
    def __init__(self, tables: Sequence[Table]) -> None:
        self._tables = tables
        self._votes = [table.by_slice(table.vote) for table in tables]
        failed = [table.by_slice(table.vote * table.failed / table.runs) for table in tables]
        self.rates = [ratio(*each) for each in zip(failed, self._votes, strict=True)]
        self._pooled = ratio(failed[0] + failed[1], self._votes[0] + self._votes[1])
        self.weight = fixed_mix(*self._votes)
        self.shift = self.rates[1] - self.rates[0]

    def of_groups(self, grouping: Grouping, risk: float) -> list[Estimate]:
        """In points. Failures are rare and come in bursts, so one estimate of their noise can be
        far too low. This takes the largest of three: from each side's own processes, from those
        of both sides together, and from the chance of single runs."""
        share = ratio(self.weight, grouping.sums(self.weight)[grouping.of_slice])
        own, chance, spread, votes, weights = np.zeros((5, len(grouping.names)))
        fewest = np.full(len(grouping.names), np.inf)
        both = sum(table.by_slice() for table in self._tables)
        sides = zip(self._tables, grouping.clusters, self._votes, self.rates, strict=True)
        for table, clusters, slice_votes, rate in sides:
            count = table.by_slice()
            has_own = count >= _LEAST_PROCESSES
            around = np.where(has_own, count, both)
            deviation = (
                table.failed / table.runs - np.where(has_own, rate, self._pooled)[table.slice]
            )
            deviation *= np.sqrt(ratio(around, around - 1))[table.slice]
            vote = table.vote * (self.weight > 0)[table.slice]
            weight = vote * ratio(share, slice_votes)[table.slice]
            own += clusters.squares(weight * deviation)
            spread += clusters.squares(vote * deviation)
            votes += clusters.squares(vote)
            weights += clusters.squares(weight)
            of_one_run = (self._pooled * (1 - self._pooled))[table.slice]
            chance += clusters.by_group(clusters.sums(weight**2 * of_one_run / table.runs))
            fewest = np.minimum(fewest, clusters.processes(vote))
        is_enough = fewest >= _LEAST_PROCESSES
        variance = np.maximum(np.maximum(own, ratio(spread, votes) * weights) * is_enough, chance)
        freedom = np.where(is_enough, 2 * fewest - 2, 1000)
        reach = 100 * intervals.student_quantile(risk, freedom) * np.sqrt(variance)
        shift = 100 * grouping.sums(share * self.shift)
        return [
            Estimate(
                Change(at, max(at - by, -100), min(at + by, 100)), "independent" if n else "floor"
            )
            for at, by, n in zip(shift.tolist(), reach.tolist(), is_enough.tolist(), strict=True)
        ]
