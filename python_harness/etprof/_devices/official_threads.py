"""The thread counts that the official Android library would choose on a device.

The rules are those of ExecuTorch's jni_layer.cpp, jni_layer_llama.cpp and cpuinfo_utils.cpp.
"""

import re
from typing import NamedTuple

from etprof._devices.cores import from_ranges
from etprof._devices.interface import Device
from etprof._devices.setup import OfficialClass

_PRESENT = "/sys/devices/system/cpu/present"
_FIRMWARE = "/sys/devices/soc0/image_version"
_CPUINFO = "/proc/cpuinfo"
#: Given several files, grep puts each one's name before its line.
_READ = f"grep -s . {_PRESENT} {_FIRMWARE} {_CPUINFO}"

_ARM, _QUALCOMM = 0x41, 0x51
_A53, _A55, _A57, _A510, _A520 = 0xD03, 0xD05, 0xD07, 0xD46, 0xD80
_KRYO_ON_A53, _KRYO_ON_A55 = 0x801, 0x805
_GALAXY_S23_FAST_CORES = 4


class _Design(NamedTuple):
    implementer: int
    variant: int
    part: int

    @property
    def is_efficient(self) -> bool:
        """ExecuTorch does not count the first revision of the Cortex-A55 as one."""
        if self.implementer == _QUALCOMM:
            return self.part in (_KRYO_ON_A53, _KRYO_ON_A55)
        is_later_a55 = self.part == _A55 and self.variant > 0
        return self.implementer == _ARM and (is_later_a55 or self.part in (_A53, _A510, _A520))


def official_threads(device: Device, official: OfficialClass) -> int | None:
    """The count that this class would take, or None if the device does not list its cores."""
    files: dict[str, str] = {}
    for line in device.shell(_READ).splitlines():
        name, _, text = line.partition(":")
        files[name] = f"{files.get(name, '')}{text}\n"
    cores = len(from_ranges(files.get(_PRESENT, "")))
    if not cores:
        return None
    if official is OfficialClass.module:
        return max(cores // 2, 1)
    fast = _count_fast_cores(cores, files.get(_CPUINFO, ""), files.get(_FIRMWARE, ""))
    # With fewer than two fast cores, LlmModule leaves the pool at ExecuTorch's own default.
    return fast - 1 if fast > 1 else fast or cores


def _count_fast_cores(cores: int, cpuinfo: str, firmware: str) -> int:
    """The cores that ExecuTorch calls performant. It is 0 if there are none, or it cannot tell."""
    if "S911" in firmware:
        return _GALAXY_S23_FAST_CORES
    fields = (
        [int(value, 16) for value in re.findall(rf"^CPU {field}\s*: 0x(\w+)$", cpuinfo, re.M)]
        for field in ("implementer", "variant", "part")
    )
    designs = list(map(_Design, *fields))
    if len({(design.part, design.is_efficient) for design in designs}) > 1:
        return cores - sum(design.is_efficient for design in designs)
    # Where all cores are alike, ExecuTorch goes by a slightly different list.
    slow = [(_ARM, part) for part in (_A53, _A55, _A57, _A520)]
    return cores if designs and (designs[0].implementer, designs[0].part) not in slow else 0
