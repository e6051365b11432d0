"""Time that the model did not cause."""

import numpy as np

from etprof._analysis.findings.timings import StepTimings, millis
from etprof._analysis.layers.results import Finding
from etprof._analysis.stats import median, percentile
from etprof._analysis.times.groups import longer_runs
from etprof._analysis.times.rollups import usual_self_times
from etprof._trace import histogram

PREEMPTED, COLD = "preempted", "cold-first-run"

_ENOUGH_RUNS = 5
#: The scheduler takes a core away for milliseconds; smaller gaps have other causes.
_PREEMPTION_MS = 1.0
_WARM_UP_MS = 0.25
_WELL_ABOVE = 1.25


def preempted(timings: StepTimings) -> Finding | None:
    if timings.run_ms < _PREEMPTION_MS:
        return None
    if timings.cpu_ms is not None:
        work_ms, source = timings.cpu_ms, "its thread was on a core for"
    elif timings.usual.sum() >= _ENOUGH_RUNS and not timings.profile.branches:
        work_ms, source = _sum_of_medians_ms(timings), "its operators' medians add up to"
    else:
        return None
    lost = timings.run_ms - work_ms
    if lost < _PREEMPTION_MS or timings.run_ms < _WELL_ABOVE * work_ms:
        return None
    return Finding(
        PREEMPTED,
        "The process was preempted or kept waiting, so these times overstate the model's cost.",
        f"The median run takes {millis(timings.run_ms)}, but {source} {millis(work_ms)}.",
        lost,
        "Measure again on an idle, cool device. In an app, run less beside the model or raise "
        "its thread's priority.",
    )


def cold_first_run(timings: StepTimings) -> Finding | None:
    profile, runs = timings.profile, timings.profile.runs
    firsts, times = runs.first & ~runs.failed, runs.duration_ns[runs.steady]
    counts = np.ones(len(times), np.int64)
    if profile.only_slow_runs:  # then the kept runs say nothing of the rest
        times, counts = histogram.pooled(profile.contexts)
    # Among runs that may have had larger inputs, the first may have had one too.
    if not firsts.any() or counts.sum() < _ENOUGH_RUNS - 2 or longer_runs(profile)[firsts].any():
        return None
    first_ms, rest_ms = median(runs.duration_ns[firsts]) / 1e6, percentile(times, 50, counts) / 1e6
    # A first run that lies among the other slow runs shows noise, not a cold start.
    is_common = counts[times / 1e6 >= first_ms].sum() >= 0.1 * counts.sum()
    extra = first_ms - rest_ms
    if extra < _WARM_UP_MS or first_ms < _WELL_ABOVE * rest_ms or is_common:
        return None
    if preempted(timings):  # then any run may be the slowest by chance
        return None
    return Finding(
        COLD,
        "The first run is slower than the rest.",
        f"It takes {millis(first_ms)}, {first_ms / (rest_ms or first_ms):.2f} times the "
        f"median of the other {counts.sum()} ({millis(rest_ms)}). The cost is once a load.",
        extra,
        "Warm up: run the model once after loading it, before anything waits for it or times it.",
    )


def _sum_of_medians_ms(timings: StepTimings) -> float:
    """Preemption hits other operators in each run, so it moves the run's median but not theirs."""
    return float(usual_self_times(timings.profile).sum()) / 1e6
