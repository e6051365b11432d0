"""From two sides' samples to a comparison."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import median

from etprof._compare import intervals
from etprof._compare.intervals import Change
from etprof._compare.results import Comparison, Ending, Evidence, Kind, RowChange, SideSummary
from etprof._compare.rules import RISK, Rules, paired_risk, row_risk
from etprof._compare.samples import Key, Part, Sample

_MICROSECOND_NS = 1000


@dataclass(frozen=True)
class Samples:
    """All that is known of one side."""

    name: str
    kind: Kind
    each: Sequence[Sample]

    @property
    def totals_ns(self) -> tuple[float, ...]:
        return tuple(sample.total_ns for sample in self.each)


def judge(before: Samples, after: Samples, rules: Rules, ending: Ending | None) -> Comparison:
    """`ending` is given if the sides took turns, so that their samples are pairs."""
    processes = len(before.each), len(after.each)

    def choose_evidence(sizes: tuple[int, int], risk: float) -> Evidence:
        # A row that some processes lack, such as one in a branch, has no pairs.
        if ending is not None and sizes == processes:
            return "paired" if intervals.least_paired_risk(sizes[0]) <= risk else "floor"
        return "independent" if intervals.least_independent_risk(*sizes) <= risk else "floor"

    def estimate(old: Sequence[float], new: Sequence[float], risk: float, floor: float) -> Change:
        match choose_evidence((len(old), len(new)), risk):
            case "paired":
                return intervals.paired_change(old, new, risk)
            case "independent":
                return intervals.independent_change(old, new, risk)
        return intervals.floor_change(old, new, floor)

    by_layer = all(sample.by_layer for sample in (*before.each, *after.each))
    old, new = _gather(before, by_layer), _gather(after, by_layer)
    keys = list(old | new) if old and new else []
    estimate_row = partial(estimate, risk=row_risk(len(keys)), floor=rules.row_floor)
    rows = [_judge_row(key, old[key], new[key], rules, estimate_row) for key in keys]
    risk = RISK if ending is None else paired_risk(processes[0])
    evidence = choose_evidence(processes, risk)
    change = estimate(before.totals_ns, after.totals_ns, risk, rules.floor)
    summaries = _summarise(before), _summarise(after)
    is_long = max(side.median_ns for side in summaries) >= _MICROSECOND_NS
    return Comparison(
        *summaries,
        rules=rules,
        evidence=evidence,
        row_evidence=choose_evidence(processes, row_risk(len(keys))),
        confidence=None if evidence == "floor" else 1 - risk,
        ending=ending,
        change=change,
        verdict=rules.verdict(change),
        gated=rules.fail_above is not None and is_long,
        matched_by="layer and kind" if by_layer else "kind",
        rows=tuple(sorted(rows, key=lambda row: -abs(row.added_ns))),
        notes=tuple(_find_caveats(before, after)),
    )


def _gather(side: Samples, by_layer: bool) -> dict[Key, list[Part]]:
    parts = defaultdict(list)
    for sample in side.each:
        for key, part in (sample.by_layer if by_layer else sample.by_kind).items():
            parts[key].append(part)
    return parts


def _judge_row(
    key: Key,
    before: list[Part],
    after: list[Part],
    rules: Rules,
    estimate: Callable[[Sequence[float], Sequence[float]], Change],
) -> RowChange:
    old, new = [part.ns for part in before], [part.ns for part in after]
    if not old:
        return RowChange(*key, None, median(new), None, "new", fails=False)
    if not new:
        return RowChange(*key, median(old), None, None, "gone", fails=False)
    change = estimate(old, new)
    if _is_too_short(before, after):
        return RowChange(*key, median(old), median(new), change, "too short", fails=False)
    fails = rules.per_layer and rules.fails(change)
    return RowChange(*key, median(old), median(new), change, rules.verdict(change), fails)


def _is_too_short(before: list[Part], after: list[Part]) -> bool:
    """Events of under a microsecond are judged only once they have moved by more than that."""
    old, new = (median(part.ns for part in parts) for parts in (before, after))
    events = max(part.events for part in (*before, *after))
    is_short = any(median(part.sub_microsecond for part in parts) for parts in (before, after))
    return is_short and abs(new - old) <= _MICROSECOND_NS * events


def _summarise(side: Samples) -> SideSummary:
    runs = sum(sample.runs for sample in side.each)
    totals = side.totals_ns
    return SideSummary(side.name, side.kind, len(totals), runs, median(totals), totals)


def _find_caveats(before: Samples, after: Samples) -> Iterator[str]:
    """What else, besides the model, differs between the samples."""
    conditions: dict[str, Callable[[Sample], object]] = {
        "devices": lambda sample: sample.capture and sample.capture.labels.get("device"),
        "thread counts": lambda sample: sample.method and sample.method.threads,
        "profiling levels": lambda sample: sample.capture and sample.capture.level,
    }
    for what, condition in conditions.items():
        old, new = ({str(c) for c in map(condition, side.each) if c} for side in (before, after))
        if len(old | new) > 1:
            listed = [", ".join(sorted(values)[:5]) or "unknown" for values in (old, new)]
            yield f"The samples have different {what}: {listed[0]} before, {listed[1]} after."
    preempted = [
        side.name
        for side in (before, after)
        if 2 * sum(sample.preempted for sample in side.each) > len(side.each)
    ]
    if preempted:
        whose = "both sides" if len(preempted) > 1 else preempted[0]
        yield f"The runs of {whose} were preempted. Measure again on an idle device."
    for side in (before, after):
        if any(sample.cold for sample in side.each):
            yield (
                f"{side.name} has a trace with only a first run, which is slower than later ones. "
                "Capture several runs."
            )
        captures = [sample.capture for sample in side.each if sample.capture]
        if any(capture.slower_than_ns for capture in captures):
            yield f"{side.name} kept only slow runs, so its times are above the usual ones."
        ids = [capture.capture_id for capture in captures if capture.capture_id]
        if len(set(ids)) < len(ids):
            yield (
                f"Some traces in {side.name} come from one capture. They agree better than "
                "separate processes do, so the intervals are too narrow."
            )
