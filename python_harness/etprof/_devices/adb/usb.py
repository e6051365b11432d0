"""Phones on USB, reached with libusb when no adb server holds them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from adb_shell import exceptions
from adb_shell.transport.base_transport import BaseTransport

from etprof._devices.adb.errors import LinkError
from etprof._devices.adb.internals import usb_packet_size


def why_unavailable() -> str | None:
    """Why USB cannot be searched, if it cannot."""
    if os.environ.get("ADB_USB") == "0":
        return "ADB_USB=0 is set"
    try:
        import adb_shell.transport.usb_transport  # noqa: F401
    except Exception as error:  # it starts libusb, whose errors have no class that we can import
        if isinstance(error, (ImportError, OSError)):
            return "libusb 1.0 is not installed"
        return f"libusb did not start: {error}"
    return None


def attached() -> list["UsbTransport"]:
    if why_unavailable():
        return []
    from adb_shell.transport.usb_transport import UsbTransport as Inner

    return [UsbTransport(inner) for inner in Inner.find_all_adb_devices()]


class UsbTransport(BaseTransport):  # type: ignore[misc]
    """adb-shell's USB transport, with whole writes and errors that say what to do."""

    def __init__(self, inner: Any) -> None:
        import usb1

        self._inner = inner
        self._packet_size = usb_packet_size(inner)
        try:
            serial = inner.serial_number
        except usb1.USBError:  # reading it takes the permission that `connect` will explain
            serial = None
        self.has_serial = bool(serial)
        self.name: str = serial or "usb-" + ".".join(map(str, inner.port_path))

    def connect(self, transport_timeout_s: float) -> None:
        import usb1

        try:
            self._inner.connect(transport_timeout_s)
        except usb1.USBErrorBusy:
            raise LinkError(
                f"{self.name}: the phone's USB connection is busy. Another program holds it, "
                "usually an adb server (Android Studio starts one) on a port where etprof did not "
                "look. Set ANDROID_ADB_SERVER_PORT to that port to go through it, or close it."
            ) from None
        except usb1.USBError as error:
            raise LinkError(
                f"{self.name}: cannot open the phone's USB connection ({error}). On Linux, install "
                "the udev rules for Android and plug it in again. Or run `adb start-server`, and "
                "etprof goes through that."
            ) from None

    def close(self) -> None:
        self._inner.close()

    def bulk_read(self, numbytes: int, transport_timeout_s: float) -> bytes:
        with _as_os_errors():
            return bytes(self._inner.bulk_read(numbytes, transport_timeout_s))

    def bulk_write(self, data: bytes, transport_timeout_s: float) -> int:
        with _as_os_errors():
            sent = 0
            while sent < len(data):
                sent += self._inner.bulk_write(data[sent:], transport_timeout_s)
            if len(data) % self._packet_size == 0:
                # Only a short packet ends a transfer; without one the phone waits for more.
                self._inner.bulk_write(b"", transport_timeout_s)
        return sent


@contextmanager
def _as_os_errors() -> Iterator[None]:
    import usb1

    try:
        yield
    except (exceptions.UsbReadFailedError, exceptions.UsbWriteFailedError) as error:
        cause = error.args[-1]
        kind = TimeoutError if isinstance(cause, usb1.USBErrorTimeout) else ConnectionError
        raise kind(str(cause)) from None
