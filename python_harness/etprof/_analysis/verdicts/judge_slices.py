"""The one rule for a verdict. `compare`, suites, sweeps, `tune` and `fleet` all use it.

Like runs are set against like, slice by slice, and a process is the unit of evidence. Every
figure has an equal share of one risk. The whole takes half of a figure's share, and the slices
divide the other half.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from etprof._analysis.verdicts.failure_changes import FailureChanges
from etprof._analysis.verdicts.intervals import Change
from etprof._analysis.verdicts.judgement import (
    FAILURES,
    Judgement,
    MixChange,
    Outcome,
    SliceChange,
    SliceSide,
    Unmatched,
)
from etprof._analysis.verdicts.renaming import find_renaming
from etprof._analysis.verdicts.significance import (
    NEGLIGIBLE_PERCENT,
    RISK,
    Rules,
    Verdict,
    paired_risk,
)
from etprof._analysis.verdicts.slices import WHOLE, Slice, Summaries
from etprof._analysis.verdicts.tables import Grouping, Table, groupings, ratio, single_slices
from etprof._analysis.verdicts.time_changes import Estimate, TimeChanges
from etprof._analysis.verdicts.within_ranges import at_one_size
from etprof._trace.arrays import Array

#: Failures count once their share has risen by more than this many points.
MORE_FAILURES_POINTS = 1.0

#: In a large fleet, a part with fewer processes than this on either side is not judged.
_LEAST_PROCESSES = 3

#: The mix counts as changed when this share of the use went to other phones, sizes or tags.
_MIX_MOVED = 0.1


def judge_slices(
    slices: Sequence[Slice],
    before: Summaries,
    after: Summaries,
    rules: Rules,
    *,
    paired: bool = False,
    resolution: float = 0.0,
    risk: float | None = None,
) -> Judgement:
    """`paired` says that the sides took turns. Every slice must then be shown to be within the
    limit, since more processes could have been run. `resolution` is the share by which the times
    may be off, as those from a histogram are. Give `risk` if this is one of several verdicts."""
    tables = [Table(side, len(slices), paired) for side in (before, after)]
    names = [
        name
        for name in before.figures
        if name in after.figures
        and all(np.isfinite(s.figures[name]).any() for s in (before, after))
    ]
    has_failures = any(t.failed.any() for t in tables) and all(len(t.slice) for t in tables)
    figures = max(len(names) + has_failures, 1)
    if risk is None and paired:
        shares = figures * (2 * len(slices) if len(slices) > 1 else 1)
        risk = paired_risk(len(np.unique(before.process)), shares)
    judge = _Judge(slices, tables, rules, paired, resolution, (risk or RISK) / figures)
    found = [judge.times(name) for name in names] + ([judge.failures()] if has_failures else [])
    overall = tuple(whole for whole, _ in found if whole)
    parts = sorted((part for _, each in found for part in each), key=_worst_first)
    matched = (tables[0].by_slice() > 0) & (tables[1].by_slice() > 0)
    old, new = (float(t.by_slice(t.runs)[~matched].sum() / max(t.runs.sum(), 1)) for t in tables)
    votes = tables[1].by_slice(tables[1].vote)
    return Judgement(
        rules,
        overall,
        tuple(parts),
        worse=tuple(_to_name(parts, rules)),
        unmatched=tuple(sorted(_unmatched(slices, tables, matched), key=lambda each: -each.runs)),
        unmatched_shares=(old, new),
        mostly_unmatched=bool(votes[~matched].sum() > votes[matched].sum()),
        unmatched_fail=_unmatched_failures(tables, matched) > MORE_FAILURES_POINTS,
        renamed=find_renaming(slices, tables),
        mix=tuple(sorted(_mix(slices, tables), key=lambda each: -abs(each.after - each.before))),
        sizes_known=any(each.sizes for each in slices),
    )


def overall_change(
    slices: Sequence[Slice], before: Summaries, after: Summaries, risk: float = RISK
) -> Change | None:
    """Only the usual run's change with the mix held fixed, which is far quicker than a verdict.
    None if no slice has both sides."""
    tables = [Table(side, len(slices)) for side in (before, after)]
    times = _time_changes(slices, tables, "p50_ns", paired=False)
    if not times.weight.any():
        return None
    return times.of_groups(next(groupings(slices, tables)), risk, Rules().floor)[0].change


def _time_changes(
    slices: Sequence[Slice], tables: Sequence[Table], name: str, paired: bool
) -> TimeChanges:
    logs = [_sign(name) * np.log(np.maximum(t.summaries.figures[name], 1e-9)) for t in tables]
    return TimeChanges(tables, at_one_size(slices, tables, logs), paired)


def _sign(name: str) -> int:
    """A rate is judged by the time for one item."""
    return -1 if name.endswith("_per_s") else 1


@dataclass(frozen=True)
class _Figure:
    """One figure's arrays. All but `used` have a value for each slice."""

    name: str
    weight: Array  #: zero where a side lacks the slice
    shift: Array
    values: Sequence[Array]  #: of each side
    used: Sequence[Array]  #: which rows of each side have the figure


