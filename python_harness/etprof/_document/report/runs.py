"""A page's chart of all the runs, and the timelines of those that are most worth seeing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from etprof._analysis.times.profile import Row
from etprof._document.blocks import (
    Block,
    Chart,
    Choice,
    Color,
    Option,
    Series,
    Slice,
    Timeline,
    Track,
)
from etprof._document.report import links, ranking, why
from etprof._document.report.content import View
from etprof._document.terminal import clip
from etprof._trace.arrays import Array, factorize

CHOICE = "run"

#: This many of the slowest runs always have timelines, and a few first and failed ones.
_SLOWEST, _ODD = 20, 5
_MAX_DEPTH = 24
_GROWN = 6


class _Wrapping(NamedTuple):
    """For each row: whether it is an OPERATOR_CALL around a kernel, and whether it is in one."""

    is_wrapper: Array
    is_wrapped: Array


def chart(view: View, points: int) -> Chart:
    runs = view.profile.runs

    def series(name: str, which: Array, color: Color) -> Series:
        at = _thinned(np.flatnonzero(which), runs.duration_ns, points)
        x, y = runs.number[at].tolist(), runs.duration_ns[at].tolist()
        return Series(name, x, y, color, "line" if color == "accent" else "dots")

    drawn = [
        series("later runs" if runs.first.any() else "runs", runs.steady, "accent"),
        series("first since loading", runs.first & ~runs.failed, "portable"),
        series("failed", runs.failed, "bad"),
    ]
    counted = view.all_runs.steady if view.all_runs else None
    if usual := counted or view.steady_runs:
        ends = sorted({int(runs.number[0]), int(runs.number[-1])})
        name = "median of all timed" if counted else "median"
        drawn.append(Series(name, ends, [usual.p50] * len(ends), "muted", "guide"))
    return Chart("Run", view.profile.time_unit, [each for each in drawn if each.x], CHOICE)


def chosen_run(view: View, timelines: int, slices: int, wanted: int | None) -> list[Block]:
    """A choice among that many runs, with about that many events. It starts at `wanted`."""
    profile, usual = view.profile, view.usual_run.example
    runs, line = profile.runs, profile.timeline
    by_time = np.argsort(-runs.duration_ns, kind="stable")
    odd = (by_time[which[by_time]][:_ODD].tolist() for which in (runs.first, runs.failed))
    needed = {wanted, usual, *by_time[:_SLOWEST].tolist(), *(run for each in odd for run in each)}
    chosen = dict.fromkeys(run for run in needed if run is not None)
    events_each = max(slices // len(chosen), 4)
    room = min(timelines, slices // int(np.diff(line.bounds).max()))
    spread = np.linspace(0, len(runs) - 1, room // 4).round().astype(np.int64)
    for run in (*spread.tolist(), *by_time[:room].tolist()):
        if len(chosen) < room:
            chosen[run] = None
    order = sorted(chosen, key=lambda run: (run != wanted, -runs.duration_ns[run], run))

    options = [
        Option(str(runs.number[run]), _title(view, run), why.blocks(view, run, _GROWN))
        for run in order
    ]
    missing = "This page has no details of run {}. `etprof report --run {}` gives them."
    blocks: list[Block] = [Choice(CHOICE, "Run", options, missing=missing)]
    if profile.has_operators:
        rows: dict[int, int] = {}
        wrapping = _wrapping(profile.rows)
        tracks = {
            str(runs.number[run]): _track(view, run, events_each, rows, wrapping) for run in order
        }
        shown = [_slice(view, profile.rows[index]) for index in rows]
        reference = None if usual is None else str(runs.number[usual])
        blocks.append(Timeline(profile.time_unit, shown, tracks, CHOICE, reference))
    return blocks


def _thinned(runs: Array, duration: Array, limit: int) -> Array:
    """The fastest and the slowest of each stretch, so that no spike is smoothed away."""
    if len(runs) <= limit:
        return runs
    width = -(-len(runs) // (limit // 2))
    stretches = np.pad(duration[runs], (0, -len(runs) % width), "edge").reshape(-1, width)
    starts = np.arange(0, len(runs), width)
    slowest = np.argsort(-duration[runs], kind="stable")[:_SLOWEST]
    kept = np.concatenate([starts + stretches.argmin(1), starts + stretches.argmax(1), slowest])
    thinned: Array = runs[factorize(kept)[0]]
    return thinned


def _title(view: View, run: int) -> str:
    profile, runs = view.profile, view.profile.runs
    is_slowest = len(runs) > 1 and run == runs.duration_ns.argmax()
    is_example = len(runs) > 1 and run == view.usual_run.example and not is_slowest
    remarks = {
        "slowest": is_slowest,
        "fastest kept" if profile.only_slow_runs else "typical": is_example,
        "first": runs.first[run],
        "failed": runs.failed[run],
    }
    title = f"Run {runs.number[run]:,}: {view.time(runs.duration_ns[run])}"
    return ", ".join([title, *(remark for remark, applies in remarks.items() if applies)])


def _wrapping(rows: Sequence[Row]) -> _Wrapping:
    wrapped = {row.instruction_id for row in rows if row.role == "wrapper"}
    return _Wrapping(
        np.array([row.role == "wrapper" for row in rows]),
        np.array([row.instruction_id in wrapped for row in rows]),
    )


def _track(view: View, run: int, most: int, rows: dict[int, int], wrapping: _Wrapping) -> Track:
    """`rows` numbers the rows that any track shows."""
    line, title = view.profile.timeline, _title(view, run)
    every = np.arange(line.bounds[run], line.bounds[run + 1])
    # An OPERATOR_CALL only repeats the kernel inside it, so the kernel takes its place.
    every = every[~wrapping.is_wrapper[line.row[every]]]
    events = every[line.depth[every] < _MAX_DEPTH]
    if len(events) > most:
        events = np.sort(events[np.argpartition(-line.duration_ns[events], most)[:most]])
    depths = line.depth[events]
    return Track(
        title if len(events) == len(every) else f"{title}; its longest {len(events):,} events",
        int(view.profile.runs.duration_ns[run]),
        [rows.setdefault(row, len(rows)) for row in line.row[events].tolist()],
        line.start_ns[events].tolist(),
        line.duration_ns[events].tolist(),
        (depths - (wrapping.is_wrapped[line.row[events]] & (depths > 1))).tolist(),
    )


def _slice(view: View, row: Row) -> Slice:
    origin = view.explanation.origins[row.index]
    usual = "median of the slow runs" if view.profile.only_slow_runs else "usually"
    details = [
        f"{usual} {view.time(row.time.p50, row.whole_microseconds)}",
        "" if row.role == "run" else f"instruction {row.instruction_id}",
        clip(ranking.layer_text(origin)),
        clip(origin.source),
    ]
    label = row.label if row.role == "delegate" else ranking.label(row, origin)
    # A bar stands for all that is in it, and not only for its self time.
    keys = {"run": "", "delegate": links.partition_key(row.partition)}
    key = keys.get(row.role, links.row_key(row))
    return Slice(clip(label), ranking.place(row), details, row.whole_microseconds, key)
