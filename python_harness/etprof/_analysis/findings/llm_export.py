"""Faults of a language model that can be found only with its .pte file."""

from __future__ import annotations

from collections.abc import Callable

from etprof._analysis.findings.llm import whole_cache_steps
from etprof._analysis.findings.memory import FAR_ABOVE
from etprof._analysis.findings.precision import weighted_layers
from etprof._analysis.findings.timings import (
    FLOOR_BYTES,
    StepTimings,
    rows_of,
)
from etprof._analysis.layers.results import Finding
from etprof._analysis.llm_steps import DECODE, PREFILL, PROBE, read_steps
from etprof._base.units import size
from etprof._model.arenas import lifetimes_of, live_bytes, state_of
from etprof._model.llm import embedding_tables
from etprof._model.program import CompiledMethod
from etprof._model.tensors import FLOATS, TensorInfo
from etprof._model.weights import weights_of


def context_above_its_use(timings: StepTimings) -> Finding | None:
    model, steps = timings.model, read_steps(timings.whole, timings.llm)
    length = timings.cache_length
    if model is None or steps is None or not length:
        return None
    used = (steps.phase == PREFILL) | (steps.phase == DECODE)
    # How far the runs reached is known only if all their positions are.
    if not (steps.phase == DECODE).any() or (steps.position[used] < 0).any():
        return None
    reach = int((steps.position + steps.tokens.clip(1))[used].max())
    if reach * FAR_ABOVE > length:
        return None
    spans, unused = _spans(model, length), 1 - reach / length
    rest = (
        t for t in lifetimes_of(model) if not (t.value and t.value.tensor and spans(t.value.tensor))
    )
    unplanned = (v.tensor.nbytes for v in state_of(model) if v.tensor and not v.allocation)
    memory = model.planned_bytes - max(live_bytes(rest, model)) + sum(unplanned)
    attention = whole_cache_steps(timings)
    ms = timings.ms(attention) if attention else 0.0
    if memory * unused < FLOOR_BYTES:
        return None
    how = ", counted from the start of a prompt" if steps.counted else ""
    sentence = f"The model has room for {length:,} tokens, and these runs reached {reach:,}{how}."
    if (probed := steps.position[steps.phase == PROBE].max(initial=0)) >= reach:
        sentence = (
            f"The model has room for {length:,} tokens, and the prompt and its reply reached "
            f"{reach:,}. Only the probes for the chart went further, to position {probed:,}."
        )
    return Finding(
        "context-above-use",
        sentence,
        f"The context sets {size(memory)} of memory"
        + (f", and operators that span it take {timings.cost(ms)}." if ms else "."),
        ms * unused,
        "If conversations are this short, export with a smaller export.max_context_length.",
        at_stake_bytes=round(memory * unused),
    )


def float_weights(timings: StepTimings) -> Finding | None:
    model, program = timings.model, timings.program
    if not (timings.llm and timings.llm.cached and model and program):
        return None
    tables = sum(table.nbytes for table in embedding_tables(model) if table.dtype in FLOATS)
    layers = sum(
        weight.size
        for step in model.instructions
        for weight in step.weights
        if weight.tensor and weight.tensor.dtype in FLOATS and len(weight.tensor.shape) == 2
    )
    total = sum(weight.size for weight in weights_of(program))
    if tables + layers < max(FLOOR_BYTES, total // 4):
        return None
    steps = weighted_layers(timings)[0] if layers else []
    ms = timings.ms(steps) if steps else 0.0
    parts = {"linear layers": layers, "embedding": tables}
    floats = [part for part, stored in parts.items() if stored]
    return Finding(
        "float-llm-weights",
        f"The language model keeps its {' and its '.join(floats)} in floating point.",
        f"That is {size(tables + layers)} of its {size(total)} of weights."
        + (f" The layers ({len(steps)}) take {timings.cost(ms)}." if ms else ""),
        ms,
        _how_to_quantise(has_float_layers=bool(layers)),
        rows_of(steps),
        at_stake_bytes=tables + layers,
    )


def _how_to_quantise(*, has_float_layers: bool) -> str:
    embedding = "quantization.embedding_quantize=\\'8,0\\'"
    measure = "`etprof compare float.pte quantised.pte --tokenizer tokenizer.json --text FILE`"
    if not has_float_layers:
        return f"Export with {embedding}. That costs a little quality: measure it with {measure}."
    return (
        "Quantise it, at a cost in quality. Plain 4-bit rounding (quantization.qmode=8da4w and "
        f"{embedding} in export_llm) raised a small model's perplexity by a third. "
        "`etprof tune MODEL --text FILE --max-size SIZE` rounds with less loss. Measure the cost "
        f"with {measure}."
    )


def _spans(model: CompiledMethod, length: int) -> Callable[[TensorInfo], bool]:
    """Tells the tensors with an entry for each position from those that are as large by chance."""
    layers = (w.tensor for step in model.instructions for w in step.weights if w.tensor)
    is_a_width = any(length in tensor.shape for tensor in (*layers, *embedding_tables(model)))
    tokens = model.inputs[0].tensor if model.inputs else None
    is_a_bound = tokens is not None and tokens.dynamic and length in tokens.shape

    def spans(tensor: TensorInfo) -> bool:
        has_heads = any(size > 1 for size in tensor.shape[:-2])
        by_chance = int(is_a_bound and tensor.dynamic)
        return tensor.shape.count(length) > by_chance and (has_heads or not is_a_width)

    return spans