_Found = tuple[SliceChange | None, list[SliceChange]]


class _Judge:
    def __init__(
        self,
        slices: Sequence[Slice],
        tables: Sequence[Table],
        rules: Rules,
        paired: bool,
        resolution: float,
        risk: float,
    ) -> None:
        self._slices, self._tables, self._rules = slices, tables, rules
        self._paired, self._resolution, self._risk = paired, resolution, risk
        self._singles = single_slices(slices, tables)
        self._whole, *wider = groupings(slices, tables)
        self._wider = [] if paired else wider

    def times(self, name: str) -> _Found:
        times = _time_changes(self._slices, self._tables, name, self._paired)
        values = [_sign(name) * side.median for side in times.sides]
        figure = _Figure(name, times.weight, times.shift, values, [s.used for s in times.sides])
        matched = np.flatnonzero(times.weight).tolist()
        whole_risk, risk = self._risks(figure)
        floor = max(self._rules.floor, times.seen_floor(risk))
        singles = {index: times.of_slice(index, risk, floor) for index in matched}
        if len(matched) <= 1:
            whole = next(iter(singles.values()), None)
        elif self._paired:
            whole = times.of_pairs(whole_risk, floor)
        else:
            [whole] = times.of_groups(self._whole, whole_risk, floor)
        if whole and whole.evidence == "floor":
            whole = times.reaching(whole, singles)
        wider = [times.of_groups(grouping, risk, floor) for grouping in self._wider]
        return self._gather(figure, whole, singles, wider)

    def failures(self) -> _Found:
        failures = FailureChanges(self._tables)
        used = [np.ones(len(table.slice), bool) for table in self._tables]
        figure = _Figure(FAILURES, failures.weight, failures.shift, failures.rates, used)
        whole_risk, risk = self._risks(figure)
        each = failures.of_groups(self._singles, risk)
        singles = {index: each[index] for index in np.flatnonzero(failures.weight).tolist()}
        whole = failures.of_groups(self._whole, whole_risk)[0] if singles else None
        wider = [failures.of_groups(grouping, risk) for grouping in self._wider]
        return self._gather(figure, whole, singles, wider)

    def _risks(self, figure: _Figure) -> tuple[float, float]:
        """The risk for the whole, and for each part. Parts too thin to be judged get no share."""
        matched = figure.weight > 0
        if matched.sum() <= 1:
            return self._risk, self._risk
        counts = [t.by_slice(used) for t, used in zip(self._tables, figure.used, strict=True)]
        is_large = np.minimum(*counts) >= _LEAST_PROCESSES
        parts = int(is_large.sum() or matched.sum())
        parts += sum(int((grouping.sums(matched) > 1).sum()) for grouping in self._wider)
        return self._risk / 2, self._risk / 2 / parts

    def _gather(
        self,
        figure: _Figure,
        whole: Estimate | None,
        singles: dict[int, Estimate],
        wider: Sequence[Sequence[Estimate]],
    ) -> _Found:
        if whole is None:
            return None, []
        whole_risk, risk = self._risks(figure)
        # If even the whole has only a few processes, a slice is judged by the floor too, and is
        # not set aside as thin.
        least = 1 if whole.evidence == "floor" or self._paired else _LEAST_PROCESSES
        sides = self._sides(figure, self._singles)
        parts = {
            index: self._change(self._slices[index], figure, sides[index], estimate, risk, least)
            for index, estimate in singles.items()
        }
        groups = []
        for grouping, estimates in zip(self._wider, wider, strict=True):
            sides = self._sides(figure, grouping)
            for index in np.flatnonzero(grouping.sums(figure.weight > 0) > 1).tolist():
                name = grouping.names[index]
                group = self._change(name, figure, sides[index], estimates[index], risk, least)
                if _is_named(group, self._rules):
                    groups.append((group, grouping.of_slice == index))
        [totals] = self._sides(figure, self._whole)
        overall = self._change(WHOLE, figure, totals, whole, whole_risk, 1)
        return overall, [*parts.values(), *self._unexplained(figure, parts, groups)]

    def _unexplained(
        self,
        figure: _Figure,
        parts: dict[int, SliceChange],
        groups: list[tuple[SliceChange, Array]],
    ) -> Iterator[SliceChange]:
        """The groups that are still worse without the parts that are already named."""
        named = np.zeros(len(self._slices), bool)
        named[[index for index, part in parts.items() if _is_named(part, self._rules)]] = True
        if figure.name == FAILURES:
            allowed = MORE_FAILURES_POINTS / 100
        else:
            limit = self._rules.fail_above
            allowed = math.log1p((NEGLIGIBLE_PERCENT if limit is None else limit) / 100)
        for group, members in sorted(groups, key=lambda each: -each[0].change.percent):
            rest = figure.weight * (members & ~named)
            if rest @ figure.shift > allowed * rest.sum():
                named |= members
                yield group

    def _sides(self, figure: _Figure, grouping: Grouping) -> list[tuple[SliceSide, SliceSide]]:
        matched = figure.weight > 0
        sides = []
        for table, clusters, values, used in zip(
            self._tables, grouping.clusters, figure.values, figure.used, strict=True
        ):
            value = ratio(grouping.sums(figure.weight * values), grouping.sums(figure.weight))
            counts = (
                clusters.processes(used & matched[table.slice]),
                grouping.sums(table.by_slice(table.runs * used) * matched),
                grouping.sums(table.by_slice(table.failed * used) * matched),
            )
            columns = [each.astype(np.int64).tolist() for each in counts]
            columns.append((value if figure.name == FAILURES else np.exp(value).round(6)).tolist())
            sides.append([SliceSide(*row) for row in zip(*columns, strict=True)])
        return list(zip(sides[0], sides[1], strict=True))

    def _change(
        self,
        name: Slice,
        figure: _Figure,
        sides: tuple[SliceSide, SliceSide],
        estimate: Estimate,
        risk: float,
        least_processes: int,
    ) -> SliceChange:
        change, evidence = estimate
        if figure.name == FAILURES:
            verdict, outcome = _failure_verdict(change, sides[0].value)
        else:
            change = change.widened(self._resolution)
            verdict, outcome = self._rules.verdict(change), _outcome(change, self._rules)
        if min(side.processes for side in sides) < least_processes:
            verdict, outcome = "unclear", "thin"
        elif self._rules.fail_above is None:
            outcome = "passed"
        elif outcome == "unclear" and name != WHOLE and not self._paired:
            outcome = "thin"
        confidence = None if evidence == "floor" else 1 - risk
        return SliceChange(
            name, figure.name, *sides, change, evidence, confidence, verdict, outcome
        )


