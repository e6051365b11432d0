"""What each layer and kind of operator gained or lost."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from etprof._analysis.stats import median
from etprof._analysis.times.contexts import GroupKey
from etprof._analysis.verdicts.breakdowns import Inputs, Key, RowTime, pool
from etprof._analysis.verdicts.estimator import Estimator
from etprof._analysis.verdicts.inputs import Matcher
from etprof._analysis.verdicts.judgement import Evidence
from etprof._analysis.verdicts.results import RowChange
from etprof._analysis.verdicts.rules import Rules, row_risk
from etprof._analysis.verdicts.samples import Sample

_MICROSECOND_NS = 1000
_MOST_GROUPS = 4


@dataclass(frozen=True)
class Rows:
    changes: tuple[RowChange, ...]  #: the largest difference first
    by_layer: bool
    evidence: Evidence


def judge_rows(
    before: Sequence[Sample],
    after: Sequence[Sample],
    matcher: Matcher,
    rules: Rules,
    pairs: int | None,
) -> Rows:
    """Two models that took turns ran what the user chose for each, so all their rows match."""
    sides = before, after
    everyones = [each for side in sides for sample in side for each in sample.breakdowns]
    by_layer = bool(everyones) and all(each.by_layer for each in everyones)

    def gather(side: Sequence[Sample], inputs: Inputs | None) -> dict[Key, list[RowTime]]:
        parts = defaultdict(list)
        for sample in side:
            wanted = [b for b in sample.breakdowns if inputs in (None, matcher.shared(b.inputs))]
            for key, part in pool(wanted, by_layer).items():
                parts[key].append(part)
        return parts

    shared = [] if pairs else _choose_inputs(before, after, matcher)
    are_named = len(matcher.mixes[0] | matcher.mixes[1]) > 1
    chosen: Sequence[Inputs | None] = shared or [None]
    tables = {
        (str(inputs) or None) if inputs and are_named else None: [gather(s, inputs) for s in sides]
        for inputs in chosen
    }
    count = sum(len(old | new) for old, new in tables.values() if old and new)
    estimator = Estimator(pairs, row_risk(count), rules.row_floor)
    are_alike = bool(pairs or shared)
    changes = [
        _judge(key, inputs, old[key], new[key], rules, estimator if are_alike else None)
        for inputs, (old, new) in tables.items()
        if old and new
        for key in old | new
    ]
    changes.sort(key=lambda row: -abs(row.added_ns))
    return Rows(tuple(changes), by_layer, estimator.evidence(len(before), len(after)))


def _choose_inputs(
    before: Sequence[Sample], after: Sequence[Sample], matcher: Matcher
) -> list[Inputs]:
    """Of each group, the inputs that both sides ran and that took most time."""
    times: list[Counter[Inputs]] = [Counter(), Counter()]
    for spent, side in zip(times, (before, after), strict=True):
        for each in (breakdown for sample in side for breakdown in sample.breakdowns):
            spent[matcher.shared(each.inputs)] += round(each.total_ns) + 1
    chosen: dict[GroupKey, Inputs] = {}
    for inputs, _ in (times[0] & times[1]).most_common():
        chosen.setdefault(matcher.group(inputs), inputs)
    return list(chosen.values())[:_MOST_GROUPS]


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
