"""Waiting on a socket in a way that Ctrl-C can end on every system."""

import socket
import time

#: On Windows, Python sees Ctrl-C only when a call on a socket returns.
_LONGEST_CALL_S = 0.5


def receive(connection: socket.socket, size: int, timeout: float) -> bytes:
    """Like `recv`, and raises TimeoutError after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    left = timeout
    while True:
        connection.settimeout(min(left, _LONGEST_CALL_S))
        try:
            return connection.recv(size)
        except TimeoutError:
            left = deadline - time.monotonic()
            if left <= 0:
                raise