def _outcome(change: Change, rules: Rules) -> Outcome:
    return "failed" if rules.fails(change) else "unclear" if rules.cannot_tell(change) else "passed"


def _failure_verdict(points: Change, share_before: float) -> tuple[Verdict, Outcome]:
    """A rise within noise leaves a gate unclear only if it is large: by a point, and by half."""
    if points.percent > MORE_FAILURES_POINTS:
        if points.low > 0:
            return "slower", "failed"
        return "unclear", "unclear" if points.percent > 50 * share_before else "passed"
    fell = points.percent < -MORE_FAILURES_POINTS and points.high < 0
    return "faster" if fell else "same", "passed"


def _is_named(part: SliceChange, rules: Rules) -> bool:
    return part.verdict == "slower" if rules.fail_above is None else part.outcome == "failed"


def _worst_first(part: SliceChange) -> tuple[bool, bool, bool, bool, float]:
    """What is beyond noise comes before what only looks large, and failures before times."""
    is_worse, is_failures = part.verdict == "slower", part.figure == FAILURES
    comes_late = is_failures != is_worse or (part.outcome == "thin" and not is_worse)
    is_tail = part.figure == "p90_ns"
    return part.outcome != "failed", not is_worse, comes_late, is_tail, -part.change.percent


def _to_name(parts: Iterable[SliceChange], rules: Rules) -> list[SliceChange]:
    """Failures of a whole kind of phone are named once, and not again for each of its sizes."""
    named = [part for part in parts if _is_named(part, rules)]
    groups = [part.slice for part in named if part.figure == FAILURES and None in part.slice]
    return [
        part
        for part in named
        if part.figure != FAILURES
        or not any(group != part.slice and group.includes(part.slice) for group in groups)
    ]


