"""A measurement and its conditions, in words."""

from itertools import groupby

from etprof._base.units import duration, plural, size
from etprof._devices.cores import to_ranges
from etprof._devices.interface import DeviceInfo
from etprof._measure.conditions import Conditions
from etprof._measure.memory import Memory
from etprof._measure.timing import Timing


def device_line(name: str, info: DeviceInfo | None, runtime: str | None = None) -> str:
    if info is None:
        return name
    thermal = f", thermal state {info.thermal_state}" if info.thermal_state else ""
    return f"{name}: {info.model}, {info.os}, {info.abi}{thermal}" + (
        f", {runtime} runtime" if runtime else ""
    )


def cores_line(conditions: Conditions) -> str | None:
    """The cores that the runs were pinned to or could use, grouped by highest frequency."""
    kinds = []
    for khz, cores in groupby(conditions.cores, lambda core: core.max_khz):
        speed = f" up to {khz / 1e6:.2f} GHz" if khz else ""
        kinds.append(to_ranges(core.number for core in cores) + speed)
    if conditions.pinned_to:
        return f"Pinned to cores {', '.join(kinds)}"
    return f"On any of cores {', '.join(kinds)}; see --cores" if len(kinds) > 1 else None


def memory_line(memory: Memory) -> str:
    return (
        f"Memory: {size(memory.loaded_bytes)} after the load and {size(memory.peak_bytes)} at the "
        f"peak, beside the runtime's {size(memory.runtime_bytes)}"
    )


def timing_line(timing: Timing) -> str:
    return (
        f"median {duration(timing.p50_ns)}, p90 {duration(timing.p90_ns)} over "
        f"{plural(timing.runs, 'run')} on {plural(timing.threads, 'thread')}"
    )


def caveats(timing: Timing, conditions: Conditions) -> list[str]:
    """Why these times may not be the usual ones."""
    found = []
    if not timing.warm_up_settled:
        found.append(
            f"The warm-up reached its time limit after {plural(timing.warm_up_runs, 'run')}, "
            "before the times had settled."
        )
    return [*found, *conditions.caveats(timing.threads)]
