"""An adb server, after adb's SERVICES.TXT and transport.cpp.

It cannot tell who connects, so it offers file transfers inside the phone's folder and no shell.
"""

from contextlib import suppress

from devices.loopback import LoopbackServer
from devices.services import CutError, Services

_UNAUTHORIZED = (
    "device unauthorized.\nThis adb server's $ADB_VENDOR_KEYS is not set\n"
    "Try 'adb kill-server' if that seems wrong.\n"
    "Otherwise check for a confirmation dialog on your device."
)


class FakeServer(LoopbackServer):
    def __init__(self, phone):
        self.services = Services(phone)
        self.states = {}
        self.requests = []
        super().__init__()

    def converse(self, connection):
        request = self._next(connection)
        if request == "host:devices":
            listing = "".join(f"{serial}\t{state}\n" for serial, state in self.states.items())
            return _reply(connection, b"OKAY", listing)
        if not request.startswith("host:transport:"):
            return _reply(connection, b"FAIL", "unknown host service")
        serial = request.removeprefix("host:transport:")
        refusals = {None: f"device '{serial}' not found", "unauthorized": _UNAUTHORIZED}
        if (state := self.states.get(serial)) != "device":
            return _reply(connection, b"FAIL", refusals.get(state, "device offline"))
        connection.sendall(b"OKAY")
        if self._next(connection) != "sync:":
            return _reply(connection, b"FAIL", "closed")
        connection.sendall(b"OKAY")
        with suppress(CutError):
            return self.services.serve("sync:", connection)

    def _next(self, connection):
        length = connection.recv(4)
        if not length:
            raise EOFError
        self.requests.append(connection.recv(int(length, 16)).decode())
        return self.requests[-1]


def _reply(connection, status, text):
    connection.sendall(status + b"%04x" % len(text.encode()) + text.encode())
