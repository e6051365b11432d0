"""Comparing two sides, running those that are models."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from etprof._compare.judge import Samples, judge
from etprof._compare.results import Comparison
from etprof._compare.rules import Rules
from etprof._compare.turns import run_alone, run_pair, take_turns
from etprof._devices.host import HostDevice
from etprof._devices.interface import Device
from etprof._jobs.job import Job
from etprof._jobs.workload import Workload
from etprof._suites.describe import heat_caveats

HOST_TIME_LIMIT_S = 20.0
#: Starting a process through adb takes seconds.
PHONE_TIME_LIMIT_S = 120.0

Side = Workload | Samples


def compare_on(
    device: Device, before: Side, after: Side, rules: Rules, time_limit_s: float | None = None
) -> Comparison:
    """Compare on a prepared device."""
    if time_limit_s is None:
        time_limit_s = HOST_TIME_LIMIT_S if isinstance(device, HostDevice) else PHONE_TIME_LIMIT_S
    with TemporaryDirectory(prefix="etprof-") as scratch:
        comparison = _run_and_judge(device, before, after, rules, time_limit_s, Path(scratch))
    info = device.describe()
    notes = (*comparison.notes, *heat_caveats(info.thermal_state))
    return replace(comparison, device=(device.name, info), notes=notes)


def _run_and_judge(
    device: Device, before: Side, after: Side, rules: Rules, time_limit_s: float, scratch: Path
) -> Comparison:
    if isinstance(before, Workload) and isinstance(after, Workload):
        job = Job(device, [before, after], scratch)
        turns = take_turns(lambda: run_pair(job), rules, time_limit_s)
        old = Samples(str(before.model), "model", turns.before)
        new = Samples(str(after.model), "model", turns.after)
        return judge(old, new, rules, turns.ending)

    def samples(side: Side, other: Side) -> Samples:
        if isinstance(side, Samples):
            return side
        # One trace leaves the judging to the floor, which more processes would not narrow.
        processes = 3 if isinstance(other, Samples) and len(other.each) == 1 else 12
        each = run_alone(Job(device, [side], scratch), processes, time_limit_s)
        return Samples(str(side.model), "model", each)

    return judge(samples(before, after), samples(after, before), rules, ending=None)
