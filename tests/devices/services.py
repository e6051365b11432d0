"""adbd's `exec:` and `sync:` services, after shell_service.cpp and file_sync_service.cpp."""

import os
import signal
import socket
import struct
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

_TMP = "/data/local/tmp"
_MAX_RECORD = 64 * 1024


class CutError(Exception):
    """The link is to be cut now."""


@dataclass
class Services:
    """Each cut happens once."""

    phone: object
    cut_push_after: int | None = None
    cut_pull_after: int | None = None
    cut_output_of: str | None = None
    """Part of a command, which is cut off in mid-output."""
    free_bytes: int = 1 << 40
    corrupts_pushes: bool = False
    before_next: object = None
    """A function to call before the next service starts."""
    pushed: list = field(default_factory=list)
    """The size of each finished push."""

    def serve(self, service, connection):
        """Raises `CutError`, or `OSError` if the client left."""
        hook, self.before_next = self.before_next, None
        if hook:
            hook()
        if service == "sync:":
            with suppress(EOFError), connection.makefile("rb") as incoming:
                self._sync(incoming, connection)
        else:
            self._execute(service.removeprefix("exec:"), connection)

    def _execute(self, command, connection):
        with subprocess.Popen(
            ["/bin/sh", "-c", command.replace(_TMP, str(self.phone.tmp))],
            env={"PATH": f"{self.phone.bin}{os.pathsep}{os.environ['PATH']}"},
            cwd=self.phone.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as shell:
            threading.Thread(target=_hang_up, args=(connection, shell), daemon=True).start()
            while data := shell.stdout.read1(1 << 16):
                if self.cut_output_of and self.cut_output_of in command:
                    self.cut_output_of = None
                    connection.sendall(data[: len(data) // 2])
                    raise CutError
                connection.sendall(data)

    def _sync(self, incoming, connection):
        while True:
            kind, length = _header(incoming)
            request = os.fsdecode(incoming.read(length))
            try:
                if kind == b"SEND":
                    self._receive_file(*request.rsplit(",", 1), incoming, connection)
                elif kind == b"RECV":
                    self._send_file(request, connection)
                elif kind == b"STAT":
                    connection.sendall(struct.pack("<4sIII", b"STAT", *self._stat(request)))
                else:
                    return
            except (PermissionError, FileNotFoundError, IsADirectoryError) as error:
                connection.sendall(_record(b"FAIL", f"open failed: {error.strerror}".encode()))
                return

    def _reachable(self, path):
        """The shell's user may not enter an app's folders."""
        if not os.path.normpath(path).startswith(f"{_TMP}/"):
            raise PermissionError(13, "Permission denied")
        return Path(f"{self.phone.tmp}{os.path.normpath(path).removeprefix(_TMP)}")

    def _stat(self, path):
        try:
            found = self._reachable(path).stat()
        except OSError:
            return 0, 0, 0
        return found.st_mode, found.st_size, int(found.st_mtime)

    def _send_file(self, path, connection):
        with self._reachable(path).open("rb") as file:
            while data := file.read(_MAX_RECORD):
                if self.cut_pull_after is not None and file.tell() > self.cut_pull_after:
                    self.cut_pull_after = None
                    raise CutError
                connection.sendall(_record(b"DATA", data))
        connection.sendall(_record(b"DONE", b""))

    def _receive_file(self, path, mode, incoming, connection):
        target = self._reachable(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        records = _records(incoming)
        try:
            with target.open("wb") as file:
                for data in records:
                    if self.cut_push_after is not None and file.tell() > self.cut_push_after:
                        self.cut_push_after = None
                        raise CutError
                    if file.tell() + len(data) > self.free_bytes:
                        # adbd says so at once, then reads on, since old clients are not listening.
                        connection.sendall(
                            _record(b"FAIL", b"write failed: No space left on device")
                        )
                        for _ in records:
                            pass
                        raise EOFError
                    file.write(data[::-1] if self.corrupts_pushes else data)
                self.pushed.append(file.tell())
        except BaseException:
            target.unlink()
            raise
        target.chmod(int(mode) & 0o777)
        connection.sendall(_record(b"OKAY", b""))


def _hang_up(connection, shell):
    """adbd runs commands on a terminal, so they get SIGHUP when their stream closes."""
    with suppress(OSError):
        connection.recv(1, socket.MSG_PEEK)
    with suppress(OSError):
        if shell.poll() is None:
            os.killpg(shell.pid, signal.SIGHUP)


def _header(incoming):
    data = incoming.read(8)
    if len(data) < 8:
        raise EOFError
    return struct.unpack("<4sI", data)


def _records(incoming):
    while (header := _header(incoming))[0] != b"DONE":
        assert header[0] == b"DATA" and header[1] <= _MAX_RECORD, header
        yield incoming.read(header[1])


def _record(kind, payload):
    return struct.pack("<4sI", kind, len(payload)) + payload
