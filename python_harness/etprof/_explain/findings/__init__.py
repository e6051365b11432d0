"""The rules that turn a profile into advice. Each is a function from a StepTimings to a Finding."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from etprof._analysis.profile import Profile
from etprof._explain.findings import measurement, operators, precision
from etprof._explain.findings.timings import StepTimings
from etprof._explain.findings.tunable import offer_tuning
from etprof._explain.results import Finding, Origin

if TYPE_CHECKING:
    from etprof._model.program import CompiledMethod

RULES = (
    operators.no_delegate,
    operators.decomposed_attention,
    operators.decomposed_gelu,
    operators.needless_expand,
    operators.logits_for_every_position,
    precision.float_arithmetic,
    precision.skipped_by_quantiser,
    measurement.preempted,
    measurement.cold_first_run,
)
# Preemption puts every other figure in doubt, and a cold start is paid only once a load.
_PLACE = {measurement.PREEMPTED: -1, measurement.COLD: 1}


def find(
    profile: Profile, origins: Sequence[Origin], model: CompiledMethod | None
) -> tuple[Finding, ...]:
    # Cycles are not milliseconds, and a run that failed did only part of the work.
    if profile.time_unit != "ns" or profile.runs.failed.all():
        return ()
    timings = StepTimings(profile, origins, model)
    findings = map(offer_tuning, filter(None, (rule(timings) for rule in RULES)))
    return tuple(sorted(findings, key=lambda f: (_PLACE.get(f.rule, 0), -f.at_stake_ms)))
