"""Commands and file transfers on one device."""

import io
import os
import shlex
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from etprof._base.console import progress
from etprof._base.errors import EtprofError
from etprof._base.files import atomic_path
from etprof._devices.adb.errors import CommandError, LinkTimeoutError, TransferError, lost
from etprof._devices.adb.route import ANSWER_TIMEOUT, Route
from etprof._devices.adb.sync import RECORD_SIZE, RefusedError, Sync

#: Android 6 drops the connection when a request is longer.
MAX_REQUEST_BYTES = 4000

#: Only the end of standard error is kept. On Android `printf` is a program, and Linux limits each
#: argument of one to 128 KiB.
MAX_STDERR_BYTES = 1 << 16

_SMALLEST_SHOWN_TRANSFER = 1 << 20


@dataclass(frozen=True)
class Completed:
    status: int
    stdout: bytes
    stderr: str

    @property
    def text(self) -> str:
        return self.stdout.decode(errors="replace").replace("\r\n", "\n")


class Link:
    """One thread at a time may use it. It connects on first use, and again after a failure."""

    def __init__(self, route: Route) -> None:
        self._route = route
        self.name = route.name
        self.kind = route.kind

    def close(self) -> None:
        self._route.close()

    def run(
        self,
        *commands: Sequence[str],
        timeout: float = ANSWER_TIMEOUT,
        check: bool = True,
        on_output: Callable[[bytes], object] | None = None,
    ) -> Completed:
        """Run commands in turn until one fails. Each is a list of words, taken literally.

        `timeout` is for all of them, however silent they are. With `on_output`, standard output
        goes there as it arrives and is not kept.
        """
        script = " && ".join(map(shlex.join, commands))
        stdout = io.BytesIO()
        status, stderr = self._execute(script, timeout, on_output or stdout.write)
        if check and status != 0:
            raise CommandError(self.name, script, status, stdout.getvalue(), stderr)
        return Completed(status, stdout.getvalue(), stderr)

    def push(self, source: Path | bytes, remote: str, mode: int = 0o644) -> None:
        """Copy to the device, creating folders. `remote` appears only once it is whole."""
        target = PurePosixPath(remote)
        draft = str(target.with_name(f".{os.urandom(6).hex()}.part"))
        label = str(source) if isinstance(source, Path) else target.name
        try:
            with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
                size = file.seek(0, os.SEEK_END)
                file.seek(0)
                with self._sync() as sync, self._shown(f"pushing {target.name}", size) as advance:
                    sync.send(draft, mode, _records(file, advance))
        except OSError as error:
            raise EtprofError(f"{label}: cannot read: {error.strerror}. Check the path.") from None
        except RefusedError as reason:
            raise TransferError(
                f"{self.name}: cannot push {label} to {remote}: {reason}. "
                "Check that the device has free space."
            ) from None
        self.run(["chmod", f"{mode:o}", draft], ["mv", "-f", draft, remote])

    def pull(self, remote: str, local: Path) -> None:
        """Copy from the device. `local` is replaced only once the copy is whole."""
        try:
            with atomic_path(local) as draft, draft.open("wb") as file, self._sync() as sync:
                name = PurePosixPath(remote).name
                with self._shown(f"pulling {name}", sync.size(remote)) as advance:
                    for record in sync.receive(remote):
                        advance(file.write(record))
        except RefusedError as reason:
            raise TransferError(
                f"{self.name}: cannot pull {remote}: {reason}. "
                "Check that it exists and that the adb shell may read it."
            ) from None

    def _execute(
        self, script: str, timeout: float, emit: Callable[[bytes], object]
    ) -> tuple[int, str]:
        # `exec:` keeps bytes intact on every Android, but has one channel and no exit status. So
        # standard error and the status are held back, and follow the output between two markers.
        # The channel is a terminal, to which some kernels cannot splice(2) as `content read` does;
        # `cat` puts a pipe in between.
        marker = f"etprof-{os.urandom(8).hex()}"
        ending = f'{{ {script}; }} 2>&1 >&3 3>&- </dev/null; echo " $?"'
        request = (
            f"exec:{{ {{ e=$({{ {ending}; }} | tail -c {MAX_STDERR_BYTES}); }} 3>&1; "
            f"printf '{marker}%s{marker}' \"$e\"; }} | cat"
        )
        if len(request.encode(errors="surrogateescape")) > MAX_REQUEST_BYTES:
            raise EtprofError(
                f"{self.name}: `{script[:60]}...` is longer than adb's limit of "
                f"{MAX_REQUEST_BYTES:,} bytes. Use fewer or shorter arguments."
            )
        splitter = _Splitter(marker.encode(), emit)
        with self._route.open(request) as stream:
            deadline = time.monotonic() + timeout
            with suppress(LinkTimeoutError):
                while (left := deadline - time.monotonic()) > 0:
                    if data := stream.read(left):
                        splitter.feed(data)
                    elif outcome := splitter.outcome():
                        return outcome
                    else:
                        raise lost(self.name, "a command stopped part way")
            raise LinkTimeoutError(
                f"{self.name}: `{script[:200]}` did not finish in {timeout:g} s. "
                "Check that the phone is unlocked and still connected."
            )

    @contextmanager
    def _sync(self) -> Iterator[Sync]:
        with self._route.open("sync:") as stream:
            yield Sync(self.name, stream)

    @contextmanager
    def _shown(self, work: str, size: int) -> Iterator[Callable[[float], None]]:
        quiet = nullcontext(lambda amount: None)
        large = size >= _SMALLEST_SHOWN_TRANSFER
        with progress(f"{self.name}: {work}", size) if large else quiet as advance:
            yield advance


def _records(file: BinaryIO, advance: Callable[[float], None]) -> Iterator[bytes]:
    while record := file.read(RECORD_SIZE):
        yield record
        advance(len(record))


class _Splitter:
    """Passes on a command's output, and keeps what follows the marker."""

    def __init__(self, marker: bytes, emit: Callable[[bytes], object]) -> None:
        self._marker = marker
        self._emit = emit
        self._held = bytearray()

    def feed(self, data: bytes) -> None:
        self._held += data
        end = self._held.find(self._marker)
        if end < 0:
            # The marker holds no line end, so whole lines need not wait for more.
            end = max(len(self._held) - len(self._marker), self._held.rfind(b"\n") + 1)
        if end > 0:
            self._emit(bytes(self._held[:end]))
            del self._held[:end]

    def outcome(self) -> tuple[int, str] | None:
        """The exit status and standard error, or None if they did not arrive whole."""
        parts = self._held.split(self._marker)
        if len(parts) != 3:
            return None
        stderr, _, status = parts[1].rpartition(b" ")
        if not status.isdigit():
            return None
        return int(status), stderr.decode(errors="replace").rstrip("\n")
