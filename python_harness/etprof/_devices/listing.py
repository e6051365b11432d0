"""Every device and its state, without waiting for anyone to accept a prompt."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from etprof._base.errors import EtprofError
from etprof._base.extras import require_extra
from etprof._devices.adb.errors import UnauthorizedError
from etprof._devices.android import AndroidDevice
from etprof._devices.host import HostDevice

if TYPE_CHECKING:
    from etprof._devices.adb.discovery import Attached


@dataclass(frozen=True)
class Listed:
    name: str
    state: str
    """One of ready, unauthorized and unavailable."""
    link: str | None = None
    model: str | None = None
    os: str | None = None
    abi: str | None = None
    thermal_state: str | None = None
    problem: str | None = None


def list_devices(names: Sequence[str]) -> tuple[list[Listed], str | None]:
    """The host, the attached phones and the named ones; and a hint if there is no phone."""
    host = Listed("host", "ready", **asdict(HostDevice().describe()))
    try:
        require_extra("adb", "Looking for phones")
    except EtprofError as missing:
        if names:
            raise
        return [host], str(missing)
    from etprof._devices.adb import discovery

    phones = {found.link.name: found for found in discovery.attached(approval_wait=0)}
    for name in names:
        if name not in (*phones, host.name):
            phones[name] = discovery.Attached(discovery.find(name, approval_wait=0))
    if not phones:
        return [host], f"No phone was found. {discovery.where_we_looked()}"
    with ThreadPoolExecutor(len(phones)) as pool:
        return [host, *pool.map(_ask, phones.values())], None


def _ask(found: "Attached") -> Listed:
    name, kind = found.link.name, found.link.kind
    if found.obstacle:
        problem = f"{name}: the adb server lists it as {found.obstacle}. Connect it again."
        return Listed(name, "unavailable", kind, problem=problem)
    try:
        with closing(AndroidDevice(found.link)) as device:
            return Listed(name, "ready", kind, **asdict(device.describe()))
    except EtprofError as error:
        state = "unauthorized" if isinstance(error, UnauthorizedError) else "unavailable"
        return Listed(name, state, kind, problem=str(error))
