"""Finding the devices that --device names."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from etprof._base.console import note
from etprof._base.errors import EtprofError
from etprof._devices.host import HostDevice
from etprof._devices.interface import Device
from etprof._devices.setup import Setup

ALL_PHONES = "android"


@dataclass
class Selection:
    devices: list[Device] = field(default_factory=list)
    absent: dict[str, str] = field(default_factory=dict)
    """Why each of the other names gave no device."""


def select_devices(names: Sequence[str], setup: Setup | None = None) -> Selection:
    """No name means every attached phone, or else the host. Raises if no name gives a device."""
    selection = _find(names)
    for device in selection.devices:
        device.setup = setup or Setup()
    return selection


def _find(names: Sequence[str]) -> Selection:
    if not names:
        phones = _attached_phones()
        if not phones:
            note("No phone is attached, so this runs on the host. Its times are not a phone's.")
        return Selection(phones or [HostDevice()])
    found: dict[str, Device] = {}
    absent = {}
    for name in names:
        try:
            for device in _devices_named(name):
                if found.setdefault(device.name, device) is not device:
                    device.close()
        except EtprofError as error:
            absent[name] = str(error)
    if not found:
        raise EtprofError("\n".join(absent.values()))
    return Selection(list(found.values()), absent)


def select_device(name: str | None, setup: Setup | None = None) -> Device:
    """The one device that a command runs on."""
    devices = select_devices([] if name is None else [name], setup).devices
    if len(devices) > 1:
        for device in devices:
            device.close()
        names = ", ".join(device.name for device in devices)
        raise EtprofError(f"several phones are attached: {names}. Choose one with --device.")
    return devices[0]


@contextmanager
def using(device: Device, *, clean_up: bool) -> Iterator[Device]:
    """Close the device afterwards. A failed clean-up must not hide a result or another error."""
    try:
        yield device
    finally:
        try:
            if clean_up:
                device.clean_up()
        except EtprofError as error:
            note(f"warning: {device.name} was not cleaned up: {error}")
        finally:
            device.close()


def _devices_named(name: str) -> list[Device]:
    if not name.strip():
        raise EtprofError("--device is empty. Give host, android, a serial or HOST:PORT.")
    if name.lower() == HostDevice.name:
        return [HostDevice()]
    if name.lower() != ALL_PHONES:
        from etprof._devices.android import phone

        return [phone(name)]
    phones = _attached_phones()
    if not phones:
        raise EtprofError(
            f"--device {name}: no phone is attached. Connect one with USB debugging on "
            "(`etprof devices` lists them), or use --device host."
        )
    return phones


def _attached_phones() -> list[Device]:
    from etprof._devices.android import attached_phones  # the host alone needs none of adb

    return attached_phones()
