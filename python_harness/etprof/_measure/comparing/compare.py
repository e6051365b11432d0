"""Comparing two sides, running those that are models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from etprof._analysis.accuracy.agreement import Accuracy
from etprof._analysis.verdicts.compare_samples import judge
from etprof._analysis.verdicts.results import Comparison
from etprof._analysis.verdicts.samples import Samples
from etprof._analysis.verdicts.significance import Rules
from etprof._analysis.verdicts.time_changes import LEAST_FOR_A_GROUP
from etprof._base.console import progress
from etprof._devices.host import HostDevice
from etprof._devices.interface import Device, DeviceInfo
from etprof._measure.arrays import TensorData
from etprof._measure.comparing.replies import compare_replies
from etprof._measure.comparing.sizes import sizes
from etprof._measure.comparing.turns import run_alone, run_pair, take_turns
from etprof._measure.conditions import Conditions
from etprof._measure.job import Alone, Job
from etprof._measure.prompted import Prompted
from etprof._measure.samples import check_same_samples, compare_outputs
from etprof._measure.timed_sizes import TimedSize, timed_sizes
from etprof._measure.workload import Workload

HOST_TIME_LIMIT_S = 20.0
#: Starting a process through adb takes seconds.
PHONE_TIME_LIMIT_S = 120.0

#: A reply takes far longer than a run.
_FOR_REPLIES = 6

#: A gate that cannot tell fails. So unless the user set a time limit, a gate that is still unclear
#: gets this many times the usual time, and this many processes however slow the model is.
_FOR_A_GATE, _LEAST_FOR_A_GATE = 3, 30

Side = Workload | Prompted | Samples


@dataclass(frozen=True)
class Place:
    """Where the models ran."""

    name: str
    info: DeviceInfo  #: afterwards
    conditions: Conditions


def compare_on(
    device: Device,
    before: Side,
    after: Side,
    rules: Rules,
    time_limit_s: float | None = None,
    *,
    times_only: bool = False,
) -> tuple[Comparison, Place]:
    """Compare on a prepared device. At least one side is a model; if one is prompted, both are.

    `times_only` leaves out two models' outputs and memory.
    """
    prompted = [side for side in (before, after) if isinstance(side, Prompted)]
    workloads = [side for side in (before, after) if isinstance(side, Workload)]
    ranges = timed_sizes(workloads[-1]) if workloads else []
    if time_limit_s is None:
        time_limit_s = usual_time_limit_s(device) * (len(ranges) or _FOR_REPLIES)
        if rules.fail_above is not None:
            time_limit_s *= _FOR_A_GATE
            rules = replace(rules, least_pairs=max(rules.least_pairs, _LEAST_FOR_A_GATE))
    with TemporaryDirectory(prefix="etprof-") as folder:
        scratch = Path(folder)
        if prompted:
            comparison, conditions = compare_replies(device, prompted, rules, time_limit_s, scratch)
        else:
            if len(workloads) == 2:
                check_same_samples(*workloads)
            timed = [size.of(workload) for workload in workloads for size in ranges]
            sides = [side for side in range(len(workloads)) for _ in ranges]
            job = Job(device, timed, scratch, share_loads=True, sides=sides)
            if len(workloads) == 1:
                comparison = _model_and_traces(job, before, after, rules, time_limit_s)
            elif times_only:
                comparison = _two_models(job, ranges, rules, time_limit_s, [None, None])
            else:
                both = Job(device, workloads, scratch)
                with progress("Checking the outputs and the memory"):
                    agreement = compare_outputs(both, rules.thresholds.metric)
                    largest = [job.run_alone(n * len(ranges) - 1) for n in (1, 2)]
                comparison = _two_models(job, ranges, rules, time_limit_s, largest)
                comparison = _with_outputs(comparison, agreement, *workloads)
            conditions = job.conditions()
    comparison = replace(comparison, notes=(*comparison.notes, *conditions.caveats()))
    return comparison, Place(device.name, device.describe(), conditions)


def usual_time_limit_s(device: Device) -> float:
    return HOST_TIME_LIMIT_S if isinstance(device, HostDevice) else PHONE_TIME_LIMIT_S


def has_too_few_processes(model: Side, traces: Samples) -> bool:
    """Whether a model and these traces could only be judged by the floor."""
    has_sizes = isinstance(model, Workload) and len(timed_sizes(model)) > 1
    return len(traces.each) < (LEAST_FOR_A_GROUP if has_sizes else 2)


def _two_models(
    job: Job,
    timed: Sequence[TimedSize],
    rules: Rules,
    time_limit_s: float,
    alone: Sequence[Alone | None],
) -> Comparison:
    turns = take_turns(lambda: run_pair(job, timed), rules, time_limit_s)
    sides = []
    workloads = job.workloads[:: len(timed)]
    for workload, each, own in zip(workloads, (turns.before, turns.after), alone, strict=True):
        figures = sizes(workload, own.memory) | {"load_ns": own.load_ns} if own else {}
        sides.append(Samples(str(workload.model), "model", each, figures=figures))
    return judge(sides[0], sides[1], rules, turns.ending)


def _with_outputs(
    comparison: Comparison, agreement: Accuracy, before: Workload, after: Workload
) -> Comparison:
    warnings, are_same = comparison.warnings, _have_same_inputs(before, after)
    if not are_same:
        warnings += ("The two models were given different inputs, so their outputs may differ.",)
    elif before.inputs_file is None and agreement.worst.differing:
        warnings += ("The outputs are for inputs of ones. Real ones tell more: give --inputs.",)
    are_real = are_same and before.inputs_file is not None
    return replace(comparison, accuracy=agreement, real_inputs=are_real, warnings=warnings)


def _model_and_traces(
    job: Job, before: Side, after: Side, rules: Rules, time_limit_s: float
) -> Comparison:
    def samples(side: Side, other: Side) -> Samples:
        if isinstance(side, Samples):
            return side
        # Against one trace the noise floor decides, so more processes would not help.
        processes = 3 if isinstance(other, Samples) and len(other.each) == 1 else 12
        each = run_alone(job, processes, time_limit_s, rules.least_pairs)
        return Samples(str(side.model), "model", each)

    return judge(samples(before, after), samples(after, before), rules, ending=None)


def _have_same_inputs(first: Workload, second: Workload) -> bool:
    """One file counts as the same inputs, although each model rounds it to its own precision."""
    if first.inputs_file and first.inputs_file == second.inputs_file:
        return True
    old, new = (
        [value.values if isinstance(value, TensorData) else value for value in workload.inputs]
        for workload in (first, second)
    )
    return len(old) == len(new) and all(map(np.array_equal, old, new))  # type: ignore[arg-type]
