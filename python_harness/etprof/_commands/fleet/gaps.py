"""The operators that explain why one group is slower than another."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import accumulate

from etprof._analysis.times.mixes import is_fair_sample, mixes_differ
from etprof._base.kinds import DELEGATE, FRAMEWORK, readable_name
from etprof._commands.fleet.queries import Record
from etprof._commands.fleet.ranking import median
from etprof._commands.fleet.results import Gap, Operator

_Means = defaultdict[Hashable, float]

_OPERATORS = 5
_EXPLAINED = 0.98
#: A gap of less than this share of a run is no cause of anything.
_NEGLIGIBLE = 0.03
#: So many of a section's inputs are matched one to one. The others share the slot _REST.
_SLOTS, _REST = 32, -1

_BETWEEN = "time between operators"
_INSIDE = "time in a delegate, outside its operators"


def assign_slots(members: Sequence[Record]) -> None:
    """Number the most common inputs of one section's groups."""
    everyones = [each for member in members for each in member["inputs"]]
    runs: Counter[Hashable] = Counter()
    for each in everyones:
        runs[_inputs(each)] += each["detailed_runs"]
    slots = {inputs: slot for slot, (inputs, _) in enumerate(runs.most_common(_SLOTS))}
    for each in everyones:
        each["slot"] = slots.get(_inputs(each), _REST)


def slowest_operators(group: Record) -> list[Operator]:
    """Over every kept run."""
    means = _kept_means(group, same_code=True)
    total = sum(means.values()) or 1
    operators = [
        Operator(op["name"], op["instruction_id"], means[key], means[key] / total, None, _label(op))
        for key, op in _one_of_each(group, same_code=True).items()
    ]
    return sorted(operators, key=lambda operator: -operator.mean_ns)[:_OPERATORS]


def inputs_differ(group: Record, baseline: Record, runs: str = "all_runs") -> bool:
    mixes = [{_inputs(i): i[runs] for i in each["inputs"]} for each in (group, baseline)]
    return mixes_differ(*mixes)


def explain(group: Record, baseline: Record) -> tuple[Gap | None, str | None]:
    """The group's gap to the baseline, and its cause in a few words, as far as the runs show."""
    if (group["tier"], group["all_mean_ns"]) <= (baseline["tier"], baseline["all_mean_ns"]):
        return None, None
    # An instruction id means nothing in another file or method.
    same_code = all(group[key] == baseline[key] for key in ("model_id", "method"))
    gap = _usual_gap(group, baseline, same_code)
    times_slower = median(group) / max(median(baseline), 1)
    is_slower = group["tier"] > baseline["tier"] and times_slower >= 1 + _NEGLIGIBLE
    cause = _cause(gap, times_slower, group["other_inputs"]) if is_slower else None
    has_slow_runs = group["slower_than_ns"] and group["operators"] and baseline["operators"]
    if not has_slow_runs or (gap and is_slower):
        return gap, cause
    means = (_kept_means(each, same_code) for each in (group, baseline))
    gap = _gap(group, same_code, *means, same_inputs=False, slow_runs_only=True)
    if not is_slower and group["all_mean_ns"] >= (1 + _NEGLIGIBLE) * baseline["all_mean_ns"]:
        other_inputs = inputs_differ(group, baseline, "detailed_runs")
        cause = _cause(gap, 1, other_inputs)
        cause = f"{cause}, in slow runs" if cause else "more slow runs"
    return gap, cause


def _usual_gap(group: Record, baseline: Record, same_code: bool) -> Gap | None:
    ours, theirs = _fair_slots(group), _fair_slots(baseline)
    shared = (ours.keys() & theirs.keys()) - {_REST}
    if shared:
        weights = [{slot: ours[slot]["all_runs"] for slot in shared}] * 2
    elif _is_all_fair(group, ours) and _is_all_fair(baseline, theirs):
        weights = [{slot: n["all_runs"] for slot, n in side.items()} for side in (ours, theirs)]
    else:
        return None
    means = _usual_means(group, ours, weights[0], same_code)
    base_means = _usual_means(baseline, theirs, weights[1], same_code)
    gap = _gap(group, same_code, means, base_means, same_inputs=bool(shared), slow_runs_only=False)
    return gap and replace(gap, runs_share=sum(weights[0].values()) / _all_runs(group))


