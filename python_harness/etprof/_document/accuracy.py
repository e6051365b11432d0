"""The blocks and the JSON that show how well outputs agree, for every command that checks them."""

import math
from dataclasses import asdict
from typing import Any

from etprof._analysis.accuracy import wording
from etprof._analysis.accuracy.agreement import MAX_SQNR_DB, Accuracy, Agreement
from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._base.units import percent
from etprof._document.blocks import (
    Block,
    Cell,
    Column,
    Panel,
    Table,
    TableRow,
    Tone,
    Verdict,
)

_TONES: dict[str | None, Tone] = {"identical": "good", "agree": "good", "disagree": "bad"}
_WORST_SAMPLES = 5


def verdict_block(accuracy: Accuracy) -> Verdict:
    tone = _TONES.get(accuracy.verdict, "")
    return Verdict(wording.headline(accuracy), tone, wording.details(accuracy))


def panels(accuracy: Accuracy, thresholds: Thresholds) -> list[Block]:
    """What lies behind the verdict. There is nothing to add for identical outputs."""
    if accuracy.verdict == "identical" or accuracy.is_empty:
        return []
    return [Panel("Outputs", [_outputs(accuracy)])]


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
            percent(answers.top1) if answers else "",
            wording.divergence(answers.kl) if answers else "",
            wording.decibels(output.score_db) if is_measured else "",
            f"{output.cosine:.6g}" if is_measured and output.cosine is not None else "",
            f"{output.max_error:.3g}" if is_measured else "",
            wording.place(output) if accuracy.runs > 1 and output.differing else "",
        ]
        parts = sorted(accuracy.parts.get(output.output, {}).items(), key=lambda part: part[1])
        below = [f"{name}: {wording.decibels(sqnr)}" for name, sqnr in parts[:_WORST_SAMPLES]]
        if not is_measured and verdict != "identical":
            below = [f"It {wording.describe(output)}."]
        rows.append(TableRow(cells, below))
    columns = [
        Column("Output", text=True),
        Column("Verdict", text=True),
        *map(Column, ("Top-1", "KL", "SQNR")),
        Column("Cosine", minor=True),
        Column("Largest error", minor=True),
        Column("Lowest SQNR on", text=True, minor=True),
    ]
    return Table(columns, rows)
