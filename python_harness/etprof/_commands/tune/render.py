"""A tuning as a table or as JSON."""

import json
from collections.abc import Iterator
from typing import Any

from etprof._analysis.accuracy.thresholds import decibels
from etprof._analysis.verdicts.results import Comparison
from etprof._base.units import duration, plural, size
from etprof._commands.tune.files import Products
from etprof._commands.tune.results import Step, Tuning, speedup
from etprof._commands.tune.steps import CONVOLUTIONS, LINEAR
from etprof._commands.tune.tuner import ENOUGH_SAMPLES
from etprof._commands.tune.wording import gain, gain_interval
from etprof._document import formats
from etprof._document.blocks import (
    Block,
    Cell,
    Column,
    Document,
    Note,
    Paragraph,
    Table,
    TableRow,
    Verdict,
)

JSON_VERSION = 1

_COLUMNS = [Column("Step", text=True), *map(Column, ("Gain", "SQNR", "Size", "Result"))]
_LAYERS_SHOWN = 5
_INT8 = (CONVOLUTIONS.name, LINEAR.name)


def render(tuning: Tuning, products: Products, form: str) -> bytes:
    if form == "json":
        return f"{json.dumps(_json(tuning, products), indent=2)}\n".encode()
    plain = ["as it is", "", decibels(tuning.plain_sqnr_db), size(tuning.plain_size_bytes), ""]
    blocks: list[Block] = [
        _verdict(tuning),
        Table(_COLUMNS, [TableRow(plain), *map(_row, tuning.steps)]),
        *map(Note, _notes(tuning)),
        Paragraph(
            f"Wrote {products.model}, {products.etrecord}, and {products.script}, "
            "which makes them again."
        ),
    ]
    return formats.render(Document(f"Tuning of {products.model.name}", blocks), form)


def _verdict(tuning: Tuning) -> Verdict:
    accuracy, comparison = tuning.accuracy, tuning.comparison
    samples = "1 sample" if accuracy.samples == 1 else f"the worst of {accuracy.samples} samples"
    agreement = f"Against eager PyTorch: {decibels(accuracy.sqnr_db)}, on {samples}"
    if tuning.is_quantised and tuning.held_out_sqnr_db is not None:
        held_out = plural(len(tuning.held_out), "held-out sample")
        agreement += f"; {decibels(tuning.held_out_sqnr_db)} on {held_out}"
    if comparison is None:
        return Verdict("Nothing helped, so the model is lowered as it is.", "", [agreement])
    times = " to ".join(duration(side.median_ns) for side in (comparison.before, comparison.after))
    details = [
        f"From {times} on {tuning.device}; the gain lies within {gain_interval(comparison)}",
        agreement,
        f"From {size(tuning.plain_size_bytes)} to {size(tuning.size_bytes)}",
    ]
    if comparison.verdict != "faster":
        return Verdict("Not measurably faster than the model as it is.", "", details)
    times_faster = speedup(comparison.change.percent)
    return Verdict(f"{times_faster:.2f} times faster than the model as it is.", "good", details)


def _row(step: Step) -> TableRow:
    below = [step.reason] if step.reason else []
    if step.left_out and step.sqnr_db is not None:
        more = len(step.left_out) - _LAYERS_SHOWN
        state = "at 8 bits or in float" if any(call.bits for call in step.calls) else "in float"
        layers = ", ".join(step.left_out[:_LAYERS_SHOWN]) + (f" and {more} more" * (more > 0))
        below.append(f"left {state}: {layers}")
    cells: list[Cell | str] = [
        step.name,
        gain(step.comparison) if step.comparison else "",
        "" if step.sqnr_db is None else decibels(step.sqnr_db),
        "" if step.size_bytes is None else size(step.size_bytes),
        Cell(step.outcome, tone="good" if step.outcome == "kept" else "muted"),
    ]
    return TableRow(cells, below)


def _notes(tuning: Tuning) -> Iterator[str]:
    samples = tuning.accuracy.samples
    if tuning.misses_bound:
        yield f"Even as it is, the model is below --min-sqnr {tuning.min_sqnr_db:g}."
    if tuning.min_sqnr_db is None:
        yield "Only exact rewrites were allowed. --min-sqnr 25, say, allows quantisation."
    if tuning.is_quantised and samples < ENOUGH_SAMPLES:
        yield (
            f"With {plural(samples, 'sample')}, none could be held out: the model was judged on "
            f"what it was fitted to, and may be worse on other inputs. Give a folder of "
            f"{ENOUGH_SAMPLES} or more."
        )
    elif tuning.is_quantised and tuning.refitted:
        yield (
            f"{plural(tuning.refitted, 'held-out sample')} missed the bound at first, so the model "
            "was fitted again with them. Other inputs may miss it too: give more samples."
        )
    if any(step.outcome == "not faster" and step.name in _INT8 for step in tuning.steps):
        yield (
            f"int8 was accurate enough, but not measurably faster on {tuning.device}. It pays on "
            "processors with dot-product instructions, as recent phones have: tune on the one "
            "that you ship to."
        )
    if any(call.name == "quantise_embeddings" for call in tuning.recipe):
        yield "int8 embeddings need ExecuTorch's quantized kernels in the app."
    yield from tuning.comparison.notes if tuning.comparison else ()


def _json(tuning: Tuning, products: Products) -> dict[str, Any]:
    comparison = tuning.comparison
    return {
        "version": JSON_VERSION,
        **(_speed(comparison) if comparison else {**_speed(None), "speedup": 1.0}),
        "sqnr_db": tuning.accuracy.sqnr_db,
        "worst_sample": tuning.accuracy.worst.sample,
        "min_sqnr_db": tuning.min_sqnr_db,
        "samples": tuning.accuracy.samples,
        "held_out": {"samples": tuning.held_out, "sqnr_db": tuning.held_out_sqnr_db},
        "size_bytes": tuning.size_bytes,
        "plain": {"sqnr_db": tuning.plain_sqnr_db, "size_bytes": tuning.plain_size_bytes},
        "steps": [
            {
                "name": step.name,
                "kept": step.outcome == "kept",
                "outcome": step.outcome,
                "reason": step.reason,
                "finding": step.finding,
                "rewrites": [call.name for call in step.calls],
                **_speed(step.comparison),
                "sqnr_db": step.sqnr_db,
                "size_bytes": step.size_bytes,
                "left_out": step.left_out,
            }
            for step in tuning.steps
        ],
        "device": tuning.device,
        "files": {name: str(getattr(products, name)) for name in ("model", "etrecord", "script")},
        "seconds": {"plain_lowering": tuning.plain_lowering_s, "total": tuning.total_s},
        "notes": list(_notes(tuning)),
    }


def _speed(comparison: Comparison | None) -> dict[str, Any]:
    change = comparison and comparison.change
    return {
        "speedup": change and speedup(change.percent),
        "speedup_interval": change and [speedup(change.high), speedup(change.low)],
        "verdict": comparison and comparison.verdict,
    }
