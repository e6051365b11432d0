"""Latency by group, and the operators that explain the gaps between groups."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate
from pathlib import Path

from etprof._errors import EtprofError
from etprof._fleet.queries import Record, querying
from etprof._fleet.results import Fleet, Gap, Group, Operator, Section

#: With fewer runs than this a group is no baseline, unless all are as small.
ENOUGH_RUNS = 10
_OPERATORS = 5
_EXPLAINED = 0.98
_UNKNOWN = "(unknown)"


def analyse_fleet(folder: Path, by: Sequence[str], top: int) -> Fleet:
    """`by` are some of GROUPINGS. Each section shows the `top` groups with the most runs."""
    # Whatever is asked for, a group never holds two models, two methods or two thresholds.
    keys = list(dict.fromkeys([*by, "model", "model_id", "method", "slower_than_ns"]))
    with querying(folder) as queries:
        records = queries.groups(keys)
        if not records:
            raise EtprofError(f"{folder}: its traces hold no runs. Export some that do.")
        sections: dict[Hashable, list[Record]] = defaultdict(list)
        for record in records:
            record.update(runs=record["runs"] or 0, operators=[])
            sections[_heading(record, by)].append(record)
        for members in sections.values():
            members.sort(key=lambda record: -record["runs"])
        shown = [record for members in sections.values() for record in members[:top]]
        for operator in queries.operators(keys, shown):
            group = shown[operator["place"]]
            operator["mean_ns"] = operator["self_ns"] / group["detailed_runs"]
            group["operators"].append(operator)
    ordered = sorted(sections.values(), key=lambda members: -sum(m["runs"] for m in members))
    return Fleet(
        list(by),
        sum(record["runs"] for record in records),
        [_section(members, by, top) for members in ordered],
    )


def _heading(record: Record, by: Sequence[str]) -> tuple[str | None, str | None, int]:
    model = None if "model" in by else record["model"] or record["model_id"]
    return model, None if "method" in by else record["method"], record["slower_than_ns"]


def _section(members: list[Record], by: Sequence[str], top: int) -> Section:
    shown = members[:top]
    model, method, threshold = _heading(shown[0], by)
    files: dict[str | None, set[str]] = defaultdict(set)
    for record in shown:
        files[record["model"]].add(record["model_id"])
    for record in shown:
        names = [_UNKNOWN if record[key] is None else str(record[key]) for key in by]
        versions = len(files[record["model"]]) > 1
        record["label"] = ", ".join(names) + (f" [{record['model_id']}]" if versions else "")

    detailed = [record for record in shown if record["operators"]]
    enough = [record for record in detailed if record["detailed_runs"] >= ENOUGH_RUNS]
    baseline = min(enough or detailed, key=lambda record: record["percentiles"][0], default=None)
    groups = [_group(record, by, baseline) for record in shown]
    title = ": ".join(filter(None, (model or "All models", method)))
    return Section(
        title + (f", runs over {threshold / 1e6:g} ms" if threshold else ""),
        model,
        method,
        threshold,
        baseline["label"] if baseline else None,
        sorted(groups, key=lambda group: -(group.p50_ns or 0)),
        len(members) - len(shown),
        _notes(shown, len(members) - len(shown)),
    )


def _group(record: Record, by: Sequence[str], baseline: Record | None) -> Group:
    operators = sorted(record["operators"], key=lambda operator: -operator["mean_ns"])
    mean = _mean(record) or 1
    p50, p90, p99 = record["percentiles"] or (None, None, None)
    return Group(
        label=record["label"],
        key={key: record[key] for key in by},
        model_id=record["model_id"],
        traces=record["traces"],
        runs=record["runs"],
        failed_runs=record["failed_runs"],
        dropped_runs=record["dropped_runs"] or 0,
        min_sample_rate=record["min_sample_rate"],
        max_sample_rate=record["max_sample_rate"],
        p50_ns=p50,
        p90_ns=p90,
        p99_ns=p99,
        max_ns=record["max_ns"],
        operators=[
            Operator(op["name"], op["instruction_id"], op["mean_ns"], op["mean_ns"] / mean)
            for op in operators[:_OPERATORS]
        ],
        gap=_gap(record, baseline) if baseline and operators else None,
    )


def _mean(record: Record) -> float:
    return float(sum(operator["mean_ns"] for operator in record["operators"]))


def _gap(record: Record, baseline: Record) -> Gap | None:
    extra = _mean(record) - _mean(baseline)
    if extra <= 0:
        return None
    # An instruction id means nothing in another file or method. Within one, the kind and ordinal
    # identify an event, since XNNPACK's names carry the microkernel, which varies with the CPU.
    same_code = all(record[key] == baseline[key] for key in ("model_id", "method"))
    identity: Callable[[Record], Hashable] = (
        (lambda op: (op["instruction_id"], op["kind"], op["ordinal"]))
        if same_code
        else (lambda op: op["kind"])
    )
    ours: dict[Hashable, float] = defaultdict(float)
    theirs: dict[Hashable, float] = defaultdict(float)
    for means, group in (ours, record), (theirs, baseline):
        for op in group["operators"]:
            means[identity(op)] += op["mean_ns"]
    operators = []
    for key, op in {identity(op): op for op in record["operators"]}.items():
        name, instruction = (op["name"], op["instruction_id"]) if same_code else (op["kind"], None)
        if (more := ours[key] - theirs[key]) > 0:
            operators.append(Operator(name, instruction, ours[key], more / extra, more))
    operators.sort(key=lambda operator: -operator.share)
    # Once the gap is explained, the other operators' differences are chance.
    so_far = accumulate(operator.share for operator in operators)
    needed = 1 + sum(share < _EXPLAINED for share in so_far)
    return Gap(extra, "instruction" if same_code else "kind", operators[: min(needed, _OPERATORS)])


def _notes(shown: list[Record], omitted: int) -> list[str]:
    """What keeps these figures from being the latency that users see."""
    notes = []
    if threshold := shown[0]["slower_than_ns"]:
        notes.append(
            f"Only runs slower than {threshold / 1e6:g} ms were kept. These are percentiles of "
            "the slow runs, not of all runs, and they do not say how often a run is slow."
        )
    low = min(record["min_sample_rate"] for record in shown)
    high = max(record["max_sample_rate"] for record in shown)
    if low < 1:
        rate = f"{100 * low:g}%" + (f" to {100 * high:g}%" if high > low else "")
        notes.append(
            f"Runs were sampled at {rate}. Counts are of recorded runs"
            + (", and each weighs the same whatever its rate." if high > low else ".")
        )
    if dropped := sum(record["dropped_runs"] or 0 for record in shown):
        notes.append(f"Runs lost to the size limit of their captures: {dropped:,}.")
    if failed := sum(record["failed_runs"] for record in shown):
        notes.append(f"Failed runs, which are in no percentile or mean: {failed:,}.")
    if any((record["detailed_runs"] or 0) < record["runs"] for record in shown):
        notes.append(
            "Some runs were recorded without operators. They count in the percentiles only."
        )
    if len({record["model_id"] for record in shown}) > 1:
        notes.append("Groups that ran different model files are compared by kind of operator.")
    if small := sum(record["runs"] < ENOUGH_RUNS for record in shown):
        notes.append(f"Groups with under {ENOUGH_RUNS} runs, whose figures may be chance: {small}.")
    if omitted:
        notes.append(f"Groups with fewer runs that are not shown: {omitted:,}. Raise --top.")
    return notes
