"""All that we use of adb-shell's private parts, which is why its version is pinned.

Its public calls lose a refusal that arrives in mid-push, cannot stream binary output, and time out
only while data flows. `test_adb_shell_internals.py` fails when any of this changes.
"""

from typing import Any

from adb_shell.adb_message import AdbMessage
from adb_shell.constants import CLSE, OKAY, WRTE
from adb_shell.hidden_helpers import _AdbTransactionInfo

_DEVICE_TO_HOST = 0x80


class Packets:
    """The packets of one stream of a connected `AdbDevice`. It passes adb-shell's errors on."""

    def __init__(self, device: Any, stream_id: int) -> None:
        self.largest_payload: int = device._maxdata
        self._manager = device._io_manager
        self._info = _AdbTransactionInfo(stream_id, None)

    def send(self, command: bytes, payload: bytes, timeout: float) -> None:
        self._info.transport_timeout_s = timeout
        message = AdbMessage(command, self._info.local_id, self._info.remote_id or 0, payload)
        self._manager.send(message, self._info)

    def receive(self, timeout: float) -> tuple[bytes, bytes]:
        """The next command, one of OKAY, WRTE and CLSE, and its payload. It is not acknowledged."""
        self._info.read_timeout_s = self._info.transport_timeout_s = timeout
        # Older devices close a stream with 0 in place of its id.
        command, remote_id, _, payload = self._manager.read(
            [OKAY, WRTE, CLSE], self._info, allow_zeros=self._info.remote_id is not None
        )
        self._info.remote_id = self._info.remote_id or remote_id
        return command, payload


def usb_packet_size(transport: Any) -> int:
    """The size of the packets that adb-shell's `UsbTransport` writes to its phone."""
    endpoints = transport._setting.iterEndpoints()
    outward = next(each for each in endpoints if not each.getAddress() & _DEVICE_TO_HOST)
    return int(outward.getMaxPacketSize())
