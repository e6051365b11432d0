"""Running the models of a comparison, each sample in a process of its own."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from etprof._compare.rules import LOOKS, Rules
from etprof._console import progress
from etprof._suites.job import Job, Measurement
from etprof._suites.plan import Phase, Plan

#: Runs in one process agree closely, so time is better spent on more processes than on more runs.
_BRIEF_PLAN = Plan(0.02, 0.1, timed=Phase(2, 2000, 0.05), profiled=Phase(1, 20, 0.01))

Ending = Literal["clear", "time limit", "process limit"]


@dataclass(frozen=True)
class Turns:
    before: list[Measurement]
    after: list[Measurement]
    ending: Ending


def take_turns(
    before: Job,
    after: Job,
    rules: Rules,
    time_limit_s: float,
    clock: Callable[[], float] = time.monotonic,
) -> Turns:
    """Run pairs of processes until the answer is clear. There is always at least one pair."""
    sides: list[tuple[Job, list[Measurement]]] = [(before, []), (after, [])]
    ending: Ending = "process limit"
    start = clock()
    with progress("Running the two models in turns"):
        for pairs in range(1, LOOKS[-1] + 1):
            # A toss decides who goes first, so that drift and heat favour neither side.
            for job, measurements in random.sample(sides, 2):
                measurements.append(job.run(_BRIEF_PLAN))
            times = [[one.percentile_ns(50) for one in done] for _, done in sides]
            if rules.is_enough(*times):
                ending = "clear"
                break
            if (clock() - start) * (pairs + 1) / pairs > time_limit_s:
                ending = "time limit"
                break
    return Turns(sides[0][1], sides[1][1], ending)


def run_alone(job: Job, processes: int, time_limit_s: float) -> list[Measurement]:
    """Samples to set against traces. Only their profiled runs count, so those get the time."""
    plan = Plan(0.1, 1.0, timed=Phase(1, 1, 0), profiled=Phase(2, 50, 0.5))
    deadline = time.monotonic() + time_limit_s
    with progress(f"Running {job.workload.model.name}"):
        measurements = [job.run(plan)]
        while len(measurements) < processes and time.monotonic() < deadline:
            measurements.append(job.run(plan))
    return measurements
