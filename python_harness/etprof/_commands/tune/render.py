"""A tuning as a table or as JSON."""

from collections.abc import Iterator
from typing import Any

from etprof._analysis.accuracy import wording as accuracy_wording
from etprof._analysis.accuracy.agreement import AGREE_DB
from etprof._analysis.accuracy.wording import brief, decibels
from etprof._analysis.verdicts.results import Comparison
from etprof._base.units import duration, percent, plural, size
from etprof._commands.tune.files import Products
from etprof._commands.tune.results import Step, Tuning, speedup
from etprof._commands.tune.steps import CONVOLUTIONS, EMBEDDINGS, LINEAR
from etprof._commands.tune.wording import gain, gain_interval
from etprof._document import accuracy as accuracy_blocks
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
    Tone,
    Verdict,
)
from etprof._pytorch.recipe import is_quantised

JSON_VERSION = 1

_COLUMNS = [Column("Step", text=True), *map(Column, ("Gain", "Accuracy", "Size", "Result"))]
_LAYERS_SHOWN = 5
_INT8 = (CONVOLUTIONS.name, LINEAR.name)


def render(tuning: Tuning, products: Products, form: str) -> bytes:
    if form == "json":
        return formats.json_bytes(_json(tuning, products))
    plain = ["as it is", "", brief(tuning.plain_accuracy), size(tuning.plain_size_bytes), ""]
    files = f"{products.model}, {products.etrecord}," if tuning.has_record else f"{products.model},"
    blocks: list[Block] = [
        _verdict(tuning),
        _accuracy(tuning),
        Table(_COLUMNS, [TableRow(plain), *map(_row, tuning.steps)]),
        *map(Note, _notes(tuning)),
        Paragraph(f"Wrote {files} and {products.script}, which makes the model again."),
    ]
    return formats.render(Document(f"Tuning of {products.model.name}", blocks), form)


def _verdict(tuning: Tuning) -> Verdict:
    comparison = tuning.comparison
    headline = "Nothing helped, so the model is lowered as it is."
    tone: Tone = ""
    details = [f"The file is {size(tuning.size_bytes)}. {_float_share(tuning)}"]
    if comparison:
        headline = "Not measurably faster than the model as it is."
        times_faster = speedup(comparison.change.percent)
        if comparison.verdict == "faster":
            headline, tone = f"{times_faster:.2f} times faster than the model as it is.", "good"
        elif comparison.verdict == "slower" and times_faster < 1:
            headline = f"Smaller, but {1 / times_faster:.2f} times as slow as the model as it is."
        before_ns, after_ns = _times_ns(comparison)
        details = [
            f"From {duration(before_ns)} to {duration(after_ns)} on {tuning.device}. The gain lies "
            f"within {gain_interval(comparison)}.",
            f"From {size(tuning.plain_size_bytes)} to {size(tuning.size_bytes)}. "
            + _float_share(tuning),
        ]
    if failures := list(_failures(tuning)):
        return Verdict(failures[0], "bad", [*failures[1:], headline, *details])
    return Verdict(headline, tone, details)


def _times_ns(comparison: Comparison) -> tuple[float, float]:
    """The gain comes from pairs of turns. Two separate medians would not have quite that ratio."""
    after_ns = comparison.after.median_ns
    return after_ns * speedup(comparison.change.percent), after_ns


def _float_share(tuning: Tuning) -> str:
    weights = tuning.weights
    if not weights.total:
        return "It has no weights."
    if weights.float_share in (0, 1):
        return f"{'All' if weights.in_float else 'None'} of the weights are in float."
    share = percent(weights.float_share)
    return f"{share} of the weights are in float, with the most in {weights.largest_in_float}."


def _failures(tuning: Tuning) -> Iterator[str]:
    for miss in tuning.misses:
        yield f"Even as it is, the model misses a bound: {miss}."
    if (budget := tuning.goal.max_size_bytes) and not tuning.goal.fits(tuning.size_bytes):
        advice = (
            "Only a looser bound on accuracy" if tuning.goal.thresholds else "A bound on accuracy"
        )
        yield (
            f"The file is {size(tuning.size_bytes)}, over --max-size {size(budget)}. "
            f"{advice} would let more be quantised."
        )


def _accuracy(tuning: Tuning) -> Verdict:
    details = accuracy_wording.details(tuning.accuracy)
    if tuning.is_quantised and tuning.held_out_accuracy:
        held_out = plural(len(tuning.held_out), "held-out sample")
        details.insert(0, f"On the {held_out} alone: {brief(tuning.held_out_accuracy)}.")
    block = accuracy_blocks.verdict_block(tuning.accuracy)
    if not tuning.goal.thresholds or tuning.misses:
        return Verdict(accuracy_wording.headline(tuning.accuracy), block.tone, details)
    headline = (
        f"The outputs keep {tuning.goal.thresholds.describe()}: "
        f"{accuracy_wording.describe_worst(tuning.accuracy)}."
    )
    if tuning.accuracy.verdict != "disagree":
        return Verdict(headline, "good", details)
    looser = (
        "That bound is looser than the default of `compare`, which would say that they disagree."
    )
    return Verdict(headline, "", [looser, *details])


