"""adb's file transfer protocol, over the stream of either route.

adb-shell's own client loses the device's reason for refusing a push.
"""

import stat
import struct
import time
from collections.abc import Iterable, Iterator

from etprof._devices.adb.errors import lost
from etprof._devices.adb.route import ANSWER_TIMEOUT, Stream

#: The most that adbd takes in one DATA record.
RECORD_SIZE = 64 * 1024

# Each write waits for a round trip, so several records share one.
_WRITE_SIZE = 4 * RECORD_SIZE

_HEADER = struct.Struct("<4sI")


class RefusedError(Exception):
    """The device answered FAIL. The message is its reason."""


class Sync:
    def __init__(self, device: str, stream: Stream) -> None:
        self._device = device
        self._stream = stream
        self._unread = bytearray()

    def send(self, path: str, mode: int, records: Iterable[bytes]) -> None:
        batch = _record(b"SEND", f"{path},{stat.S_IFREG | mode}".encode(errors="surrogateescape"))
        for record in records:
            batch += _record(b"DATA", record)
            if len(batch) >= _WRITE_SIZE:
                self._stream.write(batch)
                batch = b""
        self._stream.write(batch + _HEADER.pack(b"DONE", int(time.time())))
        self._expect(b"OKAY")

    def size(self, path: str) -> int:
        """A size for a progress bar only. It is 0 for a missing file, and wraps at 4 GiB."""
        self._stream.write(_record(b"STAT", path.encode(errors="surrogateescape")))
        return int(struct.unpack("<4sIII", self._take(16))[2])

    def receive(self, path: str) -> Iterator[bytes]:
        self._stream.write(_record(b"RECV", path.encode(errors="surrogateescape")))
        while True:
            kind, length = self._expect(b"DATA", b"DONE")
            if kind == b"DONE":
                return
            yield self._take(length)

    def _expect(self, *kinds: bytes) -> tuple[bytes, int]:
        kind, length = _HEADER.unpack(self._take(_HEADER.size))
        if kind not in (*kinds, b"FAIL") or length > RECORD_SIZE:
            raise lost(self._device, "a damaged record arrived")
        if kind == b"FAIL":
            raise RefusedError(self._take(length).decode(errors="replace"))
        return kind, length

    def _take(self, count: int) -> bytes:
        while len(self._unread) < count:
            data = self._stream.read(ANSWER_TIMEOUT)
            if not data:
                raise lost(self._device, "the transfer stopped part way")
            self._unread += data
        taken = bytes(self._unread[:count])
        del self._unread[:count]
        return taken


def _record(kind: bytes, payload: bytes) -> bytes:
    return _HEADER.pack(kind, len(payload)) + payload
