"""adbd over TCP, as a transport for adb-shell.

adb-shell's own drops what a full socket does not take, and spins on a closed one until it times
out.
"""

import socket

from adb_shell.transport.base_transport import BaseTransport

from etprof._devices.adb.errors import LinkError
from etprof._devices.adb.sockets import receive

_GREETINGS = (b"CNXN", b"AUTH")
_START_TLS = b"STLS"


class TcpTransport(BaseTransport):  # type: ignore[misc]
    def __init__(self, name: str, host: str, port: int) -> None:
        self._name = name
        self._address = (host, port)
        self._socket: socket.socket | None = None
        self._greeted = False

    def connect(self, transport_timeout_s: float) -> None:
        try:
            self._socket = socket.create_connection(self._address, transport_timeout_s)
        except (OSError, UnicodeError) as error:
            raise LinkError(
                f"{self._name}: cannot connect: {getattr(error, 'strerror', None) or error}. "
                "Check the address, and that `adb tcpip 5555` was run since the phone last started."
            ) from None
        # A header and its payload are two writes, which Nagle's algorithm would hold apart.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._greeted = False

    def close(self) -> None:
        if self._socket:
            self._socket.close()
            self._socket = None

    def bulk_write(self, data: bytes, transport_timeout_s: float) -> int:
        try:
            self._ready(transport_timeout_s).sendall(data)
        except ConnectionError:
            if self._greeted:
                raise
            # Another kind of server has hung up on us. What it said is read next.
        return len(data)

    def bulk_read(self, numbytes: int, transport_timeout_s: float) -> bytes:
        connection = self._ready(transport_timeout_s)
        if not self._greeted:
            return self._read_greeting(connection)
        data = receive(connection, numbytes, transport_timeout_s)
        if not data:
            raise ConnectionError("the device closed it")
        return data

    def _ready(self, timeout: float) -> socket.socket:
        assert self._socket
        self._socket.settimeout(timeout)
        return self._socket

    def _read_greeting(self, connection: socket.socket) -> bytes:
        word = b""
        try:
            while len(word) < 4 and (more := connection.recv(4 - len(word))):
                word += more
        except OSError:
            pass  # silence and a reset are both reported below
        if word == _START_TLS:
            raise LinkError(
                f"{self._name}: this is Wireless debugging, which needs pairing and TLS. Connect "
                f"with the adb server (`adb pair`, then `adb connect {self._name}`) and run the "
                "command again, or use USB, or run `adb tcpip 5555` and use that port."
            )
        if word not in _GREETINGS:
            answer = f"it answered {word!r}" if word else "it did not answer"
            raise LinkError(
                f"{self._name}: this is not an adb port ({answer}). "
                "Give the port that was chosen with `adb tcpip`, usually 5555."
            )
        self._greeted = True
        return word
