"""One section: its groups in order, each set against its baseline."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from etprof._analysis.verdicts.intervals import Change
from etprof._analysis.verdicts.judge_slices import judge_slices
from etprof._analysis.verdicts.judgement import Judgement
from etprof._analysis.verdicts.significance import NEGLIGIBLE_PERCENT, RISK, Rules
from etprof._analysis.verdicts.slices import Slice
from etprof._commands.fleet.querying.gaps import Gap, Gaps, slowest_operators
from etprof._commands.fleet.querying.operators import Operators
from etprof._commands.fleet.ranking.grouping import Grouping, Heading
from etprof._commands.fleet.ranking.notes import section_notes
from etprof._commands.fleet.ranking.order import (
    Member,
    Standing,
    choose_baseline,
    slowest_first,
    standings,
)
from etprof._commands.fleet.ranking.results import Group, Section
from etprof._document import judgement as wording
from etprof._trace import histogram

#: A group that is slower by less than this factor gets no cause.
_NOTICEABLE = 1 + NEGLIGIBLE_PERCENT / 100


@dataclass(frozen=True)
class _Against:
    """A group against its baseline."""

    baseline: str | None = None
    change: Change | None = None
    verdict: str | None = None
    worse: list[str] = field(default_factory=list)
    gap: Gap | None = None
    cause: str | None = None
    #: What else differs between them: "its inputs" or "its phones".
    other_mix: str | None = None


class Ranking:
    def __init__(
        self,
        heading: Heading,
        grouping: Grouping,
        members: Sequence[Member],
        slices: Sequence[Slice],
        slice_of: Mapping[int, Slice],
        top: int,
    ) -> None:
        self._heading, self._grouping = heading, grouping
        self._slices, self._slice_of = slices, slice_of
        alike: dict[Hashable, list[Member]] = defaultdict(list)
        for member in members:
            alike[grouping.inputs(member.totals.key)].append(member)
        found = [each for own in alike.values() for each in standings(own, slices)]
        ranked = slowest_first(found, heading.threshold_ns)
        self._standing = {each.member: each for each in ranked}
        self._baseline_of: dict[Member, Member] = {}
        for own in alike.values():
            among = set(own)
            if rivals := [each for each in ranked if each.member in among]:
                baseline = choose_baseline(rivals, heading.threshold_ns).member
                self._baseline_of |= {each.member: baseline for each in rivals}
        unranked = (member for member in members if member not in self._standing)
        self._members = [*self._standing, *sorted(unranked, key=lambda member: member.label)]
        self._baseline = self._baseline_of[ranked[-1].member] if ranked else None
        self._shown = self._members[:top]
        if self._baseline and self._baseline not in self._shown and top > 1:
            self._shown[-1] = self._baseline

    @property
    def runs(self) -> int:
        return sum(member.totals.all_runs or member.totals.runs for member in self._members)

    def keys_to_explain(self) -> set[int]:
        needed = [*self._shown, *(self._baseline_of.get(each, each) for each in self._shown)]
        return {key for member in needed for key in member.keys}

    def section(self, operators: Operators, list_all: bool) -> Section:
        model, method, threshold_ns = self._heading
        against = {member: self._compare(member, operators) for member in self._shown}
        listed = self._members if list_all else self._shown
        groups = [
            self._group(member, against.get(member), operators if member in against else None)
            for member in listed
        ]
        title = ": ".join(filter(None, (model or "All models", method)))
        if threshold_ns:
            title += f", {'keeping ' * bool(self._baseline)}runs over {threshold_ns / 1e6:g} ms"
        other_mixes = {m.label: each.other_mix for m, each in against.items() if each.other_mix}
        notes = section_notes(
            [member.totals for member in self._members], groups, threshold_ns, other_mixes
        )
        baseline = self._baseline.label if self._baseline else None
        omitted = len(self._members) - len(listed)
        return Section(title, model, method, threshold_ns, baseline, groups, omitted, list(notes))

    def _compare(self, member: Member, operators: Operators) -> _Against:
        baseline = self._baseline_of.get(member, member)
        if baseline is member or not (member.summaries and baseline.summaries):
            return _Against()
        figure = "p50_ns" if member.totals.all_runs else "decode_tokens_per_s"
        before, after = (
            replace(each, figures={figure: each.figures[figure]})
            for each in (baseline.summaries, member.summaries)
        )
        # The groups share one risk, or among many one would always seem to differ.
        risk = RISK / max(len(self._shown) - 1, 1)
        judged = judge_slices(
            self._slices, before, after, Rules(), resolution=histogram.ERROR, risk=risk
        )
        whole, other_mix = judged.whole(figure), _other_mix(judged)
        gaps = Gaps(operators, self._slice_of, member.strata, baseline.strata)
        gap, cause = self._explain(
            self._standing[member], self._standing[baseline], gaps, other_mix
        )
        if gap and self._grouping.compares_inputs:
            gap = replace(gap, same_inputs=False)
        # A slice is named only if it is worse than the whole already says.
        as_a_whole = whole.change.high if whole and whole.verdict == "slower" else -math.inf
        named = tuple(p for p in judged.worse if p.figure != figure or p.change.low > as_a_whole)
        return _Against(
            baseline.label,
            whole.change if whole else None,
            judged.verdict if whole else None,
            wording.worse(replace(judged, worse=named)),
            gap,
            cause,
            other_mix,
        )

    def _explain(
        self, own: Standing, baseline: Standing, gaps: Gaps, other_mix: str | None
    ) -> tuple[Gap | None, str | None]:
        """The gap to the baseline, and its cause in a few words, as far as the runs show."""
        if (own.tier, own.mean_ns) < (baseline.tier, baseline.mean_ns):
            return None, None
        gap = gaps.in_usual_runs()
        like_for_like = own.usual_ns / max(baseline.usual_ns, 1)
        as_run = own.member.median_ns / max(baseline.member.median_ns, 1)
        is_slower = own.tier > baseline.tier and like_for_like >= _NOTICEABLE
        cause = _operator(gap) if is_slower else None
        # The mix is the cause if like runs show under half of the difference, or there are none.
        is_unlike = like_for_like**2 < as_run or not (gap is None or gap.same_inputs)
        if other_mix and as_run >= _NOTICEABLE and is_unlike:
            cause = other_mix
        if not self._heading.threshold_ns or (gap and is_slower):
            return gap, cause
        slow_gap = gaps.in_slow_runs()
        if not (cause or is_slower) and own.mean_ns >= _NOTICEABLE * baseline.mean_ns:
            cause = "its inputs" if slow_gap and not slow_gap.same_inputs else _operator(slow_gap)
            cause = f"{cause}, in slow runs" if cause else "more slow runs"
        return slow_gap, cause

    def _group(
        self, member: Member, against: _Against | None, operators: Operators | None
    ) -> Group:
        totals, against = member.totals, against or _Against()
        kept, pooled, usual = (
            each or (None, None, None)
            for each in (totals.kept_percentiles, totals.all_percentiles, totals.usual_percentiles)
        )
        has_threshold = self._heading.threshold_ns and totals.all_runs
        return Group(
            label=member.label,
            key={name: self._grouping.value(totals.key, name) for name in self._grouping.by},
            model_id=self._grouping.text(totals.key, "model_id"),
            traces=totals.traces,
            runs=totals.runs,
            failed_runs=totals.failed_runs,
            dropped_runs=totals.dropped_runs,
            min_sample_rate=totals.min_sample_rate,
            max_sample_rate=totals.max_sample_rate,
            p50_ns=kept[0],
            p90_ns=kept[1],
            p99_ns=kept[2],
            max_ns=totals.max_ns,
            operators=slowest_operators(operators, member.keys) if operators else [],
            gap=against.gap,
            all_runs=totals.all_runs or (None if totals.filtered_runs else 0),
            all_failed_runs=totals.all_failed_runs,
            all_p50_ns=pooled[0],
            all_p90_ns=pooled[1],
            all_p99_ns=pooled[2],
            all_max_ns=totals.all_max_ns or None,
            slow_share=totals.slow_runs / totals.all_runs if has_threshold else None,
            cause=against.cause,
            generations=totals.generations,
            processes=totals.processes,
            died_runs=totals.died_runs,
            usual_p50_ns=usual[0],
            usual_p90_ns=usual[1],
            usual_p99_ns=usual[2],
            baseline=against.baseline,
            change=against.change,
            verdict=against.verdict,
            worse=against.worse,
        )


def _other_mix(judged: Judgement) -> str | None:
    parts = {each.part for each in judged.mix}
    return "its inputs" if parts & {"tag", "sizes"} else "its phones" if "phone" in parts else None


def _operator(gap: Gap | None) -> str | None:
    is_cause = gap and gap.operators and gap.share >= NEGLIGIBLE_PERCENT / 100
    return gap.operators[0].label if gap and is_cause else None
