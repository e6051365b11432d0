"""Faults of a language model that its trace alone can show."""

from __future__ import annotations

from etprof._analysis.findings.timings import (
    Step,
    StepTimings,
    millis,
    rows_of,
    slowest_place,
)
from etprof._analysis.layers.results import Finding
from etprof._analysis.llm_steps import (
    DECODE,
    PREFILL,
    PROBE,
    method_contexts,
    read_steps,
    tokens_of,
)
from etprof._analysis.stats import median
from etprof._base.units import plural

_CACHE_WRITES = frozenset({"index_put", "index_copy", "slice_scatter", "update_cache"})
#: The kernels that change a buffer, by which a trace alone shows that the model has state.
_IN_PLACE = frozenset({"copy_", "index_put_", "update_cache"})
_WEIGHTED = frozenset({"Fully Connected", "linear", "addmm", "mm"})
#: Fewer single tokens than this may be a prompt's last piece, or a reply to no prompt.
_A_PROMPT = 8


def attention_over_the_whole_cache(timings: StepTimings) -> Finding | None:
    steps = whole_cache_steps(timings)
    if not (steps and timings.matters(ms := timings.ms(steps), 0.05)):
        return None
    work, length = [step for step in steps if step.row.does_work], timings.cache_length
    return Finding(
        "whole-cache-attention",
        f"Each step copies and attends over all {f'{length:,} ' if length else ''}positions of the "
        "KV cache, however few are filled.",
        f"The operators from the cache's update to attention's result ({len(work)}) take "
        f"{timings.cost(ms)}." + slowest_place(work),
        ms,
        "Export with the fused operators, which work in place and stop at the current position: "
        "model.use_sdpa_with_kv_cache=True in export_llm.",
        rows_of(steps),
    )


def prompt_token_by_token(timings: StepTimings) -> Finding | None:
    llm, runs = timings.llm, timings.profile.runs
    steps = read_steps(timings.profile, llm)
    contexts = method_contexts(timings.profile)
    if steps is None or (llm and not llm.cached) or any(tokens_of(c) > 1 for c in contexts):
        return None
    must = llm is not None and llm.tokens_per_call == 1
    chosen = (steps.phase == PREFILL) & (steps.tokens == 1)
    if not any(context.tag in (PREFILL, DECODE, PROBE) for context in contexts):
        # Untagged steps hold the prompt if no call could take more, or none did from the start.
        from_the_start = runs.first.any() or (runs.position == 0).any()
        has_prefill = llm is not None and llm.prefill != llm.decode
        chosen = (steps.tokens == 1) & (must or (from_the_start and not has_prefill))
    chosen &= timings.usual
    if chosen.sum() < _A_PROMPT:
        return None
    ms = median(runs.duration_ns[chosen]) / 1e6
    return Finding(
        "prompt-token-by-token",
        "Prompts are fed one token at a time, so each of their tokens reads all the weights.",
        ("The export takes one token a call" if must else "No call took more than one token")
        + f": {plural(int(chosen.sum()), 'call')} of {millis(ms)}, which each token of a prompt "
        "costs.",
        ms,
        "Export with model.enable_dynamic_shape=True, and give a prompt in one call."
        if must
        else "Give a prompt in one call, or in pieces as long as the model takes.",
    )


def whole_cache_steps(timings: StepTimings) -> list[Step]:
    """All rows from each write to a cache up to the product that follows the next softmax."""
    rows = timings.profile.rows
    if not (timings.cache_length if timings.model else any(r.type in _IN_PLACE for r in rows)):
        return []
    inside: list[Step] = []
    pending: list[Step] = []
    for step in timings.steps:
        if "sdpa" in step.kind:  # the fused operator
            pending = []
        elif (pending or step.kind in _CACHE_WRITES) and step.row.type not in _WEIGHTED:
            pending.append(step)
            if step.kind == "matmul" and any(each.kind == "softmax" for each in pending):
                inside += pending
                pending = []
    # The overhead of their calls would go too, unless a call holds other layers as well.
    calls = {step.row.instruction_id for step in inside}
    calls -= {step.row.instruction_id for step in timings.steps if step.row.type in _WEIGHTED}
    around = (r for r in rows if r.role in ("wrapper", "delegate") and r.instruction_id in calls)
    return inside + [Step(row, timings.origins[row.index]) for row in around]
