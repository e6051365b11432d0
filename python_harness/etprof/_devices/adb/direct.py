"""The route straight to adbd, over TCP or USB, with adb-shell's handshake and packets."""

import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any

from adb_shell import exceptions
from adb_shell.constants import CLSE, OKAY, OPEN, WRTE

from etprof._base.console import note
from etprof._devices.adb import usb
from etprof._devices.adb.errors import LinkError, LinkTimeoutError, UnauthorizedError, lost, silent
from etprof._devices.adb.internals import Packets
from etprof._devices.adb.keys import user_keys
from etprof._devices.adb.route import ANSWER_TIMEOUT, APPROVAL_NOTE, Stream

HANDSHAKE_TIMEOUT = 10.0

# libusb takes whole milliseconds, and 0 means for ever.
_SHORTEST_TIMEOUT = 0.01


class DirectRoute:
    def __init__(self, name: str, kind: str, transport: Any, approval_wait: float) -> None:
        if usb.why_unavailable():
            # adb_device imports this, and survives only some of the ways in which libusb fails.
            sys.modules.setdefault("adb_shell.transport.usb_transport", None)  # type: ignore[arg-type]
        from adb_shell.adb_device import AdbDevice

        self.name = name
        self.kind = kind
        self._device = AdbDevice(transport)
        self._approval_wait = approval_wait
        self._stream_ids = count(1)

    @contextmanager
    def open(self, service: str) -> Iterator[Stream]:
        try:
            if not self._device.available:
                self._connect()
            stream = _DirectStream(
                self.name, Packets(self._device, next(self._stream_ids)), service
            )
            yield stream
            stream.close()
        except BaseException:
            self.close()  # it may have stopped in mid-packet
            raise

    def close(self) -> None:
        self._device.close()

    def _connect(self) -> None:
        keys = user_keys()
        asked = False

        def on_prompt(_: object) -> None:
            nonlocal asked
            asked = True
            if self._approval_wait:
                note(f"{self.name}: {APPROVAL_NOTE}")

        try:
            with _translated(self.name, HANDSHAKE_TIMEOUT):
                self._device.connect(
                    keys,
                    transport_timeout_s=HANDSHAKE_TIMEOUT,
                    read_timeout_s=HANDSHAKE_TIMEOUT + self._approval_wait,
                    auth_timeout_s=self._approval_wait or _SHORTEST_TIMEOUT,
                    auth_callback=on_prompt,
                )
        except LinkTimeoutError:
            if asked:
                raise UnauthorizedError(self.name) from None
            raise


class _DirectStream:
    def __init__(self, name: str, packets: Packets, service: str) -> None:
        self._name = name
        self._packets = packets
        self._received: deque[bytes] = deque()
        self._ended = False
        self._send(OPEN, service.encode(errors="surrogateescape") + b"\0")
        if self._receive(ANSWER_TIMEOUT) != OKAY:
            raise LinkError(
                f"{name}: the device refused the adb service {service.partition(':')[0]!r}. "
                "It must have started fully, on Android 6.0 or later."
            )

    def read(self, timeout: float) -> bytes:
        while not self._received and not self._ended:
            self._receive(timeout)
        return self._received.popleft() if self._received else b""

    def write(self, data: bytes) -> None:
        size = self._packets.largest_payload
        for start in range(0, len(data), size):
            if self._ended:
                raise lost(self._name, "the device ended the transfer")
            self._send(WRTE, data[start : start + size])
            while self._receive(ANSWER_TIMEOUT) == WRTE:
                pass

    def close(self) -> None:
        if not self._ended:
            with suppress(LinkError):  # the work is done; the next stream reports a broken link
                self._send(CLSE)

    def _send(self, command: bytes, data: bytes = b"") -> None:
        with _translated(self._name, ANSWER_TIMEOUT):
            self._packets.send(command, data, ANSWER_TIMEOUT)

    def _receive(self, timeout: float) -> bytes:
        with _translated(self._name, timeout):
            command, data = self._packets.receive(max(timeout, _SHORTEST_TIMEOUT))
        self._ended = command == CLSE
        if command == WRTE:
            self._send(OKAY)
            if data:
                self._received.append(data)
        return command


@contextmanager
def _translated(name: str, timeout: float) -> Iterator[None]:
    try:
        yield
    except (TimeoutError, exceptions.AdbTimeoutError):
        raise silent(name, timeout) from None
    except OSError as error:
        raise lost(name, error.strerror or error) from None
    except (
        exceptions.InvalidChecksumError,
        exceptions.InvalidCommandError,
        exceptions.InvalidResponseError,
    ):
        raise lost(name, "a damaged packet arrived") from None
