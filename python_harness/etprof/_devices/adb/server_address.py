"""Where the adb server listens, by the variables that adb itself reads."""

import os
import re
import socket
import sys
from dataclasses import dataclass

from etprof._base.errors import EtprofError

_DEFAULT_PORT = 5037
_LOOPBACK = "127.0.0.1"
_TCP = re.compile(r"tcp:(?:(?:\[(?P<v6>[^\]]+)\]|(?P<host>[^:\s]*)):)?(?P<port>[0-9]{1,5})")
#: What goes before the name of each kind of Unix socket.
_UNIX_PREFIXES = {"local": "", "localfilesystem": "", "localabstract": "\0"}


@dataclass(frozen=True)
class TcpAddress:
    host: str
    port: int

    @property
    def is_remote(self) -> bool:
        return self.host not in (_LOOPBACK, "::1")

    def connect(self, timeout: float) -> socket.socket:
        try:
            return socket.create_connection((self.host, self.port), timeout)
        except UnicodeError:
            raise OSError("that is not a host name") from None

    def __str__(self) -> str:
        return f"port {self.port}" + (f" of {self.host}" if self.is_remote else "")


@dataclass(frozen=True)
class UnixAddress:
    path: str
    is_remote = False

    def connect(self, timeout: float) -> socket.socket:
        if sys.platform == "win32":
            raise EtprofError("ADB_SERVER_SOCKET: Windows has no such sockets. Use tcp:HOST:PORT.")
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.settimeout(timeout)
            connection.connect(self.path)
        except OSError:
            connection.close()
            raise
        return connection

    def __str__(self) -> str:
        return "socket " + self.path.replace("\0", "@")


def server_address() -> TcpAddress | UnixAddress:
    """As in adb, ADB_SERVER_SOCKET outranks the variables for the host and the port."""
    if spec := _variable("ADB_SERVER_SOCKET"):
        return _parse_socket(spec)
    port = _variable("ANDROID_ADB_SERVER_PORT") or str(_DEFAULT_PORT)
    if not _is_port(port):
        raise EtprofError(
            f"ANDROID_ADB_SERVER_PORT is {port!r}, which is not a port. "
            "Set it to a number from 1 to 65535, or unset it."
        )
    return _tcp(_variable("ANDROID_ADB_SERVER_ADDRESS").strip("[]"), port)


def _parse_socket(spec: str) -> TcpAddress | UnixAddress:
    if (tcp := _TCP.fullmatch(spec)) and _is_port(tcp["port"]):
        return _tcp(tcp["v6"] or tcp["host"] or "", tcp["port"])
    kind, _, name = spec.partition(":")
    if kind in _UNIX_PREFIXES and name:
        return UnixAddress(_UNIX_PREFIXES[kind] + name)
    raise EtprofError(
        f"ADB_SERVER_SOCKET is {spec!r}, which is not a socket that etprof can use. Set it to "
        "tcp:PORT, tcp:HOST:PORT, localfilesystem:PATH or localabstract:NAME, or unset it."
    )


def _tcp(host: str, port: str) -> TcpAddress:
    return TcpAddress(_LOOPBACK if host.lower() in ("", "localhost") else host, int(port))


def _is_port(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9]{1,5}", text)) and 0 < int(text) < 65536


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
