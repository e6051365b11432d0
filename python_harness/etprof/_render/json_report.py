"""The report as JSON. docs/reports.md defines it; within a version, keys are only ever added."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from etprof._analysis import rollups
from etprof._analysis.profile import Stats
from etprof._render.content import Report, Section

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
            {**asdict(finding), "profile": index}
            for index, section in numbered
            for finding in section.explanation.findings
        ],
        "rows": list(rows(report)),
        "loads": [
            {
                "name": load.name,
                "instruction_id": load.instruction_id,
                **_stats(load.stats, load.unit),
                "profile": index,
            }
            for index, section in numbered
            for load in section.profile.loads
        ],
        "values": [
            {
                "name": value.name,
                "instruction_id": value.instruction_id,
                "unit": value.unit,
                **vars(value.stats),
                "profile": index,
            }
            for index, section in numbered
            for value in section.profile.values
        ],
        "profiles": [_profile(section) for section in report.sections],
        "skipped": list(report.skipped),
    }


def rows(report: Report) -> Iterator[Object]:
    """The rows of each profile in turn, the most self time first."""
    for index, section in enumerate(report.sections):
        profile = section.profile
        total, unit, method = profile.total_ns or 1, profile.time_unit, profile.method
        for row in sorted(profile.rows, key=lambda row: -row.self_ns):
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
                origin = section.explanation.origins[row.index]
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
            yield entry


def _profile(section: Section) -> Object:
    profile, explanation = section.profile, section.explanation
    method, capture, unit = profile.method, profile.capture, profile.time_unit
    total = profile.total_ns

    def timing(group: rollups.Group[Any]) -> Object:
        spread = _stats(group.per_run, unit)
        return {
            f"self_{unit}": spread.pop(f"total_{unit}"),
            "share": group.self_ns / (total or 1),
            "runs": spread.pop("count"),
            **spread,
        }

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
        f"total_{unit}": total,
        f"delegated_{unit}": profile.delegated_ns if section.has_operators else None,
        f"load_{unit}": profile.load_ns,
        "first_runs": section.first_runs and _stats(section.first_runs, unit),
        "steady_runs": section.steady_runs and _stats(section.steady_runs, unit),
        "notes": section.notes,
        "instructions": [
            {"instruction_id": group.key, **timing(group)}
            for group in rollups.by_instruction(profile)
        ],
        "operators": [
            {"type": group.key[0], "delegated": group.key[1], **timing(group)}
            for group in rollups.by_operator(profile)
        ],
        "partitions": [
            {
                "instruction_id": group.key,
                **timing(group),
                f"unexplained_{unit}": group.unexplained_ns,
            }
            for group in rollups.by_partition(profile)
        ],
        "memory": [asdict(use) for use in profile.memory],
        "placed_share": explanation.placed_share,
        "inferred_share": explanation.inferred_share,
        "layers": [_in_unit(vars(layer), unit) for layer in explanation.layers],
        "sources": [_in_unit(vars(source), unit) for source in explanation.sources],
    }


def _stats(stats: Stats, unit: str) -> Object:
    return {key if key == "count" else f"{key}_{unit}": v for key, v in vars(stats).items()}


def _in_unit(entry: Object, unit: str) -> Object:
    return {key.replace("_ns", f"_{unit}"): value for key, value in entry.items()}
