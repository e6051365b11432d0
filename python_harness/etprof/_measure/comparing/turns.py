"""Running the models of a comparison, each sample in a process of its own."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from etprof._analysis.stats import median, percentile
from etprof._analysis.times.profile import Profile
from etprof._analysis.verdicts.breakdowns import LEAST_NS, Inputs
from etprof._analysis.verdicts.compare_samples import judge_turns
from etprof._analysis.verdicts.intervals import least_paired_risk
from etprof._analysis.verdicts.results import Ending
from etprof._analysis.verdicts.samples import Runs, Sample, make_sample, summarise_trace
from etprof._analysis.verdicts.significance import CHECKS, Rules, row_risk
from etprof._base.console import progress
from etprof._measure.comparing.traces import choose_profile
from etprof._measure.job import Job, Measurement
from etprof._measure.plan import Phase, Plan, brief_plan
from etprof._measure.timed_sizes import TimedSize
from etprof._measure.workload import Workload
from etprof._trace import read
from etprof._trace.arrays import Array

#: Only profiled runs can be set against traces, so this plan spends its time on those.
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
        while len(before) < CHECKS[-1]:
            old, new = run_process()
            before.append(old)
            after.append(new)
            if len(before) in CHECKS and _is_enough(before, after, rules):
                return Turns(before, after, "clear")
            began, now = now, clock()
            longest_s = max(longest_s, now - began)
            if now + longest_s - start > time_limit_s and len(before) >= rules.least_pairs:
                return Turns(before, after, "time limit")
    return Turns(before, after, "process limit")


def _is_enough(before: list[Sample], after: list[Sample], rules: Rules) -> bool:
    """Whether these pairs answer the question, and are enough to judge all the rows."""
    breakdowns = (*before[-1].breakdowns, *after[-1].breakdowns)
    rows = len({key for each in breakdowns for key in each.by_layer or each.by_kind})
    if least_paired_risk(len(before)) > row_risk(rows * len(after[-1].breakdowns)):
        return False
    return judge_turns(before, after, rules).is_settled


def run_pair(job: Job, sizes: Sequence[TimedSize]) -> list[Sample]:
    """The job has the first model at each size, and then the second.

    Whole runs are timed with profiling off, so that many small operators are no handicap.
    """
    measured, samples = job.run(brief_plan(len(sizes)), one_trace=True), []
    halves = measured[: len(sizes)], measured[len(sizes) :]
    for workload, own, other in zip(
        job.workloads[:: len(sizes)], halves, halves[::-1], strict=True
    ):
        times = [usual_ns(a.times_ns, b.times_ns) for a, b in zip(own, other, strict=True)]
        by_inputs = [
            Runs(Inputs("", size.shapes), np.array([ns]), np.array([len(each.times_ns)]))
            for size, ns, each in zip(sizes, times, own, strict=True)
        ]
        samples.append(
            replace(
                _profiled(workload, own[0]),
                total_ns=median(times),
                runs=sum(len(each.times_ns) for each in own),
                by_inputs=by_inputs,
                phone="",
                # A second model finds equal weights already packed, and so loads too quickly.
                figures={"load_ns": max(own[0].load_ns, 1)} if own[0].loaded_first else {},
            )
        )
    return samples


def usual_ns(times: Array, others: Array) -> float:
    """One model's time in one process, to be set against the other model's.

    Other processes only ever add time, so the lower quartile is far steadier than the median. But
    a short run escapes preemption more often than a long one, which would overstate a speed-up.
    So the quicker model's runs are first averaged in blocks as long as a run of the slower one.
    """
    length = round(float(others.min()) / max(float(times.min()), LEAST_NS))
    length = min(max(length, 1), len(times))
    blocks = times[: len(times) // length * length].reshape(-1, length)
    return max(percentile(blocks.mean(axis=1), 25), LEAST_NS)


def run_alone(job: Job, processes: int, time_limit_s: float, least: int) -> list[Sample]:
    """Samples to set against traces: times under the profiler, as a trace's are.

    The `least` processes run even past the time limit.
    """
    workload = job.workloads[0]
    deadline = time.monotonic() + time_limit_s
    samples: list[Sample] = []
    with progress(f"Running {workload.model.name}"):
        while len(samples) < processes and (len(samples) < least or time.monotonic() < deadline):
            samples.append(_profiled(workload, job.run(_ALONE_PLAN, one_trace=True)[0]))
    return samples


def profile_of(workload: Workload, measured: Measurement) -> Profile:
    profile = choose_profile(read(measured.trace), workload.method.name)
    assert profile is not None
    return profile


def _profiled(workload: Workload, measured: Measurement) -> Sample:
    return make_sample([summarise_trace(profile_of(workload, measured), workload.files)])
