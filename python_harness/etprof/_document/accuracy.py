"""The blocks and the JSON that show how well outputs agree, for every command that checks them."""

import math
from dataclasses import asdict
from typing import Any

from etprof._analysis.accuracy import wording
from etprof._analysis.accuracy.agreement import MAX_SQNR_DB, Accuracy, Agreement
from etprof._analysis.accuracy.scores import Answers
from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._base.units import percent
from etprof._document.blocks import (
    Block,
    Cell,
    Chart,
    Color,
    Column,
    Interval,
    Panel,
    Series,
    Table,
    TableRow,
    Tone,
    Verdict,
)

_TONES: dict[str | None, Tone] = {"identical": "good", "agree": "good", "disagree": "bad"}
_SHOWN = 5
_MOST_ROWS = 200


def verdict_block(accuracy: Accuracy) -> Verdict:
    tone = _TONES.get(accuracy.verdict, "")
    return Verdict(wording.headline(accuracy), tone, wording.details(accuracy))


def panels(accuracy: Accuracy, thresholds: Thresholds) -> list[Block]:
    """What lies behind the verdict. There is nothing to add for identical outputs."""
    if accuracy.verdict == "identical" or accuracy.is_empty:
        return []
    has_many = accuracy.runs > 1 and accuracy.verdict is not None
    return [
        Panel("Outputs", [_outputs(accuracy)]),
        Panel("By sample", _by_sample(accuracy, thresholds) if has_many else []),
    ]


def as_json(accuracy: Accuracy) -> dict[str, Any]:
    score = accuracy.metric
    return {
        "verdict": accuracy.verdict,
        "sqnr_db": None if accuracy.is_empty or accuracy.never_finite else accuracy.sqnr_db,
        "samples": accuracy.samples,
        "runs": accuracy.runs,
        "worst_sample": accuracy.worst.sample,
        "outputs": [_output_json(accuracy, output) for output in accuracy.by_output()],
        "metric": score
        and {
            "function": score.metric.function,
            "value": _finite(score.value),
            "interval": score.interval,
            "reference": _finite(score.reference),
        },
        "notes": wording.details(accuracy),
    }


def _output_json(accuracy: Accuracy, output: Agreement) -> dict[str, Any]:
    answers = accuracy.answers.get(output.output)
    return {
        **asdict(output),
        "verdict": accuracy.verdict_of(output),
        "answers": answers and asdict(answers),
        "parts": dict(accuracy.parts.get(output.output, {})),
    }


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _outputs(accuracy: Accuracy) -> Table:
    rows = []
    for output in accuracy.by_output():
        verdict, answers = accuracy.verdict_of(output), accuracy.answers.get(output.output)
        is_measured = output.max_error is not None and output.score_db < MAX_SQNR_DB
        cells: list[Cell | str] = [
            output.name,
            Cell(verdict or "not compared", tone=_TONES.get(verdict, "")),
            _top1(answers) if answers else "",
            _kl(answers) if answers else "",
            wording.decibels(output.score_db) if is_measured else "",
            f"{output.cosine:.6g}" if is_measured and output.cosine is not None else "",
            f"{output.max_error:.3g}" if is_measured else "",
            wording.place(output) if accuracy.runs > 1 and output.differing else "",
        ]
        parts = sorted(accuracy.parts.get(output.output, {}).items(), key=lambda part: part[1])
        below = [f"{name}: {wording.decibels(sqnr)}" for name, sqnr in parts[:_SHOWN]]
        if not is_measured and verdict != "identical":
            below = [f"It {wording.describe(output)}."]
        rows.append(TableRow(cells, below))
    columns = [
        Column("Output", text=True),
        Column("Verdict", text=True, minor=bool(accuracy.answers)),
        Column("Top-1", origin=1),
        Column("KL", origin=0),
        Column("SQNR", minor=len(accuracy.answers) == len(rows)),
        Column("Cosine", minor=True),
        Column("Largest error", minor=True),
        Column("Lowest SQNR on", text=True, minor=True),
    ]
    return Table(columns, rows)


def _top1(answers: Answers) -> Cell:
    low, high = answers.top1_interval
    return Cell(percent(answers.top1), answers.top1, interval=Interval(low, answers.top1, high))


def _kl(answers: Answers) -> Cell:
    ends = answers.kl_interval
    interval = Interval(ends[0], answers.kl, ends[1]) if ends else None
    return Cell(wording.divergence(answers.kl), answers.kl, interval=interval)


def _by_sample(accuracy: Accuracy, thresholds: Thresholds) -> list[Block]:
    """The runs of the output that decided the verdict: all in a chart, and the worst in a table."""
    output = wording.deciding_output(accuracy)
    is_scores = output.output in accuracy.answers
    runs = [
        (number, each)
        for number, each in enumerate(accuracy.of_output(output.output), 1)
        if (each.kl is not None if is_scores else abs(each.score_db) < MAX_SQNR_DB)
    ]
    if not runs:
        return []

    def value(run: Agreement) -> float:
        return run.kl or 0.0 if is_scores else run.score_db

    def has_changed(run: Agreement) -> bool:
        return is_scores and run.top1 != 1

    def dots(name: str, color: Color, changed: bool) -> Series:
        own = [(number, value(run)) for number, run in runs if has_changed(run) == changed]
        return Series(name, [x for x, _ in own], [y for _, y in own], color, "dots")

    series = [
        dots("same answers" if is_scores else output.name, "accent", changed=False),
        dots("an answer changed", "bad", changed=True),
    ]
    bound = thresholds.max_kl if is_scores else thresholds.min_sqnr
    if bound is not None:
        ends = sorted({runs[0][0], runs[-1][0]})
        name = "bound on the mean" if is_scores else "bound"
        series.append(Series(name, ends, [bound] * len(ends), "muted", "guide"))
    worst = sorted((run for _, run in runs), key=value, reverse=is_scores)[:_MOST_ROWS]
    rows = [
        TableRow(
            [
                wording.place(run),
                Cell(percent(run.top1 or 0), run.top1) if is_scores else "",
                Cell(wording.divergence(value(run)), run.kl) if is_scores else "",
                Cell(wording.decibels(run.score_db), run.score_db),
            ]
        )
        for run in worst
    ]
    columns = [Column("Worst samples", text=True), *map(Column, ("Top-1", "KL", "SQNR"))]
    x_title = "Sample" if accuracy.runs == accuracy.samples else "Run"
    y_title = "KL" if is_scores else "dB"
    return [
        Chart(x_title, "", [each for each in series if each.x], y_title=y_title),
        Table(columns, rows, shown=_SHOWN),
    ]
