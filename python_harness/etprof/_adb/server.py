"""The route through the user's running adb server, which we never start or stop."""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager

from adbutils import AdbConnection, AdbError, AdbTimeout

from etprof._adb.errors import LinkError, UnauthorizedError, lost, silent
from etprof._adb.route import APPROVAL_NOTE, PATIENCE, Stream
from etprof._console import note
from etprof._errors import EtprofError

_DEFAULT_PORT = 5037
_LISTING_TIMEOUT = 5.0


class _Connection(AdbConnection):  # type: ignore[misc]
    def _safe_connect(self) -> socket.socket:
        """adbutils would run `adb start-server` here when nothing answers."""
        connection: socket.socket = self._create_socket()
        return connection


def port() -> int:
    text = os.environ.get("ANDROID_ADB_SERVER_PORT", "").strip() or str(_DEFAULT_PORT)
    if not (text.isdecimal() and 0 < int(text) < 65536):
        raise EtprofError(
            f"ANDROID_ADB_SERVER_PORT is {text!r}, which is not a port. "
            "Set it to a number from 1 to 65535, or unset it."
        )
    return int(text)


def states() -> dict[str, str] | None:
    """Each device that the server holds and its state, such as "device". None without a server."""
    try:
        connection = _Connection("127.0.0.1", port())
    except AdbError:
        return None
    try:
        with connection:
            connection.conn.settimeout(_LISTING_TIMEOUT)
            connection.send_command("host:devices")
            connection.check_okay()
            listing: str = connection.read_string_block()
    except (AdbError, OSError, ValueError):
        raise LinkError(
            f"What listens on port {port()} does not answer like an adb server. "
            "Restart the server, or set ANDROID_ADB_SERVER_PORT to its port."
        ) from None
    return dict(line.split("\t", 1) for line in listing.splitlines() if "\t" in line)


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
            yield _ServerStream(self.name, connection.conn)

    def close(self) -> None:
        """Each stream is a connection of its own, so nothing is held between them."""

    def _request(self, service: str) -> _Connection:
        connection = None
        try:
            connection = _Connection("127.0.0.1", port())
            connection.conn.settimeout(PATIENCE)
            for request in (f"host:transport:{self.name}", service):
                encoded = request.encode(errors="surrogateescape")
                connection.conn.sendall(b"%04x%b" % (len(encoded), encoded))
                connection.check_okay()
        except (AdbError, OSError, ValueError) as error:
            if connection:
                connection.close()
            raise self._explain(error) from None
        return connection

    def _explain(self, error: Exception) -> LinkError:
        if isinstance(error, (AdbTimeout, TimeoutError)):
            return silent(self.name, PATIENCE)
        reason = str(error).partition("\n")[0]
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
            return self._connection.recv(1 << 18)

    def write(self, data: bytes) -> None:
        with self._within(PATIENCE):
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