def _unmatched(
    slices: Sequence[Slice], tables: Sequence[Table], matched: Array
) -> Iterator[Unmatched]:
    for table in tables:
        counts = [table.by_slice(each) for each in (None, table.runs, table.failed)]
        logs = np.log(np.maximum(table.summaries.figures.get("p50_ns", table.runs * np.nan), 1))
        timed = table.by_slice(np.isfinite(logs))
        usual = np.exp(ratio(table.by_slice(np.nan_to_num(logs)), timed))
        for index in np.flatnonzero(~matched & (counts[0] > 0)).tolist():
            processes, runs, failed = (int(each[index]) for each in counts)
            side: Literal["before", "after"] = "before" if table is tables[0] else "after"
            p50_ns = float(usual[index]) if timed[index] else None
            yield Unmatched(slices[index], side, processes, runs, failed, p50_ns)


def _unmatched_failures(tables: Sequence[Table], matched: Array) -> float:
    """How many points the runs with no counterpart add to the second side's failures, beyond
    what they would at the first side's rate."""
    before, after = tables
    if not (len(before.slice) and len(after.slice)):
        return 0
    usual = np.average(before.failed / before.runs, weights=before.vote)
    excess = (after.failed / after.runs - usual) * ~matched[after.slice]
    return 100 * float(np.average(excess, weights=after.vote))


def _mix(slices: Sequence[Slice], tables: Sequence[Table]) -> Iterator[MixChange]:
    if not all(len(table.slice) for table in tables):
        return
    votes = [(t.by_slice(t.vote) / t.vote.sum()).tolist() for t in tables]
    for place, part in enumerate(Slice._fields):
        old, new = shares = [Counter[str]() for _ in tables]
        for share, side in zip(shares, votes, strict=True):
            for each, vote in zip(slices, side, strict=True):
                share[each[place] or ""] += vote
        if sum((new - old).values()) >= _MIX_MOVED:
            moved = (name for name in old if abs(new[name] - old[name]) >= _MIX_MOVED / 5)
            yield from (MixChange(part, name, old[name], new[name]) for name in moved)
