"""How one figure of time changed in each slice, and in groups of slices with their mix fixed."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from etprof._analysis.verdicts import intervals
from etprof._analysis.verdicts.estimator import Estimator
from etprof._analysis.verdicts.intervals import Change
from etprof._analysis.verdicts.judgement import Evidence
from etprof._analysis.verdicts.tables import Grouping, Table, fixed_mix, ratio
from etprof._trace.arrays import Array

#: In a group, this share of each slice's processes is trimmed from each end.
_TRIM = 0.2

#: With fewer processes on a side, a group cannot show its own noise.
LEAST_FOR_A_GROUP = 4


class Estimate(NamedTuple):
    change: Change
    evidence: Evidence


class _Side:
    """One side's logarithms of time, sorted within each slice."""

    def __init__(self, table: Table, logs: Array) -> None:
        self.table = table
        self.logs = logs
        self.used = np.isfinite(logs)
        rows = np.flatnonzero(self.used)
        self._rows = rows[np.lexsort((logs[rows], table.slice[rows]))]
        self.count = table.by_slice(self.used).astype(np.int64)
        self._start = np.cumsum(self.count) - self.count
        self.votes = table.by_slice(table.vote * self.used)

        # Yuen's method: a trimmed mean, whose error comes from the winsorised values.
        cut = (self.count * _TRIM).astype(np.int64)
        kept = self.count - 2 * cut
        ordered = np.append(logs[self._rows], 0)
        low, high = ordered[self._start + cut], ordered[self._start + self.count - cut - 1]
        last = self._start + self.count - 1
        middles = (self._start + last) // 2, (self._start + last + 1) // 2
        self.median = (ordered[middles[0]] + ordered[middles[1]]) / 2
        clipped = np.where(self.used, logs.clip(low[table.slice], high[table.slice]), 0)
        total = table.by_slice(clipped)
        self.centre = ratio(total - cut * (low + high), kept)
        scale = np.sqrt(ratio(np.ones(len(kept)), kept * (kept - 1)))
        deviation = clipped - ratio(total, self.count)[table.slice]
        #: Each row's part in the error of its slice's centre.
        self.error: Array = deviation * scale[table.slice] * self.used

    def rows(self, index: int) -> Array:
        return self._rows[self._start[index] : self._start[index] + self.count[index]]

    def differences(self) -> Array:
        """How far apart like processes lie, for pairs that follow each other in the table."""
        rows = np.flatnonzero(self.used)
        rows = rows[np.argsort(self.table.slice[rows], kind="stable")]
        apart: Array = abs(np.diff(self.logs[rows]))[np.diff(self.table.slice[rows]) == 0]
        return apart


