"""An HTTP server on a free loopback port, for the length of a `with` block."""

import threading
from contextlib import suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Request(NamedTuple):
    method: str
    path: str
    headers: Message
    body: bytes


class Reply(NamedTuple):
    status: int
    body: bytes = b""
    headers: dict | None = None


class LocalServer:
    """Subclasses answer in `handle(request)`, one whole request at a time."""

    def __init__(self):
        self.lock = threading.Lock()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        size = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(size)
        if len(body) < size:
            return
        with self.server.owner.lock:
            reply = self.server.owner.handle(Request(self.command, self.path, self.headers, body))
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(reply.body), **(reply.headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    do_GET = do_PUT = do_POST = answer

    def handle(self):
        with suppress(ConnectionError):  # an app may die at any point
            super().handle()

    def log_message(self, *arguments):
        pass
