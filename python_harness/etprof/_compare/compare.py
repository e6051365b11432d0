"""Comparing two sides, running those that are models."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from etprof._compare.judge import Samples, judge
from etprof._compare.results import Comparison
from etprof._compare.rules import Rules
from etprof._compare.samples import make_sample, read_profile
from etprof._compare.turns import run_alone, take_turns
from etprof._devices.host import HostDevice
from etprof._devices.interface import Device
from etprof._suites.job import Job, Measurement
from etprof._suites.workload import Workload

HOST_TIME_LIMIT_S = 25.0
#: Starting a process through adb takes seconds.
PHONE_TIME_LIMIT_S = 120.0

Side = Workload | Samples


def compare_on(
    device: Device, before: Side, after: Side, rules: Rules, time_limit_s: float | None = None
) -> Comparison:
    """Compare on a prepared device."""
    if time_limit_s is None:
        time_limit_s = HOST_TIME_LIMIT_S if isinstance(device, HostDevice) else PHONE_TIME_LIMIT_S
    with TemporaryDirectory(prefix="etprof-") as folder:
        scratch = Path(folder)
        if isinstance(before, Workload) and isinstance(after, Workload):
            jobs = Job(device, before, scratch), Job(device, after, scratch)
            turns = take_turns(*jobs, rules, time_limit_s)
            old, new = _timed(before, turns.before), _timed(after, turns.after)
            return judge(old, new, rules, turns.ending)

        def samples(side: Side, other: Side) -> Samples:
            if isinstance(side, Samples):
                return side
            # One trace leaves the judging to the floor, which more processes would not narrow.
            processes = 3 if isinstance(other, Samples) and len(other.each) == 1 else 12
            return _profiled(side, run_alone(Job(device, side, scratch), processes, time_limit_s))

        return judge(samples(before, after), samples(after, before), rules, ending=None)


def _profiled(workload: Workload, measurements: Sequence[Measurement]) -> Samples:
    """Times under the profiler, as a trace's are."""
    profiles = (read_profile(measured.trace, None) for measured in measurements)
    each = [make_sample(profile, workload.files.fitting(profile)) for profile in profiles]
    return Samples(str(workload.model), "model", each)


def _timed(workload: Workload, measurements: Sequence[Measurement]) -> Samples:
    """Whole runs with profiling off, so that a model of many small operators is not penalised."""
    samples = _profiled(workload, measurements)
    each = [
        replace(sample, total_ns=measured.percentile_ns(50), runs=len(measured.times_ns))
        for sample, measured in zip(samples.each, measurements, strict=True)
    ]
    return replace(samples, each=each)
