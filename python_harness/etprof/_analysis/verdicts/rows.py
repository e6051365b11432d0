"""What each layer and kind of operator gained or lost."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from etprof._analysis.stats import median
from etprof._analysis.verdicts.breakdowns import Breakdown, Inputs, Key, RowTime, pool
from etprof._analysis.verdicts.estimator import Estimator
from etprof._analysis.verdicts.judgement import Evidence, Judgement
from etprof._analysis.verdicts.results import RowChange
from etprof._analysis.verdicts.samples import Sample
from etprof._analysis.verdicts.significance import Rules, row_risk
from etprof._analysis.verdicts.slices import Slice
from etprof._analysis.verdicts.slicing import Slicer

_MICROSECOND_NS = 1000
#: Rows are shown for at most this many slices, unless a gate applies to them.
_MOST_SLICES = 4

#: With fewer pairs of processes and fewer runs than these, one preemption decides a row.
_LEAST_PAIRS, _LEAST_RUNS = 3, 5


@dataclass(frozen=True)
class Rows:
    changes: tuple[RowChange, ...]  #: the largest difference first
    by_layer: bool
    evidence: Evidence


#: Rows are set against each other within one slice and one exact set of inputs.
_Like = tuple[Slice, Inputs]


def judge_rows(slicer: Slicer, judgement: Judgement, pairs: int | None) -> Rows:
    rules, sides = judgement.rules, slicer.sides
    everyones = [each for side in sides for sample in side for each in sample.breakdowns]
    by_layer = bool(everyones) and all(each.by_layer for each in everyones)

    def gather(side: Sequence[Sample], like: _Like | None) -> dict[Key, list[RowTime]]:
        parts = defaultdict(list)
        for sample in side:
            wanted = [b for b in sample.breakdowns if like in (None, _like(slicer, sample, b))]
            for key, part in pool(wanted, by_layer).items():
                parts[key].append(part)
        return parts

    shared = _choose(slicer, judgement)
    all_seen = {_like(slicer, s, each) for side in sides for s in side for each in s.breakdowns}
    are_named = len(all_seen) > 1 or len(judgement.slices) + len(judgement.unmatched) > 1
    has_phones = len({part.slice.phone for part in judgement.slices}) > 1
    chosen: Sequence[_Like | None] = shared or [None]
    tables = {
        _name(like, has_phones) if like and are_named else None: [gather(s, like) for s in sides]
        for like in chosen
    }
    count = sum(len(old | new) for old, new in tables.values() if old and new)
    estimator = Estimator(pairs, row_risk(count), rules.row_floor)
    # Two models that took turns ran what the user chose for each, so all their rows match.
    are_alike = bool(pairs or shared)
    changes = [
        _judge(key, inputs, old[key], new[key], rules, estimator if are_alike else None)
        for inputs, (old, new) in tables.items()
        if old and new
        for key in old | new
    ]
    if pairs and pairs < _LEAST_PAIRS and any(each.runs < _LEAST_RUNS for each in everyones):
        changes = [replace(r, verdict="unclear", fails=False) if r.change else r for r in changes]
    changes.sort(key=lambda row: -abs(row.added_ns))
    return Rows(tuple(changes), by_layer, estimator.evidence(len(sides[0]), len(sides[1])))


def _like(slicer: Slicer, sample: Sample, breakdown: Breakdown) -> _Like:
    return slicer.slice_of(sample, breakdown.inputs), slicer.shared(breakdown.inputs)


def _name(like: _Like, with_phone: bool) -> str | None:
    return ", ".join(filter(None, (like[0].phone if with_phone else "", str(like[1])))) or None


def _choose(slicer: Slicer, judgement: Judgement) -> list[_Like]:
    """Of each slice, the inputs that both sides ran and that took most time. Slices that got
    slower come first."""
    times: list[Counter[_Like]] = [Counter(), Counter()]
    for spent, side in zip(times, slicer.sides, strict=True):
        for sample in side:
            for each in sample.breakdowns:
                spent[_like(slicer, sample, each)] += round(each.total_ns) + 1
    chosen: dict[Slice, _Like] = {}
    for like, _ in (times[0] & times[1]).most_common():
        chosen.setdefault(like[0], like)
    slower = {part.slice for part in judgement.slices if part.verdict == "slower"}
    ordered = sorted(chosen.values(), key=lambda like: like[0] not in slower)
    return ordered if judgement.rules.per_layer else ordered[:_MOST_SLICES]


def _judge(
    key: Key,
    inputs: str | None,
    before: list[RowTime],
    after: list[RowTime],
    rules: Rules,
    estimator: Estimator | None,
) -> RowChange:
    old, new = [part.ns for part in before], [part.ns for part in after]
    if not old:
        return RowChange(*key, None, median(new), None, "new", False, inputs)
    if not new:
        return RowChange(*key, median(old), None, None, "gone", False, inputs)
    times = median(old), median(new)
    if estimator is None:
        return RowChange(*key, *times, None, "other inputs", False, inputs)
    change = estimator.change(old, new)
    if _is_too_short(before, after):
        return RowChange(*key, *times, change, "too short", False, inputs)
    fails = rules.per_layer and rules.fails(change)
    return RowChange(*key, *times, change, rules.verdict(change), fails, inputs)


def _is_too_short(before: list[RowTime], after: list[RowTime]) -> bool:
    """Events of under a microsecond are judged only once they have moved by more than that."""
    old, new = (median([part.ns for part in parts]) for parts in (before, after))
    events = max(part.events for part in (*before, *after))
    is_short = any(
        2 * sum(part.sub_microsecond for part in parts) >= len(parts) for parts in (before, after)
    )
    return is_short and abs(new - old) <= _MICROSECOND_NS * events
