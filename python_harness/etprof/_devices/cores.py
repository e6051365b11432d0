"""A device's processor cores, as Linux describes them in /sys."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from etprof._base.errors import EtprofError
from etprof._devices.interface import Device

#: Given several files, grep puts each one's name before its line.
_READ = (
    "cd /sys/devices/system/cpu && grep -s . online cpu*/cpu_capacity "
    "cpu*/cpufreq/cpuinfo_max_freq cpu*/cpufreq/scaling_max_freq"
)
#: A core with less of the fastest one's speed is a little core. thread_pool.cpp has the same.
_LITTLE = 0.6


@dataclass(frozen=True)
class Core:
    number: int
    capacity: int | None  #: the kernel's measure of its speed
    max_khz: int | None
    limit_khz: int | None  #: the highest that it is allowed now, which heat lowers


def read_cores(device: Device) -> list[Core]:
    """The cores that are online. The list is empty where there is no /sys, as on macOS."""
    files = dict(line.partition(":")[::2] for line in device.shell(_READ).splitlines())

    def number(core: int, name: str) -> int | None:
        text = files.get(f"cpu{core}/{name}", "")
        return int(text) if text.isdecimal() else None

    names = ("cpu_capacity", "cpufreq/cpuinfo_max_freq", "cpufreq/scaling_max_freq")
    online = from_ranges(files.get("online", ""))
    return [Core(core, *(number(core, name) for name in names)) for core in online]


def choose_cores(device: Device, cores: Sequence[Core]) -> tuple[int, ...]:
    """The numbers that --cores stands for on this device; none without it."""
    wanted, numbers = device.setup.cores, tuple(core.number for core in cores)
    if wanted is None:
        return ()
    if not cores:
        raise EtprofError(f"--cores: {device.name} does not list its cores. Leave it out.")
    if isinstance(wanted, str):
        return _fast(cores) if wanted == "fast" else numbers
    if not set(wanted) <= set(numbers):
        raise EtprofError(
            f"--cores {to_ranges(wanted)}: {device.name} has only {to_ranges(numbers)} online. "
            "Choose among those."
        )
    return wanted


def _fast(cores: Sequence[Core]) -> tuple[int, ...]:
    """All cores but the slowest kind, unless that kind is the majority and is not little."""
    rated = all(core.capacity for core in cores)
    speeds = {core.number: (core.capacity if rated else core.max_khz) or 0 for core in cores}
    slowest = min(speeds.values())
    faster = tuple(number for number, speed in speeds.items() if speed > slowest)
    little = slowest < _LITTLE * max(speeds.values())
    return faster if little or 2 * len(faster) >= len(cores) else tuple(speeds)


def from_ranges(text: str) -> tuple[int, ...]:
    """Read Linux's form, such as "0,4-7"."""
    spans = re.findall(r"(\d+)(?:-(\d+))?", text)
    return tuple(n for first, last in spans for n in range(int(first), int(last or first) + 1))


def to_ranges(numbers: Iterable[int]) -> str:
    spans = []
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in pairs)
        spans.append(f"{first}-{rest[-1]}" if rest else str(first))
    return ",".join(spans)
