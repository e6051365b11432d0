"""The rules that turn a profile into advice. Each is a function from StepTimings to a Finding."""

from collections.abc import Callable

from etprof._analysis.findings import llm, measurement, operators, precision
from etprof._analysis.findings.timings import StepTimings
from etprof._analysis.findings.tunable import offer_tuning
from etprof._analysis.layers.results import Finding

Rule = Callable[[StepTimings], Finding | None]

_RULES: tuple[Rule, ...] = (
    llm.attention_over_the_whole_cache,
    llm.prompt_token_by_token,
    operators.no_delegate,
    operators.inside_control_flow,
    operators.decomposed_attention,
    operators.decomposed_gelu,
    operators.needless_expand,
    operators.logits_for_every_position,
    precision.float_arithmetic,
    precision.skipped_by_quantiser,
    measurement.preempted,
    measurement.cold_first_run,
)
#: The change for each of these also fixes the others, so one whose rows it covers is left out.
_ALSO_FIXES = {
    "whole-cache-attention": ("decomposed-attention", "needless-expand"),
    "float-llm-weights": ("float-arithmetic", "float-embedding"),
}
# Preemption puts every other figure in doubt, and a cold start is paid only once a load.
_PLACE = {measurement.PREEMPTED: -1, measurement.COLD: 1}


def rules(with_model: bool) -> tuple[Rule, ...]:
    if not with_model:
        return _RULES
    # Their readers would slow the start of every report.
    from etprof._analysis.findings import llm_export, memory

    return (
        *_RULES,
        llm_export.context_above_its_use,
        llm_export.float_weights,
        memory.bounds_above_inputs,
        memory.weights_stored_twice,
        memory.float_embedding,
        memory.weights_packed_again,
    )


def find(timings: StepTimings) -> tuple[Finding, ...]:
    # Cycles are not milliseconds, and a run that failed did only part of the work.
    if timings.profile.time_unit != "ns" or timings.profile.runs.failed.all():
        return ()
    results = (rule(timings) for rule in rules(with_model=timings.model is not None))
    found = {finding.rule: finding for finding in filter(None, results)}
    for rule, lesser in _ALSO_FIXES.items():
        for other in lesser if rule in found else ():
            if other in found and set(found[other].rows) <= set(found[rule].rows):
                del found[other]
    findings = map(offer_tuning, found.values())
    return tuple(
        sorted(findings, key=lambda f: (_PLACE.get(f.rule, 0), -f.at_stake_ms, -f.at_stake_bytes))
    )
