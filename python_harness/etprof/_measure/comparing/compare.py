"""Comparing two sides, running those that are models."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from etprof._analysis.accuracy.agreement import accuracy
from etprof._analysis.verdicts.judge import judge
from etprof._analysis.verdicts.results import Comparison
from etprof._analysis.verdicts.rules import Rules
from etprof._analysis.verdicts.samples import Samples
from etprof._base.console import progress
from etprof._devices.host import HostDevice
from etprof._devices.interface import Device, DeviceInfo
from etprof._measure.arrays import TensorData
from etprof._measure.comparing.replies import compare_replies
from etprof._measure.comparing.sizes import sizes
from etprof._measure.comparing.turns import run_alone, run_pair, take_turns
from etprof._measure.conditions import Conditions
from etprof._measure.job import Job
from etprof._measure.prompted import Prompted
from etprof._measure.samples import arrays_of, check_same_samples, run_samples
from etprof._measure.workload import Workload

HOST_TIME_LIMIT_S = 20.0
#: Starting a process through adb takes seconds.
PHONE_TIME_LIMIT_S = 120.0

#: A reply takes far longer than a run.
_FOR_REPLIES = 6

Side = Workload | Prompted | Samples


@dataclass(frozen=True)
class Place:
    """Where the models ran."""

    name: str
    info: DeviceInfo  #: afterwards
    conditions: Conditions


def compare_on(
    device: Device, before: Side, after: Side, rules: Rules, time_limit_s: float | None = None
) -> tuple[Comparison, Place]:
    """Compare on a prepared device. At least one side is a model; if one is prompted, both are."""
    prompted = [side for side in (before, after) if isinstance(side, Prompted)]
    if time_limit_s is None:
        time_limit_s = HOST_TIME_LIMIT_S if isinstance(device, HostDevice) else PHONE_TIME_LIMIT_S
        time_limit_s *= _FOR_REPLIES if prompted else 1
    workloads = [side for side in (before, after) if isinstance(side, Workload)]
    with TemporaryDirectory(prefix="etprof-") as folder:
        scratch = Path(folder)
        if prompted:
            comparison, conditions = compare_replies(device, prompted, rules, time_limit_s, scratch)
        else:
            job = Job(device, workloads, scratch)
            if len(workloads) == 2:
                comparison = _two_models(job, rules, time_limit_s)
            else:
                comparison = _model_and_traces(job, before, after, rules, time_limit_s)
            conditions = job.conditions()
    comparison = replace(comparison, notes=(*comparison.notes, *conditions.caveats()))
    return comparison, Place(device.name, device.describe(), conditions)


def _two_models(job: Job, rules: Rules, time_limit_s: float) -> Comparison:
    before, after = job.workloads
    check_same_samples(before, after)
    with progress("Checking the outputs and the memory"):
        agreement = accuracy(
            (name, arrays_of(old), arrays_of(new)) for name, (old, new) in run_samples(job)
        )
        memories = job.measure_memory()
    turns = take_turns(lambda: run_pair(job), rules, time_limit_s)
    old, new = (
        Samples(str(workload.model), "model", each, figures=sizes(workload, memory))
        for workload, each, memory in zip(
            job.workloads, (turns.before, turns.after), memories, strict=True
        )
    )
    comparison = judge(old, new, rules, turns.ending)
    warnings = comparison.warnings
    if not _have_same_inputs(before, after):
        warnings += ("The two models were given different inputs, so their outputs may differ.",)
    elif before.inputs_file is None and agreement.worst.differing:
        warnings += ("The outputs are for inputs of ones. Real ones tell more: give --inputs.",)
    return replace(comparison, accuracy=agreement, warnings=warnings)


def _model_and_traces(
    job: Job, before: Side, after: Side, rules: Rules, time_limit_s: float
) -> Comparison:
    def samples(side: Side, other: Side) -> Samples:
        if isinstance(side, Samples):
            return side
        # One trace leaves the judging to the floor, which more processes would not narrow.
        processes = 3 if isinstance(other, Samples) and len(other.each) == 1 else 12
        return Samples(str(side.model), "model", run_alone(job, processes, time_limit_s))

    return judge(samples(before, after), samples(after, before), rules, ending=None)


def _have_same_inputs(first: Workload, second: Workload) -> bool:
    """Each model rounds a file's floats to its own precision."""
    if first.inputs_file and first.inputs_file == second.inputs_file:
        return True
    old, new = (
        [value.values if isinstance(value, TensorData) else value for value in workload.inputs]
        for workload in (first, second)
    )
    return len(old) == len(new) and all(map(np.array_equal, old, new))  # type: ignore[arg-type]
