"""A comparison in words and cells, the same in every format that people read."""

import math
from collections.abc import Sequence
from statistics import median

from etprof._compare.intervals import Change
from etprof._compare.results import Comparison, RowChange, SideSummary
from etprof._compare.rules import NEGLIGIBLE_PERCENT
from etprof._explain.results import ROOT
from etprof._render.numbers import duration, plural
from etprof._suites.describe import device_line

HEADER = ("Layer", "Kind", "Before", "After", "Change", "Interval", "Verdict")
TEXT_COLUMNS = ("Layer", "Kind", "Verdict")

_VERDICTS = {"slower": "Slower", "faster": "Faster", "same": "No change", "unclear": "Cannot tell"}
_ENDINGS = {
    "clear": "until {} was clear",
    "time limit": "until the time limit, which compare's --time-limit can raise",
    "process limit": "up to the limit of processes; a quieter device narrows the interval",
}


def percent(value: float) -> str:
    """Large changes read better as factors."""
    if value >= 900:
        return f"×{1 + value / 100:,.0f}"
    if value <= -90:
        return f"÷{1 / max(1 + value / 100, 1e-15):,.0f}"
    return f"{value:+.1f}%"


def interval(change: Change) -> str:
    return f"{percent(change.low)} to {percent(change.high)}"


def side(summary: SideSummary) -> str:
    return f"{duration(summary.median_ns)} a run ({amount(summary)})"


def amount(summary: SideSummary) -> str:
    processes = "1 process" if summary.processes == 1 else f"{summary.processes:,} processes"
    return f"{processes}, {plural(summary.runs, 'run')}"


def place(comparison: Comparison) -> list[str]:
    return [f"Run on {device_line(*comparison.device)}"] if comparison.device else []


def headline(comparison: Comparison) -> str:
    change, confidence = comparison.change, comparison.confidence
    kind = f"{100 * confidence:g}% interval" if confidence else "allowing for noise,"
    return (
        f"{_VERDICTS[comparison.verdict]}: {percent(change.percent)} ({kind} {interval(change)})."
    )


def gate(comparison: Comparison) -> list[str]:
    limit = comparison.rules.fail_above
    if limit is None:
        return []
    culprits = ["the run"] if comparison.run_fails else []
    culprits += [f"{_layer(row)} {row.kind}".strip() for row in comparison.rows if row.fails]
    if culprits:
        listed = ", ".join(culprits[:5]) + (", ..." if len(culprits) > 5 else "")
        return [f"Gate FAILED: over {limit:g}% slower, and beyond noise: {listed}."]
    if not comparison.gated:
        return ["Gate passed: runs of under a microsecond are too short to judge."]
    if comparison.change.percent > limit:
        return [f"Gate passed: the change is above {limit:g}%, but may be noise."]
    return [f"Gate passed: no slowdown above {limit:g}% was found."]


def evidence(comparison: Comparison) -> list[str]:
    """What the verdict rests on."""
    sentences = []
    if comparison.ending:
        question = "the answer" if comparison.rules.fail_above is None else "the gate's answer"
        sentences.append(
            f"The models took turns {_ENDINGS[comparison.ending].format(question)}. "
            "Runs were timed with profiling off, and the rows with it on."
        )
    if comparison.evidence == "independent":
        sentences.append(
            "Each trace counts as one process. The sides did not take turns, so whatever else "
            "changed between them, such as heat or load, is in the result too."
        )
    if comparison.evidence == "floor":
        sentences.append(
            "There are too few processes to measure the noise between them, which the runs of one "
            f"process do not show. So only changes beyond a floor of {comparison.rules.floor:g}% "
            f"are judged, and {comparison.rules.row_floor:.0f}% for a row."
        )
        sentences += _common_shift(comparison)
        if not comparison.ending:
            sentences.append("To see smaller ones, give two models, or four or more traces a side.")
    elif comparison.row_evidence == "floor":
        sentences.append(
            f"There are too few processes to judge {len(comparison.rows):,} rows by their own "
            f"noise, so a row's change counts only beyond {comparison.rules.row_floor:.0f}%."
        )
    if comparison.verdict == "same":
        sentences.append(f"Changes of under {NEGLIGIBLE_PERCENT:g}% count as none.")
    return sentences


def matching(comparison: Comparison) -> str:
    if not comparison.rows:
        return "There are no rows: a side has whole runs only."
    if comparison.matched_by == "kind":
        return "By kind of operator. Layers need each side's model and ETRecord."
    return "By layer and kind of operator."


def cells(rows: Sequence[RowChange]) -> list[list[str]]:
    return [
        [
            _layer(row),
            row.kind,
            "-" if row.before_ns is None else _time(row.before_ns),
            "-" if row.after_ns is None else _time(row.after_ns),
            percent(row.change.percent) if row.change else "",
            interval(row.change) if row.change else "",
            "FAILS" if row.fails else row.verdict,
        ]
        for row in rows
    ]


def _time(ns: float) -> str:
    return duration(ns, whole_microseconds=True)


def _layer(row: RowChange) -> str:
    return "" if row.layer is None else row.layer or ROOT


def _common_shift(comparison: Comparison) -> list[str]:
    """A slower process slows every operator alike, and a changed model seldom does."""
    shifts = [
        math.log1p(row.change.percent / 100)
        for row in comparison.rows
        if row.change and row.change.percent > -100 and row.verdict != "too short"
    ]
    if comparison.verdict != "unclear" or len(shifts) < 5:
        return []
    usual = median(shifts)
    if median(abs(shift - usual) for shift in shifts) > abs(usual) / 2 or abs(usual) < 0.05:
        return []
    return [
        f"Most operators moved together, by about {percent(100 * math.expm1(usual))}, "
        "as they do between two processes of one model."
    ]
