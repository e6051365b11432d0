"""What each layer and kind of operator gained or lost."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from etprof._analysis.contexts import GroupKey, shapes_text
from etprof._analysis.stats import median
from etprof._compare.breakdowns import Inputs, Key, Part, pool
from etprof._compare.estimator import Estimator
from etprof._compare.inputs import Matcher
from etprof._compare.results import Evidence, RowChange
from etprof._compare.rules import Rules, row_risk
from etprof._compare.samples import Sample

_MICROSECOND_NS = 1000
_MOST_GROUPS = 4

_Parts = dict[Key, list[Part]]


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

    def gather(is_wanted: Callable[[Inputs], bool]) -> tuple[_Parts, _Parts]:
        old, new = (_gather(side, by_layer, is_wanted) for side in sides)
        return old, new

    shared = [] if pairs else _choose_inputs(before, after, matcher)
    tables = {
        _name(inputs) if len(matcher.mixes[0] | matcher.mixes[1]) > 1 else None: gather(
            lambda each, inputs=inputs: matcher.shared(each) == inputs  # type: ignore[misc]
        )
        for inputs in shared
    } or {None: gather(lambda _: True)}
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


def _name(inputs: Inputs) -> str | None:
    shapes = "" if inputs.shapes is None else shapes_text(inputs.shapes)
    return f"{inputs.tag} {shapes}".strip() or None


def _gather(side: Sequence[Sample], by_layer: bool, is_wanted: Callable[[Inputs], bool]) -> _Parts:
    parts = defaultdict(list)
    for sample in side:
        wanted = [each for each in sample.breakdowns if is_wanted(each.inputs)]
        for key, part in pool(wanted, by_layer).items():
            parts[key].append(part)
    return parts


def _judge(
    key: Key,
    inputs: str | None,
    before: list[Part],
    after: list[Part],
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


def _is_too_short(before: list[Part], after: list[Part]) -> bool:
    """Events of under a microsecond are judged only once they have moved by more than that."""
    old, new = (median([part.ns for part in parts]) for parts in (before, after))
    events = max(part.events for part in (*before, *after))
    is_short = any(
        2 * sum(part.sub_microsecond for part in parts) >= len(parts) for parts in (before, after)
    )
    return is_short and abs(new - old) <= _MICROSECOND_NS * events
