"""What the recorder itself costs on a device.

It reads the processor's counter around each operator. Some kernels trap that read, as on the
Cortex-A73, which makes it many times dearer than usual.
"""

from dataclasses import dataclass
from pathlib import Path

from etprof._analysis.times.profile import Profile
from etprof._base.units import duration, percent
from etprof._bundled import CHAIN
from etprof._devices.interface import Device
from etprof._measure import steps
from etprof._measure.launcher import Launcher
from etprof._measure.workload import load_workload

#: The cost is told if it adds at least this share to a run.
_HIGH = 0.05
#: No device is expected to need longer for an event, even with a trapped counter.
_WORST_EVENT_NS = 3000
_RUNS = 40
_TIMEOUT_S = 120.0


@dataclass(frozen=True)
class RecorderCost:
    ns_per_event: float
    #: What all the events of a profiled run add, as a share of a run with profiling off.
    share: float

    def caveats(self) -> list[str]:
        if self.share < _HIGH:
            return []
        return [
            f"Recording costs {duration(self.ns_per_event)} an event on this device, which adds "
            f"about {percent(self.share)} to each profiled run. Short operators look slower "
            "than they are. The time with profiling off is not affected."
        ]


def recorder_cost(
    device: Device, profile: Profile, run_ns: float, scratch: Path
) -> RecorderCost | None:
    """For a model that takes `run_ns` with profiling off. None if it cannot be high."""
    events = len(profile.timeline.row) / max(len(profile.runs), 1)
    if events * _WORST_EVENT_NS < _HIGH * run_ns:
        return None
    event_ns = _measure_event_ns(device, scratch)
    return RecorderCost(event_ns, events * event_ns / max(run_ns, 1))


def _measure_event_ns(device: Device, scratch: Path) -> float:
    """Time a chain of tiny operators with profiling off and on, in a process of its own."""
    chain = load_workload(CHAIN)
    launcher = Launcher(device, {CHAIN: ()}, scratch)
    launcher.skip_cool_down()
    process = launcher.begin(1, _TIMEOUT_S)
    process.add(launcher.load("chain", CHAIN, (), [chain.method.name], 1))
    process.add(launcher.invocation("chain", "chain", chain.method.name, chain.inputs))
    timing = steps.Time(("chain",), _RUNS, _RUNS, 0, rehearsed=False)
    off = process.add(timing)
    process.add(steps.Record())
    on = process.add(timing)
    process.add(steps.Unload("chain"))
    with launcher.running(process):
        # The shortest runs are the ones that nothing else on the device disturbed.
        added_ns = int(on.times().min() - off.times().min())
    # An instruction has an event around its operator's, and the run has one around them all.
    return max(added_ns, 0) / (2 * len(chain.method.instructions) + 1)
