"""Running the models of a comparison, each sample in a process of its own."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from etprof._analysis.times.profile import Profile
from etprof._analysis.verdicts.results import Ending
from etprof._analysis.verdicts.rules import LOOKS, Rules
from etprof._analysis.verdicts.samples import Sample, make_piece, make_sample
from etprof._base.console import progress
from etprof._measure.comparing.traces import choose_profile
from etprof._measure.job import Job, Measurement
from etprof._measure.plan import Phase, Plan
from etprof._measure.workload import Workload
from etprof._trace import read

#: Runs in one process agree closely, so time is better spent on more processes than on more runs.
_PAIR_PLAN = Plan(0.01, 0.03, timed=Phase(2, 2000, 0.04), profiled=Phase(2, 20, 0.01))
#: Against traces only the profiled runs count, so those get the time.
_ALONE_PLAN = Plan(0.1, 1.0, timed=Phase(1, 1, 0), profiled=Phase(2, 50, 0.5), trace_a_load=True)


@dataclass(frozen=True)
class Turns:
    before: list[Sample]
    after: list[Sample]
    ending: Ending


def take_turns(
    run_process: Callable[[], list[Sample]],
    rules: Rules,
    time_limit_s: float,
    clock: Callable[[], float] = time.monotonic,
) -> Turns:
    """Run processes, each of which gives a pair, until the answer is clear. At least one runs."""
    before: list[Sample] = []
    after: list[Sample] = []
    longest_s = 0.0
    start = now = clock()
    with progress("Running the two models in turns"):
        while len(before) < LOOKS[-1]:
            old, new = run_process()
            before.append(old)
            after.append(new)
            if _is_enough(before, after, rules):
                return Turns(before, after, "clear")
            began, now = now, clock()
            longest_s = max(longest_s, now - began)
            if now + longest_s - start > time_limit_s and len(before) >= rules.least_pairs:
                return Turns(before, after, "time limit")
    return Turns(before, after, "process limit")


def _is_enough(before: list[Sample], after: list[Sample], rules: Rules) -> bool:
    breakdowns = (*before[-1].breakdowns, *after[-1].breakdowns)
    rows = len({key for each in breakdowns for key in each.by_layer or each.by_kind})
    old, new = ([sample.total_ns or 1 for sample in side] for side in (before, after))
    if not rules.is_enough(old, new, rows):
        return False
    if rules.fail_above is None or "ttft_ns" not in before[0].figures:
        return True
    # The gate applies to the prefill too.
    old, new = ([sample.figures["ttft_ns"] for sample in side] for side in (before, after))
    return rules.is_enough(old, new)


def run_pair(job: Job) -> list[Sample]:
    """Whole runs are timed with profiling off, so that many small operators are no handicap.

    Other processes only ever add time, so the lower quartile is far steadier than the median.
    """
    return [
        replace(
            _profiled(workload, measured),
            total_ns=measured.percentile_ns(25),
            runs=len(measured.times_ns),
            rounded=False,
            figures={"load_ns": max(measured.load_ns, 1)},
        )
        for workload, measured in zip(job.workloads, job.run(_PAIR_PLAN), strict=True)
    ]


def run_alone(job: Job, processes: int, time_limit_s: float) -> list[Sample]:
    """Samples to set against traces: times under the profiler, as a trace's are."""
    [workload] = job.workloads
    deadline = time.monotonic() + time_limit_s
    samples: list[Sample] = []
    with progress(f"Running {workload.model.name}"):
        while not samples or (len(samples) < processes and time.monotonic() < deadline):
            samples.append(_profiled(workload, *job.run(_ALONE_PLAN)))
    return samples


def profile_of(workload: Workload, measured: Measurement) -> Profile:
    profile = choose_profile(read(measured.trace), workload.method.name)
    assert profile is not None
    return profile


def _profiled(workload: Workload, measured: Measurement) -> Sample:
    return make_sample([make_piece(profile_of(workload, measured), workload.files)])
