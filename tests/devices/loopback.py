"""A server on a loopback port that the system picks."""

import socket
import socketserver
import threading
from contextlib import suppress


class LoopbackServer(socketserver.ThreadingTCPServer):
    """Subclasses define `converse(connection)`."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self.port = self.server_address[1]
        self.address = f"127.0.0.1:{self.port}"
        self._connections = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def finish_request(self, request, client_address):
        self._connections.append(request)
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError, EOFError):
            self.converse(request)

    def unplug(self):
        """Cut every connection, and refuse new ones."""
        self.shutdown()
        self.server_close()
        for connection in self._connections:
            cut(connection)


def cut(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
