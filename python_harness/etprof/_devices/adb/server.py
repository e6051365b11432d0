"""The route through the user's running adb server, which we never start or stop."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager

from etprof._base.console import note
from etprof._devices.adb.errors import LinkError, UnauthorizedError, lost, silent
from etprof._devices.adb.route import ANSWER_TIMEOUT, APPROVAL_NOTE, Stream
from etprof._devices.adb.server_address import server_address
from etprof._devices.adb.sockets import receive

_LISTING_TIMEOUT = 5.0


class _RefusedError(Exception):
    """The server answered FAIL. The message is its reason."""


def states() -> dict[str, str] | None:
    """Each device that the server holds and its state, such as "device". None without a server."""
    address = server_address()
    try:
        connection = address.connect(_LISTING_TIMEOUT)
    except OSError as error:
        if not address.is_remote:
            return None
        raise LinkError(
            f"Cannot reach the adb server on {address}: {error.strerror or error}. Start it there, "
            "or unset ADB_SERVER_SOCKET and ANDROID_ADB_SERVER_ADDRESS."
        ) from None
    try:
        with connection:
            _ask(connection, "host:devices")
            listing = _read_text(connection)
    except (_RefusedError, OSError, ValueError):
        raise LinkError(
            f"What listens on {address} does not answer like an adb server. "
            "Restart the server, or set ANDROID_ADB_SERVER_PORT to its port."
        ) from None
    return dict(line.split("\t", 1) for line in listing.splitlines() if "\t" in line)


def _ask(connection: socket.socket, request: str) -> None:
    """Texts go both ways after their length, in four hexadecimal digits: see adb's OVERVIEW.TXT."""
    encoded = request.encode(errors="surrogateescape")
    connection.sendall(b"%04x%b" % (len(encoded), encoded))
    status = _read(connection, 4)
    if status == b"FAIL":
        raise _RefusedError(_read_text(connection))
    if status != b"OKAY":
        raise ValueError(f"it answered {status!r}")


def _read_text(connection: socket.socket) -> str:
    return _read(connection, int(_read(connection, 4), 16)).decode(errors="replace")


def _read(connection: socket.socket, count: int) -> bytes:
    """Read exactly `count` bytes. A buffer would swallow the device's bytes, which follow."""
    data = b""
    while len(data) < count:
        if not (more := connection.recv(count - len(data))):
            raise ConnectionError("it closed the connection")
        data += more
    return data


class ServerRoute:
    kind = "adb server"

    def __init__(self, name: str, approval_wait: float) -> None:
        self.name = name
        self._approval_wait = approval_wait

    @contextmanager
    def open(self, service: str) -> Iterator[Stream]:
        try:
            connection = self._request(service)
        except UnauthorizedError:
            self._await_approval()
            connection = self._request(service)
        with connection:
            yield _ServerStream(self.name, connection)

    def close(self) -> None:
        """Each stream is a connection of its own, so nothing is held between them."""

    def _request(self, service: str) -> socket.socket:
        connection = None
        try:
            connection = server_address().connect(ANSWER_TIMEOUT)
            _ask(connection, f"host:transport:{self.name}")
            _ask(connection, service)
        except (_RefusedError, OSError, ValueError) as error:
            if connection:
                connection.close()
            raise self._explain(error) from None
        return connection

    def _explain(self, error: Exception) -> LinkError:
        if isinstance(error, TimeoutError):
            return silent(self.name, ANSWER_TIMEOUT)
        reason = str(getattr(error, "strerror", None) or error).partition("\n")[0]
        if reason.startswith(("device unauthorized", "device still authorizing")):
            return UnauthorizedError(self.name)
        return LinkError(
            f"{self.name}: the adb server cannot reach the device ({reason}). "
            "Connect it again, and check that `adb devices` lists it as `device`."
        )

    def _await_approval(self) -> None:
        if not self._approval_wait:
            return
        note(f"{self.name}: {APPROVAL_NOTE}")
        deadline = time.monotonic() + self._approval_wait
        while time.monotonic() < deadline:
            if (states() or {}).get(self.name) not in ("unauthorized", "authorizing"):
                return
            time.sleep(0.25)


class _ServerStream:
    def __init__(self, name: str, connection: socket.socket) -> None:
        self._name = name
        self._connection = connection

    def read(self, timeout: float) -> bytes:
        with self._within(timeout):
            return receive(self._connection, 1 << 18, timeout)

    def write(self, data: bytes) -> None:
        with self._within(ANSWER_TIMEOUT):
            self._connection.sendall(data)

    @contextmanager
    def _within(self, timeout: float) -> Iterator[None]:
        try:
            self._connection.settimeout(timeout)
            yield
        except TimeoutError:
            raise silent(self._name, timeout) from None
        except OSError as error:
            raise lost(self._name, error.strerror) from None