def _gap(
    group: Record,
    same_code: bool,
    means: _Means,
    base_means: _Means,
    *,
    same_inputs: bool,
    slow_runs_only: bool,
) -> Gap | None:
    total = sum(means.values())
    extra = total - sum(base_means.values())
    if extra <= 0:
        return None
    operators = []
    for key, op in _one_of_each(group, same_code).items():
        if (more := means[key] - base_means[key]) > 0:
            named = op if same_code else {**op, "name": op["kind"], "instruction_id": None}
            facts = means[key], more / extra, more, _label(named)
            operators.append(Operator(named["name"], named["instruction_id"], *facts))
    operators.sort(key=lambda operator: -operator.share)
    # Once the gap is explained, the other operators' differences are chance.
    so_far = accumulate(operator.share for operator in operators)
    needed = min(1 + sum(share < _EXPLAINED for share in so_far), _OPERATORS)
    matched_by = "instruction" if same_code else "kind"
    return Gap(extra, matched_by, operators[:needed], extra / total, same_inputs, slow_runs_only)


def _cause(gap: Gap | None, times_slower: float, other_inputs: bool) -> str | None:
    # Like for like, the gap makes the run 1 / (1 - share) times as long.
    explains_half = gap and gap.same_inputs and (1 - gap.share) * math.sqrt(times_slower) <= 1
    if other_inputs and not explains_half:
        return "its inputs"
    return gap.operators[0].label if gap and gap.operators and gap.share >= _NEGLIGIBLE else None


def _kept_means(group: Record, same_code: bool) -> _Means:
    means: _Means = defaultdict(float)
    for op in group["operators"]:
        means[_identity(op, same_code)] += op["self_ns"] / group["detailed_runs"]
    return means


def _inputs(record: Record) -> tuple[str | None, str | None]:
    return record["tag"], record["shapes"]


def _fair_slots(group: Record) -> dict[int, Counter[str]]:
    """The counts of each slot whose kept runs show what its usual runs do."""
    slots: dict[int, Counter[str]] = defaultdict(Counter)
    for each in group["inputs"]:
        slots[each["slot"]].update({n: each[n] for n in ("all_runs", "hidden_runs", "usual_runs")})
    return {
        slot: counts
        for slot, counts in slots.items()
        if counts["usual_runs"] and is_fair_sample(counts["all_runs"], counts["hidden_runs"])
    }


def _all_runs(group: Record) -> int:
    return max(1, sum(each["all_runs"] for each in group["inputs"]))


def _is_all_fair(group: Record, fair: dict[int, Counter[str]]) -> bool:
    runs = _all_runs(group)
    return bool(fair) and is_fair_sample(runs, runs - sum(n["all_runs"] for n in fair.values()))


def _usual_means(
    group: Record, slots: dict[int, Counter[str]], weights: dict[int, int], same_code: bool
) -> _Means:
    total = sum(weights.values())
    means: _Means = defaultdict(float)
    for op in group["operators"]:
        if weight := weights.get(op["slot"]):
            mean = op["usual_ns"] / slots[op["slot"]]["usual_runs"]
            means[_identity(op, same_code)] += mean * (weight / total)
    return means


def _identity(op: Record, same_code: bool) -> Hashable:
    """Not the name: XNNPACK's carry the microkernel, which varies with the CPU."""
    return (op["instruction_id"], op["kind"], op["ordinal"]) if same_code else (op["kind"],)


def _one_of_each(group: Record, same_code: bool) -> dict[Hashable, Record]:
    return {_identity(op, same_code): op for op in group["operators"]}


def _label(op: Record) -> str:
    name = {FRAMEWORK: _BETWEEN, DELEGATE: _INSIDE}.get(op["kind"]) or readable_name(op["name"])
    return name if op["instruction_id"] is None else f"{name} @{op['instruction_id']}"
