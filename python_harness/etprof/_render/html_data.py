"""What the page's scripts draw from, cut to a budget so that the page stays small for any trace."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from etprof._analysis.profile import Profile, Row
from etprof._render import ranking
from etprof._render.content import Section
from etprof._render.ranking import Line
from etprof._render.terminal import clip
from etprof._trace.arrays import Array, factorize

Object = dict[str, Any]

_MAX_DEPTH = 24
_MAX_TIMELINES = 200


@dataclass(frozen=True)
class Budget:
    """How many of each thing one profile may put on the page."""

    rows: int = 5000
    slices: int = 120_000
    points: int = 20_000

    def divided(self, parts: float) -> "Budget":
        return Budget(*(max(int(count / parts), 4) for count in vars(self).values()))


def chart_data(section: Section, budget: Budget) -> Object:
    profile = section.profile
    data: Object = {"unit": profile.time_unit, "runs": len(profile.runs), "total": profile.total_ns}
    if len(profile.runs):
        data["latency"] = _latency(section, budget.points)
    if section.has_operators:
        data["lists"] = _lists(section, budget.rows)
        data |= _timelines(section, budget)
    return data


def _lists(section: Section, limit: int) -> list[Object]:
    def rows(lines: list[Line]) -> list[Object]:
        return [_row(section, line) for line in lines[:limit]] + _rest(
            [line.self_ns for line in lines[limit:]]
        )

    sources = sorted(section.explanation.sources, key=lambda source: -source.self_ns)
    lists = {
        "Operator": rows(ranking.event_lines(section)),
        "Operator type": rows(ranking.operator_lines(section)),
        "Partition": rows(ranking.partition_lines(section)),
        "Source line": [
            {"name": clip(source.source), "detail": clip(source.code), "self": source.self_ns}
            for source in sources[:limit]
        ]
        + _rest([source.self_ns for source in sources[limit:]]),
    }
    return [{"title": title, "rows": rows} for title, rows in lists.items() if rows]


def _rest(times: list[int]) -> list[Object]:
    return [{"name": f"({len(times):,} more)", "self": sum(times)}] if times else []


def _row(section: Section, line: Line) -> Object:
    per_run, origin = line.group.per_run, line.origin
    is_partition = origin is None and line.instruction_id is not None
    counted = line.place != "framework" and line.instruction_id is None
    backend = origin.backend if origin and line.place == "unexplained" else None
    row = {
        "name": clip(line.label),
        "place": line.place,
        "instruction": line.instruction_id,
        "calls": round(line.calls / len(section.profile.runs), 2) if counted else None,
        "self": line.self_ns,
        "p50": round(per_run.p50),
        "p90": round(per_run.p90),
        "max": per_run.max,
        "coarse": line.whole_microseconds or None,
        "unexplained": line.group.unexplained_ns if is_partition else None,
        "detail": clip(f"{backend or ''} {ranking.shapes_text(origin)}".strip()),
        "layer": clip(ranking.layer_text(origin)),
        "source": origin and clip(ranking.source_text(origin.source)),
        "gflops": origin and origin.gflops and round(origin.gflops, 1),
    }
    return {key: value for key, value in row.items() if value is not None and value != ""}


def _latency(section: Section, limit: int) -> Object:
    runs = section.profile.runs
    shown = np.arange(len(runs))
    if len(runs) > limit:
        # The fastest and the slowest of each stretch, so that no spike is smoothed away.
        width = -(-len(runs) // (limit // 4))
        stretches = np.pad(runs.duration_ns, (0, -len(runs) % width), "edge").reshape(-1, width)
        starts = np.arange(0, len(runs), width)
        marked = np.flatnonzero(~runs.steady)[: limit // 2]
        extremes = [starts + stretches.argmin(1), starts + stretches.argmax(1)]
        shown, _ = factorize(np.concatenate([*extremes, marked]))
    return {
        "run": (shown + 1).tolist(),
        "time": runs.duration_ns[shown].tolist(),
        "first": (shown[runs.first[shown]] + 1).tolist(),
        "failed": (shown[runs.failed[shown]] + 1).tolist(),
        "median": section.steady_runs and section.steady_runs.p50,
    }


def _timelines(section: Section, budget: Budget) -> Object:
    profile, line = section.profile, section.profile.timeline
    numbers: dict[int, int] = {}
    timelines = []
    room = budget.slices
    slowest_rows = np.argsort([-row.time.total for row in profile.rows])[: budget.rows]
    has_row = np.zeros(len(profile.rows), np.bool_)
    has_row[slowest_rows] = True
    for run, why in _chosen_runs(profile).items():
        count = line.bounds[run + 1] - line.bounds[run]
        if count > room and not why:
            break
        events = np.arange(line.bounds[run], line.bounds[run + 1])
        events = events[has_row[line.row[events]] & (line.depth[events] < _MAX_DEPTH)]
        events = _longest(events, line.duration_ns, budget.slices // 4)
        room -= len(events)
        length = int(profile.runs.duration_ns[run])
        remarks = [why, "" if len(events) == count else f"longest {len(events):,} events"]
        timelines.append(
            {
                "number": run + 1,
                "label": ", ".join(
                    filter(None, [f"Run {run + 1}: {section.time(length)}", *remarks])
                ),
                "length": length,
                "slice": [
                    numbers.setdefault(row, len(numbers)) for row in line.row[events].tolist()
                ],
                "start": line.start_ns[events].tolist(),
                "duration": line.duration_ns[events].tolist(),
                "depth": line.depth[events].tolist(),
            }
        )
    slices = [_slice(section, profile.rows[row]) for row in numbers]
    return {"timelines": timelines, "slices": slices}


def _chosen_runs(profile: Profile) -> dict[int, str]:
    """The runs most worth seeing, with the reason; then others, spread evenly."""
    runs = profile.runs
    usual = np.flatnonzero(runs.steady if runs.steady.any() else np.ones(len(runs)))
    by_time = usual[np.argsort(runs.duration_ns[usual], kind="stable")]
    reasons = {
        "typical": by_time[len(by_time) // 2 :][:1],
        "slowest": by_time[-1:],
        "first": np.flatnonzero(runs.first)[:1],
        "failed": np.flatnonzero(runs.failed)[:1],
    }
    chosen: dict[int, str] = {}
    for why, picked in reasons.items():
        for run in picked.tolist():
            chosen.setdefault(run, "failed" if runs.failed[run] else why)
    for run in np.linspace(0, len(runs) - 1, min(len(runs), _MAX_TIMELINES)).round().tolist():
        chosen.setdefault(int(run), "")
    return chosen


def _longest(events: Array, duration: Array, limit: int) -> Array:
    if len(events) <= limit:
        return events
    return np.sort(events[np.argpartition(-duration[events], limit)[:limit]])


def _slice(section: Section, row: Row) -> list[object]:
    origin = section.explanation.origins[row.index]
    facts = [
        "" if row.role == "run" else f"instruction {row.instruction_id}",
        clip(ranking.layer_text(origin)),
        clip(origin.source),
    ]
    detail = "\n".join(filter(None, facts))
    return [clip(row.name), ranking.place(row), detail, row.whole_microseconds]
