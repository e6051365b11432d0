"""Latency by group, slowest first."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from pathlib import Path

import numpy as np

from etprof._analysis.stats import percentile
from etprof._base.errors import EtprofError
from etprof._commands.fleet import gaps
from etprof._commands.fleet.notes import section_notes
from etprof._commands.fleet.queries import Record, querying
from etprof._commands.fleet.ranking import choose_baseline, rank
from etprof._commands.fleet.results import Fleet, Generations, Group, Section

_UNKNOWN = "(unknown)"


def analyse_fleet(folder: Path, by: Sequence[str], top: int) -> Fleet:
    """`by` are some of GROUPINGS. Each section shows `top` groups: the slowest and the baseline."""
    # Whatever is asked for, a group never holds two models, two methods or two thresholds.
    keys = list(dict.fromkeys([*by, "model", "model_id", "method", "slower_than_ns"]))
    with querying(folder, keys) as queries:
        records = queries.groups()
        if not records:
            raise EtprofError(f"{folder}: its traces hold no runs. Export some that do.")
        by_heading: dict[Hashable, list[Record]] = defaultdict(list)
        for record in records:
            _complete(record)
            by_heading[_heading(record, by)].append(record)
        sections = [_Ranking(members, by, top) for members in by_heading.values()]
        chosen = [record for section in sections for record in section.examined]
        inputs = queries.inputs(chosen)
        for each in inputs:
            chosen[each["place"]]["inputs"].append(each)
        for section in sections:
            gaps.assign_slots(section.examined)
        for operator in queries.operators(inputs):
            chosen[operator["place"]]["operators"].append(operator)
    sections.sort(key=lambda section: -sum(m["all_runs"] or m["runs"] for m in section.members))
    return Fleet(
        list(by),
        sum(record["runs"] for record in records),
        [_section(section, by) for section in sections],
    )


def _complete(record: Record) -> None:
    """Add the figures over all runs: from the kept ones if those are all, else the histogram's."""
    for count in ("runs", "detailed_runs", "chosen_runs"):
        record[count] = record[count] or 0
    times, counts = record.pop("bucket_ns"), record.pop("bucket_runs") or []
    record.update(all_runs=sum(counts), all_percentiles=None, inputs=[], operators=[])
    record["is_exact"] = record["all_runs"] == record["runs"] and not record["chosen_runs"]
    record["all_max_ns"] = max(record["all_max_ns"] or 0, record["max_ns"] or 0) or None
    if not record["all_runs"]:
        return
    runs = np.array(counts, np.float64)
    times = np.minimum(times, record["all_max_ns"] or 0)
    record["all_mean_ns"] = float(np.average(times, weights=runs))
    record["all_percentiles"] = (
        record["percentiles"]
        if record["is_exact"]
        else [percentile(times, share, runs) for share in (50, 90, 99)]
    )


def _heading(record: Record, by: Sequence[str]) -> tuple[str | None, str | None, int]:
    model = None if "model" in by else record["model"] or record["model_id"]
    return model, None if "method" in by else record["method"], record["slower_than_ns"]


class _Ranking:
    """One section's groups in order, and those of them that are looked into."""

    def __init__(self, members: list[Record], by: Sequence[str], top: int) -> None:
        files: dict[str | None, set[str]] = defaultdict(set)
        for record in members:
            files[record["model"]].add(record["model_id"])
        for record in members:
            names = [_UNKNOWN if record[key] is None else str(record[key]) for key in by]
            versions = len(files[record["model"]]) > 1
            record["label"] = ", ".join(names) + (f" [{record['model_id']}]" if versions else "")

        self.members = rank(members)
        self.baseline = choose_baseline(self.members)
        self.shown = self.examined = self.members[:top]
        if self.baseline and self.baseline not in self.shown:
            self.examined = [*self.shown[: max(top - 1, 1)], self.baseline]
            self.shown = self.examined[:top]


def _section(ranking: _Ranking, by: Sequence[str]) -> Section:
    model, method, threshold = _heading(ranking.members[0], by)
    baseline = ranking.baseline
    by_inputs = "tag" in by or "shapes" in by
    for record in ranking.shown:
        record["other_inputs"] = baseline and not by_inputs and gaps.inputs_differ(record, baseline)
    groups = [_group(record, by, baseline) for record in ranking.shown]
    title = ": ".join(filter(None, (model or "All models", method)))
    if threshold:
        title += f", {'keeping ' * bool(baseline)}runs over {threshold / 1e6:g} ms"
    return Section(
        title,
        model,
        method,
        threshold,
        baseline["label"] if baseline else None,
        groups,
        len(ranking.members) - len(ranking.shown),
        list(section_notes(ranking.members, ranking.shown)),
    )


def _group(record: Record, by: Sequence[str], baseline: Record | None) -> Group:
    p50, p90, p99 = record["percentiles"] or (None, None, None)
    all_p50, all_p90, all_p99 = record["all_percentiles"] or (None, None, None)
    gap, cause = gaps.explain(record, baseline) if baseline and all_p50 else (None, None)
    has_threshold = record["slower_than_ns"] and record["all_runs"]
    return Group(
        label=record["label"],
        key={key: record[key] for key in by},
        model_id=record["model_id"],
        traces=record["traces"],
        runs=record["runs"],
        failed_runs=record["failed_runs"],
        dropped_runs=record["dropped_runs"],
        min_sample_rate=record["min_sample_rate"],
        max_sample_rate=record["max_sample_rate"],
        p50_ns=p50,
        p90_ns=p90,
        p99_ns=p99,
        max_ns=record["max_ns"],
        operators=gaps.slowest_operators(record),
        gap=gap,
        all_runs=record["all_runs"] or (None if record["chosen_runs"] else 0),
        all_failed_runs=record["all_failed_runs"],
        all_p50_ns=all_p50,
        all_p90_ns=all_p90,
        all_p99_ns=all_p99,
        all_max_ns=record["all_max_ns"],
        slow_share=record["recorded_runs"] / record["all_runs"] if has_threshold else None,
        cause=cause,
        generations=record["generations"] and Generations(**record["generations"]),
    )