class TimeChanges:
    def __init__(self, tables: Sequence[Table], logs: Sequence[Array], paired: bool) -> None:
        self.sides = [_Side(table, each) for table, each in zip(tables, logs, strict=True)]
        before, after = self.sides
        self._paired = paired
        self.weight = fixed_mix(before.votes, after.votes)
        self.shift = after.centre - before.centre

    def seen_floor(self, risk: float) -> float:
        """A noise floor in percent, from how far apart the processes of one slice lie. It is so
        high that two of three processes reach it by chance with no more than this risk."""
        apart = np.sort(np.concatenate([side.differences() for side in self.sides]))
        beyond = int(len(apart) * math.sqrt(risk / 3))
        return 100 * math.expm1(apart[-1 - beyond]) if beyond else 0.0

    def of_slice(self, index: int, risk: float, floor: float) -> Estimate:
        rows = [side.rows(index) for side in self.sides]
        pairs = None
        if self._paired:
            old, new = (s.table.summaries.process[r] for s, r in zip(self.sides, rows, strict=True))
            shared, *places = np.intersect1d(old, new, return_indices=True)
            if len(shared):
                rows, pairs = [r[p] for r, p in zip(rows, places, strict=True)], len(shared)
        old, new = (np.exp(side.logs[r]) for side, r in zip(self.sides, rows, strict=True))
        estimator = Estimator(pairs, risk, floor)
        change, evidence = estimator.change(old, new), estimator.evidence(len(old), len(new))
        spans = [side.table.summaries.span for side in self.sides]
        if evidence == "floor" and spans[0] is not None and spans[1] is not None:
            old = old[:, None] * np.nan_to_num(spans[0][rows[0]], nan=1)
            new = new[:, None] * np.nan_to_num(spans[1][rows[1]], nan=1)
            change = change.including(float(new.min() / old.max()), float(new.max() / old.min()))
        return Estimate(change, evidence)

    def reaching(self, whole: Estimate, slices: Mapping[int, Estimate]) -> Estimate:
        """Widen the whole's interval to the mean of the slices' intervals. The same few processes
        are in every slice, so their errors do not cancel out."""
        ends = np.array([(each.change.low, each.change.high) for each in slices.values()])
        logs = np.log(np.maximum(1 + ends / 100, 1e-15))
        ratios = np.exp(np.average(logs, axis=0, weights=self.weight[list(slices)]))
        return whole._replace(change=whole.change.including(*ratios.tolist()))

    def of_pairs(self, risk: float, floor: float) -> Estimate:
        """The whole, if the sides took turns: each process is reduced to its weighted mean."""
        middle = (self.sides[0].centre + self.sides[1].centre) / 2
        means = []
        for side in self.sides:
            table = side.table
            weight = self.weight[table.slice] * side.used
            offsets = np.where(side.used, side.logs - middle[table.slice], 0)
            total = np.bincount(table.process, weight)
            means.append(
                np.exp(ratio(np.bincount(table.process, weight * offsets), total))[total > 0]
            )
        old, new = means
        estimator = Estimator(len(old), risk, floor)
        return Estimate(estimator.change(old, new), estimator.evidence(len(old), len(new)))

    def of_groups(self, grouping: Grouping, risk: float, floor: float) -> list[Estimate]:
        """The weighted mean of each group's slices. Its error is summed by process, since a
        process that is slow in one slice is slow in its others too."""
        share = ratio(self.weight, grouping.sums(self.weight)[grouping.of_slice])
        shift = grouping.sums(share * self.shift)
        # A lone process shows no noise, so its slice's distance from the group stands for it.
        lone_sides = sum((side.count == 1).astype(float) for side in self.sides)
        members = grouping.sums(self.weight > 0)
        correction = np.sqrt(ratio(members, members - 1))[grouping.of_slice]
        distance = (self.shift - shift[grouping.of_slice]) * correction
        lone_error = ratio(distance, np.sqrt(lone_sides))
        variance, fewest = np.zeros(len(shift)), np.full(len(shift), np.inf)
        for side, clusters in zip(self.sides, grouping.clusters, strict=True):
            of_row = side.table.slice
            error = np.where((side.count == 1)[of_row], lone_error[of_row] * side.used, side.error)
            variance += clusters.squares(share[of_row] * error)
            # Processes of unequal weight are worth fewer equal ones.
            squares = clusters.squares(ratio(share, side.count)[of_row] * side.used)
            fewest = np.minimum(fewest, ratio(np.ones(len(squares)), squares))
        freedom = np.maximum(3, (1 - 2 * _TRIM) * fewest)
        reach = intervals.student_quantile(risk, freedom) * np.sqrt(variance)
        is_enough = fewest.round() >= LEAST_FOR_A_GROUP
        assumed = np.maximum(math.log1p(floor / 100), 2 * np.sqrt(variance))
        reach = np.where(is_enough, reach, assumed)
        return [
            Estimate(intervals.in_percent(at, at - by, at + by), "independent" if own else "floor")
            for at, by, own in zip(shift.tolist(), reach.tolist(), is_enough.tolist(), strict=True)
        ]
