"""What a phone says about itself: `getprop` and `dumpsys thermalservice`."""

import re
from dataclasses import dataclass

from etprof._base.errors import EtprofError
from etprof._devices.adb.link import Link

# PowerManager's THERMAL_STATUS constants, from 0.
_THERMAL_STATES = ("none", "light", "moderate", "severe", "critical", "emergency", "shutdown")


@dataclass(frozen=True)
class Properties:
    model: str
    release: str
    abis: tuple[str, ...]
    serial: str
    is_emulator: bool


def read_properties(link: Link) -> Properties:
    listing = link.run(["getprop"], check=False).text
    values = dict(re.findall(r"^\[(.+?)\]: \[(.*)\]$", listing, re.MULTILINE))
    if "ro.build.version.release" not in values:
        raise EtprofError(
            f"{link.name}: it speaks adb but is not Android: `getprop` names no version. "
            "Choose a phone or an emulator."
        )
    return Properties(
        model=values.get("ro.product.model", "unknown"),
        release=values["ro.build.version.release"],
        abis=tuple(values.get("ro.product.cpu.abilist", "unknown").split(",")),
        serial=values.get("ro.serialno") or link.name,
        is_emulator="1" in (values.get("ro.boot.qemu"), values.get("ro.kernel.qemu")),
    )


def thermal_state(link: Link) -> str | None:
    """Android's thermal status. It is None before Android 10, and on a phone with no sensors."""
    dump = link.run(["dumpsys", "thermalservice"], check=False).text
    status = re.search(r"^Thermal Status: ([0-6])$", dump, re.MULTILINE)
    if not status or "HAL Ready: false" in dump:
        return None
    return _THERMAL_STATES[int(status[1])]