def _row(step: Step) -> TableRow:
    # A quantisation leads, since it explains the step's size and accuracy.
    calls = dict(zip(step.name.split(", "), step.calls, strict=True))
    first, *others = sorted(calls, key=lambda name: not is_quantised((calls[name],)))
    below = [f"with {', '.join(others)}"] if others else []
    below += [step.reason] if step.reason else []
    if step.left_out and step.accuracy:
        more = len(step.left_out) - _LAYERS_SHOWN
        state = "at 8 bits or in float" if any(call.bits for call in step.calls) else "in float"
        layers = ", ".join(step.left_out[:_LAYERS_SHOWN]) + (f" and {more} more" * (more > 0))
        below.append(f"left {state}: {layers}")
    cells: list[Cell | str] = [
        first,
        gain(step.comparison) if step.comparison else "",
        brief(step.accuracy) if step.accuracy else "",
        "" if step.size_bytes is None else size(step.size_bytes),
        Cell(step.outcome, tone="good" if step.outcome == "kept" else "muted"),
    ]
    return TableRow(cells, below)


def _notes(tuning: Tuning) -> Iterator[str]:
    if not tuning.goal.thresholds:
        yield (
            "Only exact rewrites were allowed. A bound on accuracy allows quantisation: "
            "--max-kl 0.05 for a classifier, say, or else --min-sqnr 25."
        )
    if (plain_db := tuning.plain_accuracy.sqnr_db) < AGREE_DB:
        yield (
            f"Even lowered as it is, the model differs from eager PyTorch ({decibels(plain_db)}). "
            "That is usual for half precision, and in float32 it points to a fault in the lowering."
        )
    yield from tuning.notes
    if any(step.reason == "slower" and step.name in _INT8 for step in tuning.steps):
        yield (
            f"int8 was accurate enough, but slower on {tuning.device}. It gains most on large "
            "layers, and on processors with dot-product instructions, as recent phones have."
        )
    if any(call.name == EMBEDDINGS.call.name for call in tuning.recipe):
        yield "int8 embeddings need ExecuTorch's quantized kernels in the app."
    if not tuning.has_record:
        yield (
            "ExecuTorch cannot write an ETRecord for this model's branches, so its profiles will "
            "not name layers."
        )
    yield from tuning.comparison.notes if tuning.comparison else ()


def _json(tuning: Tuning, products: Products) -> dict[str, Any]:
    comparison, held_out = tuning.comparison, tuning.held_out_accuracy
    paths = {sample.name: str(sample) for sample in tuning.samples}
    worst = tuning.accuracy.worst.sample
    return {
        "version": JSON_VERSION,
        **(_speed(comparison) if comparison else {**_speed(None), "speedup": 1.0}),
        "sqnr_db": tuning.accuracy.sqnr_db,
        "worst_sample": paths.get(worst, worst),
        "accuracy": accuracy_blocks.as_json(tuning.accuracy),
        "min_sqnr_db": tuning.goal.thresholds.min_sqnr,
        "bounds": tuning.goal.thresholds.to_json(),
        "max_size_bytes": tuning.goal.max_size_bytes,
        "misses": list(_failures(tuning)),
        "samples": len(tuning.samples),
        "held_out": {
            "samples": [*map(str, tuning.held_out)],
            "sqnr_db": held_out and held_out.sqnr_db,
            "accuracy": held_out and accuracy_blocks.as_json(held_out),
        },
        "size_bytes": tuning.size_bytes,
        "float_share": tuning.weights.float_share,
        "plain": {"sqnr_db": tuning.plain_accuracy.sqnr_db, "size_bytes": tuning.plain_size_bytes},
        "steps": [
            {
                "name": step.name,
                "kept": step.outcome == "kept",
                "outcome": step.outcome,
                "reason": step.reason,
                "finding": step.finding,
                "rewrites": [call.name for call in step.calls],
                **_speed(step.comparison),
                "sqnr_db": step.accuracy and step.accuracy.sqnr_db,
                "size_bytes": step.size_bytes,
                "left_out": step.left_out,
            }
            for step in tuning.steps
        ],
        "device": tuning.device,
        "files": {
            "model": str(products.model),
            "etrecord": str(products.etrecord) if tuning.has_record else None,
            "script": str(products.script),
        },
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
