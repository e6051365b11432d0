"""One model on several thread counts and inputs, measured in turns."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from etprof._analysis.stats import median
from etprof._analysis.verdicts.intervals import least_paired_risk
from etprof._analysis.verdicts.judge_slices import judge_slices
from etprof._analysis.verdicts.judgement import SliceChange
from etprof._analysis.verdicts.significance import RISK, Rules
from etprof._analysis.verdicts.slices import Slice, Summaries
from etprof._base.console import progress
from etprof._base.files import write_atomically
from etprof._devices.interface import Device
from etprof._measure.comparing.compare import usual_time_limit_s
from etprof._measure.conditions import Conditions
from etprof._measure.describe import device_line
from etprof._measure.job import Job
from etprof._measure.memory import Memory
from etprof._measure.plan import Plan, brief_plan
from etprof._measure.timing import Timing
from etprof._measure.workload import Workload
from etprof._trace.arrays import Array

#: With only the fewest processes that can give an interval, one wild process would decide it.
_SPARE_PROCESSES = 3


@dataclass(frozen=True)
class Point:
    """One combination of a sweep."""

    inputs: str  #: their name
    workload: Workload
    trace: Path


@dataclass(frozen=True)
class Result:
    point: Point
    timing: Timing  #: of the first process, which is the thorough one
    memory: Memory | None
    times_ns: Sequence[Array]  #: of each process
    against_best: SliceChange | None = None  #: None for the best of its contest

    @property
    def medians_ns(self) -> list[float]:
        return [max(median(each), 1) for each in self.times_ns]

    @property
    def median_ns(self) -> float:
        """Each process counts once."""
        return median(self.medians_ns)


@dataclass(frozen=True)
class Sweep:
    device: str  #: in words
    conditions: Conditions
    contests: Sequence[Sequence[Result]]  #: the combinations that compete with each other

    @property
    def results(self) -> list[Result]:
        return [result for contest in self.contests for result in contest]


def make_points(
    first: Workload, sources: Sequence[Path | str], counts: Sequence[int], trace: Path
) -> list[Point]:
    """`sources` are files of inputs and shapes. `first` has the first of them, if there is any."""
    workloads = [first, *map(first.with_inputs, sources[1:])]
    names = [*map(str, sources)] or ["bundled inputs" if first.inputs_file else "ones"]
    points = []
    for number, (name, workload) in enumerate(zip(names, workloads, strict=True), 1):
        for threads in counts:
            ending = f"-inputs{number}" * (len(names) > 1) + f"-threads{threads}" * (
                len(counts) > 1
            )
            own_trace = trace.parent / f"{trace.stem}{ending}{trace.suffix}"
            points.append(Point(name, replace(workload, threads=threads), own_trace))
    return points


def sweep(device: Device, points: Sequence[Point], plan: Plan) -> Sweep:
    """Also writes each point's trace."""
    device.prepare()
    model = points[0].workload.model.name
    contests = _contests(points)
    # Any two of a contest could have turned out as its best and another, so all share the risk.
    risk = RISK / sum(math.comb(len(contest), 2) for contest in contests)
    with TemporaryDirectory(prefix="etprof-") as scratch:
        job = Job(device, [point.workload for point in points], Path(scratch), share_loads=True)
        with progress(f"Running {len(points)} combinations of {model} on {device.name}"):
            # A load would leave the next inputs a cold model to be profiled on.
            measured = job.run(replace(plan, trace_a_load=False))
            processes = [[each.times_ns for each in measured]]
            processes += _more_processes(job, plan, risk, usual_time_limit_s(device))
            conditions = job.conditions()
            alone = [job.run_alone(index, plan.timeout_s) for index in range(len(points))]
        for point, each in zip(points, measured, strict=True):
            write_atomically(point.trace, each.trace.read_bytes())
    results = [
        Result(point, Timing.of(each, own), own.memory, times)
        for point, each, own, times in zip(
            points, measured, alone, zip(*processes, strict=True), strict=True
        )
    ]
    judged = [judge_contest([results[index] for index in contest], risk) for contest in contests]
    return Sweep(
        device_line(device.name, device.describe(), conditions.runtime), conditions, judged
    )


def judge_contest(results: Sequence[Result], risk: float) -> list[Result]:
    """Sets each against the one that seems best."""
    best = min(results, key=lambda result: result.median_ns)

    def summaries(result: Result) -> Summaries:
        runs = np.array([len(each) for each in result.times_ns])
        figures = {"p50_ns": np.array(result.medians_ns)}
        return Summaries(np.arange(len(runs)), 0 * runs, runs, 0 * runs, figures)

    def against_best(result: Result) -> SliceChange:
        sides = summaries(best), summaries(result)
        return judge_slices([Slice()], *sides, Rules(), paired=True, risk=risk).overall[0]

    return [r if r is best else replace(r, against_best=against_best(r)) for r in results]


def _more_processes(
    job: Job, plan: Plan, risk: float, time_limit_s: float
) -> Iterator[list[Array]]:
    """Brief ones, until there are enough to show the noise between processes."""
    least = next(pairs for pairs in count(1) if least_paired_risk(pairs) <= risk)
    deadline = time.monotonic() + time_limit_s
    for _ in range(least - 1 + _SPARE_PROCESSES):
        if time.monotonic() > deadline:
            return
        yield job.time(brief_plan(1, plan.timeout_s))


def _contests(points: Sequence[Point]) -> list[list[int]]:
    """Thread counts compete on the same inputs. With only one count, the inputs do."""
    everyone = range(len(points))
    groups = [list(group) for _, group in groupby(everyone, lambda index: points[index].inputs)]
    return groups if len(groups) < len(points) else [list(everyone)]
