"""Time that the model did not cause."""

from etprof._analysis.stats import median
from etprof._explain.findings.timings import StepTimings, millis
from etprof._explain.results import Finding

PREEMPTED, COLD = "preempted", "cold-first-run"

_ENOUGH_RUNS = 5
#: The scheduler takes a core away for milliseconds; smaller gaps have other causes.
_PREEMPTION_MS = 1.0
_WARM_UP_MS = 0.5
_WELL_ABOVE = 1.25


def preempted(timings: StepTimings) -> Finding | None:
    cpu_ms = _cpu_ms(timings)
    if cpu_ms is not None:
        work_ms, witness = cpu_ms, "its thread was on a core for"
    elif timings.usual.sum() >= _ENOUGH_RUNS and not timings.profile.branches:
        work_ms, witness = _sum_of_medians_ms(timings), "its operators' medians add up to"
    else:
        return None
    lost = timings.run_ms - work_ms
    if lost < _PREEMPTION_MS or timings.run_ms < _WELL_ABOVE * work_ms:
        return None
    return Finding(
        PREEMPTED,
        "The process was preempted or kept waiting, so these times overstate the model's cost.",
        f"The median run takes {millis(timings.run_ms)}, but {witness} {millis(work_ms)}.",
        lost,
        "Measure again on an idle, cool device. In an app, run less beside the model or raise "
        "its thread's priority.",
    )


def cold_first_run(timings: StepTimings) -> Finding | None:
    runs = timings.profile.runs
    firsts, rest = runs.duration_ns[runs.first & ~runs.failed], runs.duration_ns[runs.steady]
    if not len(firsts) or len(rest) < _ENOUGH_RUNS - 2:
        return None
    first_ms = median(firsts) / 1e6
    # A first run that lies among the other slow runs shows noise, not a cold start.
    is_common = (rest >= median(firsts)).mean() >= 0.1
    extra = first_ms - timings.run_ms
    if extra < _WARM_UP_MS or first_ms < _WELL_ABOVE * timings.run_ms or is_common:
        return None
    if preempted(timings):  # then any run may be the slowest by chance
        return None
    return Finding(
        COLD,
        "The first run is slower than the rest.",
        f"It takes {millis(first_ms)}, {first_ms / (timings.run_ms or first_ms):.2f} times the "
        f"median of the other {len(rest)} ({millis(timings.run_ms)}). The cost is once a load.",
        extra,
        "Warm up: run the model once after loading it, before anything waits for it or times it.",
    )


def _cpu_ms(timings: StepTimings) -> float | None:
    """The calling thread's CPU time, where it would equal the run's if nothing interfered."""
    profile = timings.profile
    cpu = profile.runs.cpu_ns[timings.usual]
    if profile.method is None or profile.method.threads != 1 or (cpu < 0).any():
        return None
    on_cpu = {s.row.partition for s in timings.steps if s.row.xnnpack}
    # Any other delegate may be waiting for an accelerator, as may a run with no operators shown.
    return median(cpu) / 1e6 if timings.steps and len(on_cpu) == timings.partitions else None


def _sum_of_medians_ms(timings: StepTimings) -> float:
    """Preemption hits other operators in each run, so it moves the run's median but not theirs."""
    profile = timings.profile
    usual = timings.usual
    return sum(median(profile.self_by_run(row)[usual]) for row in profile.rows) / 1e6
