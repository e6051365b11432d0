"""The report as JSON. docs/formats.md defines it; within a version, keys are only ever added."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from etprof._analysis.layers.results import Finding, Origin
from etprof._analysis.stats import Stats
from etprof._analysis.times import rollups
from etprof._analysis.times.counted import count_runs
from etprof._analysis.times.generations import replies_by_tag
from etprof._analysis.times.one_run import Growth
from etprof._analysis.times.profile import Profile, Row
from etprof._document.report import ranking, why
from etprof._document.report.content import Report, Section, View

VERSION = 1

Object = dict[str, Any]


def render(report: Report) -> str:
    # One entry a line: easy to search, and several times quicker to write than indented JSON.
    def text(value: Any) -> str:
        if isinstance(value, list) and value:
            return "[\n    " + ",\n    ".join(map(json.dumps, value)) + "\n  ]"
        return json.dumps(value)

    members = (f'  "{key}": {text(value)}' for key, value in document(report).items())
    return "{\n" + ",\n".join(members) + "\n}\n"


def document(report: Report) -> Object:
    profiles = [section.profile for section in report.sections]
    numbered = list(enumerate(report.sections))
    return {
        "version": VERSION,
        "runs": sum(len(profile.runs) for profile in profiles),
        "failed_runs": sum(profile.failed_runs for profile in profiles),
        "dropped_runs": report.dropped_runs,
        "total_ns": sum(profile.total_ns for profile in profiles if profile.time_unit == "ns"),
        "findings": [
            {**_finding(finding), "profile": index, "group": group}
            for index, section in numbered
            for group, view in enumerate(section.views)
            for finding in view.explanation.findings
        ],
        "rows": list(rows(report)),
        "loads": [
            {
                "name": load.name,
                "label": load.label,
                "instruction_id": load.instruction_id,
                **_stats(load.stats, load.unit),
                "profile": index,
            }
            for index, section in numbered
            for load in section.profile.loads
        ],
        "values": list(values(report)),
        "profiles": [_profile(section) for section in report.sections],
        "skipped": list(report.skipped),
    }


def rows(report: Report) -> Iterator[Object]:
    """The rows of each profile in turn, the most self time first."""
    for index, section in enumerate(report.sections):
        profile = section.profile
        total, unit, method = profile.total_ns or 1, profile.time_unit, profile.method
        for row in sorted(profile.rows, key=lambda row: -row.self_ns):
            origin = section.explanation.origins[row.index]
            entry = {
                "name": row.name,
                "instruction_id": row.instruction_id,
                f"self_{unit}": row.self_ns,
                "share": row.self_ns / total,
                **_stats(row.time, unit),
                "role": row.role,
                "type": row.type,
                "partition": row.partition,
                "profile": index,
                "model": method and method.model,
                "method": method and method.method,
            }
            if report.explained:
                entry |= {
                    "layer": origin.layer,
                    "source": origin.source,
                    "inferred": origin.inferred,
                    "operator": origin.operator,
                    "backend": origin.backend,
                    "inputs": [{"dtype": t.dtype, "shape": t.shape} for t in origin.inputs],
                    "outputs": [{"dtype": t.dtype, "shape": t.shape} for t in origin.outputs],
                    "gflops": origin.gflops,
                }
            yield entry | {
                "label": _label(row, origin),
                "kind": row.kind,
                "ordinal": row.ordinal,
                f"usual_{unit}": section.explanation.usual_ns[row.index],
            }


def values(report: Report) -> Iterator[Object]:
    for index, section in enumerate(report.sections):
        for value in section.profile.values:
            yield {
                "name": value.name,
                "label": value.label,
                "instruction_id": value.instruction_id,
                "unit": value.unit,
                **vars(value.stats),
                "profile": index,
            }


def _profile(section: Section) -> Object:
    profile, explanation = section.profile, section.explanation
    method, capture, unit = profile.method, profile.capture, profile.time_unit
    return {
        "trace": profile.source,
        "model": method and method.model,
        "fingerprint": method and method.fingerprint,
        "method": method and method.method,
        "threads": method and method.threads,
        "labels": dict(capture.labels) if capture else {},
        "time_unit": unit,
        "runs": len(profile.runs),
        "failed_runs": profile.failed_runs,
        "unfinished_runs": profile.unfinished_runs,
        f"total_{unit}": profile.total_ns,
        f"delegated_{unit}": profile.delegated_ns if profile.has_operators else None,
        f"load_{unit}": profile.load_ns,
        "first_runs": section.first_runs and _stats(section.first_runs, unit),
        "steady_runs": section.steady_runs and _stats(section.steady_runs, unit),
        "timed": _timed(profile),
        "groups": [_group(section, index) for index in range(len(section.groups))],
        "run": section.chosen_run and _run(*section.chosen_run),
        "notes": section.notes,
        "instructions": [
            {"instruction_id": group.key, **_timing(group, profile)}
            for group in rollups.by_instruction(profile)
        ],
        "operators": _operators(profile),
        "partitions": [
            {
                "instruction_id": group.key,
                **_timing(group, profile),
                f"unexplained_{unit}": group.unexplained_ns,
            }
            for group in rollups.by_partition(profile)
        ],
        "memory": [asdict(use) for use in profile.memory],
        "planned_bytes": explanation.planned_bytes,
        "replies": [
            {
                "tag": each.tag or None,
                "count": each.count,
                "failed": each.failed,
                **vars(each.usual),
            }
            for each in replies_by_tag(profile.generations)
        ],
        "llm": section.llm and asdict(section.llm),
        "placed_share": explanation.placed_share,
        "inferred_share": explanation.inferred_share,
        "layers": [_in_unit(vars(layer), unit) for layer in explanation.layers],
        "sources": [_in_unit(vars(source), unit) for source in explanation.sources],
    }


def _group(section: Section, index: int) -> Object:
    group, unit = section.groups[index], section.profile.time_unit
    runs = section.profile.runs
    usual = group.usual_times
    shapes = {context.shapes for context in group.contexts}
    view = section.views[index] if index < len(section.views) else None
    return {
        "label": str(group.key),
        "tag": group.key.tag or None,
        "shapes": shapes.pop() if len(shapes) == 1 else None,
        "runs": len(group.runs),
        "failed_runs": int(runs.failed[group.runs].sum()),
        f"total_{unit}": group.total_ns,
        f"p50_{unit}": usual and usual.p50,
        f"p90_{unit}": usual and usual.p90,
        "timed": _timed(group.profile if group.contexts else None),
        "operators": view and _operators(view.profile),
    }


def _timed(profile: Profile | None) -> Object | None:
    counted = profile and count_runs(profile.contexts)
    if not (profile and counted):
        return None
    return {
        "runs": counted.runs,
        "failed_runs": counted.failed,
        "dropped_runs": counted.dropped,
        "slow_runs": profile.slow_runs if profile.only_slow_runs else None,
        "steady_runs": counted.steady and _stats(counted.steady, "ns"),
    }


def _run(view: View, index: int) -> Object:
    runs, run = view.profile.runs, view.usual_run.compare(index)
    known, unit = view.usual_run.knows_rows, view.profile.time_unit

    def growth(each: Growth) -> Object:
        row = each.row
        origin = row and view.explanation.origins[row.index]
        return {
            "name": row.name if row else rollups.FRAMEWORK,
            "label": _label(row, origin) if row and origin else rollups.FRAMEWORK,
            "instruction_id": row and row.instruction_id,
            "layer": origin and origin.layer,
            f"self_{unit}": each.self_ns,
            f"usual_{unit}": each.usual_ns if known else None,
            f"added_{unit}": each.added_ns if known else None,
        }

    return {
        "number": int(runs.number[index]),
        "first": bool(runs.first[index]),
        "failed": bool(runs.failed[index]),
        f"duration_{unit}": run.duration_ns,
        f"usual_{unit}": run.usual_ns,
        "off_cpu_ns": run.off_cpu_ns,
        "waited": run.waited,
        "notes": why.sentences(view, run),
        "rows": list(map(growth, run.growth)),
    }


def _finding(finding: Finding) -> Object:
    """Its rows are indexes that mean nothing outside its profile."""
    return {key: value for key, value in asdict(finding).items() if key != "rows"}


def _label(row: Row, origin: Origin) -> str:
    return ranking.label(row, origin) if row.does_work else row.label


def _operators(profile: Profile) -> list[Object]:
    return [
        {
            "type": group.key[0],
            "label": ranking.type_label(group.rows[0]),
            "delegated": group.key[1],
            **_timing(group, profile),
        }
        for group in rollups.by_operator(profile)
    ]


def _timing(group: rollups.RollUp[Any], profile: Profile) -> Object:
    unit = profile.time_unit
    spread = _stats(group.per_run, unit)
    return {
        f"self_{unit}": spread.pop(f"total_{unit}"),
        "share": group.self_ns / (profile.total_ns or 1),
        "runs": spread.pop("count"),
        **spread,
    }


def _stats(stats: Stats, unit: str) -> Object:
    return {key if key == "count" else f"{key}_{unit}": v for key, v in vars(stats).items()}


def _in_unit(entry: Object, unit: str) -> Object:
    return {key.replace("_ns", f"_{unit}"): value for key, value in entry.items()}
