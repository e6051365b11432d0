"""Every device and its state, without waiting for anyone to accept a prompt."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, dataclass

from etprof._base.errors import EtprofError
from etprof._build.toolchain import executorch
from etprof._devices.adb import discovery
from etprof._devices.adb.errors import UnauthorizedError
from etprof._devices.android import AndroidDevice
from etprof._devices.host import HostDevice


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
    host = _host()
    phones = {found.link.name: found for found in discovery.attached(approval_wait=0)}
    for name in names:
        if name not in (*phones, host.name):
            phones[name] = discovery.Attached(discovery.find(name, approval_wait=0))
    if not phones:
        return [host], f"No phone was found. {discovery.where_we_looked()}"
    with ThreadPoolExecutor(len(phones)) as pool:
        return [host, *pool.map(_ask, phones.values())], None


def _host() -> Listed:
    info = asdict(HostDevice().describe())
    try:
        executorch.wheel()
    except EtprofError as error:
        return Listed("host", "unavailable", **info, problem=str(error))
    return Listed("host", "ready", **info)


def _ask(found: discovery.Attached) -> Listed:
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
