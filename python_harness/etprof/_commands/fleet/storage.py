"""Files and folders, on this machine or in a bucket. Failures are raised as OSError."""

import os
import re
import shutil
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO, NamedTuple

from filelock import FileLock, Timeout
from pyarrow import fs

from etprof._base.errors import EtprofError

Address = str | os.PathLike[str]

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")
#: A bucket's lock is renewed this often, and is abandoned after four missed renewals.
_RENEW_LOCK_S = 30
_ABANDONED_NS = 4 * _RENEW_LOCK_S * 10**9


class Entry(NamedTuple):
    """A file that was found."""

    address: str  #: absolute, since Spark's executors have their own working folders
    name: str  #: its path below the folder that was searched
    size: int
    modified_ns: int


class Busy(Exception):
    """Another process holds the folder's lock."""


@dataclass(frozen=True)
class Location(ABC):
    """It holds only an address, so each process that is sent one uses its own credentials."""

    address: str

    def __str__(self) -> str:
        return self.address

    @abstractmethod
    def __truediv__(self, name: str) -> "Location": ...

    @abstractmethod
    def absolute(self) -> "Location": ...

    @abstractmethod
    def file(self) -> Entry | None:
        """None if it is a folder or is missing."""

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def names(self) -> list[str]:
        """What lies directly in the folder, in order. A missing folder is empty."""

    @abstractmethod
    def walk(self, on_error: Callable[[str], None]) -> Iterator[Entry]:
        """The files at any depth, without hidden ones: those are unfinished, or a system's own."""

    @abstractmethod
    def open(self) -> IO[bytes]: ...

    @abstractmethod
    def create(self) -> AbstractContextManager[IO[bytes]]:
        """A new file, which is safely stored once the block has ended."""

    @abstractmethod
    def move(self, target: "Location") -> None:
        """Replace `target` in one step."""

    @abstractmethod
    def remove(self) -> None:
        """Delete a file, or a folder with all that it holds."""

    @abstractmethod
    def make_folder(self) -> None: ...

    @abstractmethod
    def lock(self) -> AbstractContextManager[None]:
        """Hold the folder, which is created if need be. Raises Busy."""


def locate(address: Address) -> Location:
    """A path, or an address that starts with s3:// or gs://."""
    text = os.fspath(address)
    if not text:
        raise EtprofError("a path is empty. Name a folder.")
    if not (match := _SCHEME.match(text)):
        return LocalPath(text)
    scheme, path = match[1].lower(), text[match.end() :].strip("/")
    if "@" in path.partition("/")[0]:
        raise EtprofError(
            f"{scheme}://...: an address may hold no keys. Give them in environment variables."
        )
    if scheme not in ("s3", "gs") or not path:
        raise EtprofError(f"{text}: give a folder, s3://BUCKET/PATH or gs://BUCKET/PATH.")
    return BucketPath(f"{scheme}://{path}")


def check_exists(location: Location) -> None:
    try:
        if not location.exists():
            raise EtprofError(f"{location}: no such trace or folder. Check the path.")
    except OSError as error:
        raise unreadable(location, error) from None


def unreadable(location: Location, error: OSError) -> EtprofError:
    return EtprofError(
        f"{location}: cannot read it: {cause_of(error)}. Check the path and your access to it."
    )


def cause_of(error: OSError) -> str:
    return (error.strerror or str(error)).partition("\n")[0].rstrip(". ")[:300]


class LocalPath(Location):
    @property
    def path(self) -> Path:
        return Path(self.address)

    def __truediv__(self, name: str) -> "LocalPath":
        return LocalPath(str(self.path / name))

    def absolute(self) -> "LocalPath":
        return LocalPath(str(self.path.resolve()))

    def file(self) -> Entry | None:
        if not self.path.is_file():
            return None
        facts = self.path.stat()
        return Entry(self.absolute().address, self.path.name, facts.st_size, facts.st_mtime_ns)

    def exists(self) -> bool:
        return self.path.is_file() or self.path.is_dir()

    def names(self) -> list[str]:
        return sorted(path.name for path in self.path.iterdir()) if self.path.is_dir() else []

    def walk(self, on_error: Callable[[str], None]) -> Iterator[Entry]:
        pending = [(self.absolute().address, "")]
        while pending:
            folder, prefix = pending.pop()
            try:
                # Unlike os.walk, this never holds a whole folder's names.
                with os.scandir(folder) as entries:
                    for entry in (each for each in entries if not each.name.startswith(".")):
                        if entry.is_dir(follow_symlinks=False):
                            pending.append((entry.path, f"{prefix}{entry.name}/"))
                        elif entry.is_file():
                            yield _local_entry(entry, prefix)
            except OSError as error:
                on_error(f"{folder}: cannot list the folder: {cause_of(error)}.")

    def open(self) -> IO[bytes]:
        return open(self.address, "rb")  # noqa: PTH123

    @contextmanager
    def create(self) -> Iterator[IO[bytes]]:
        with self.path.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())

    def move(self, target: Location) -> None:
        self.path.replace(target.address)

    def remove(self) -> None:
        if self.path.is_dir():
            shutil.rmtree(self.path, ignore_errors=True)
        else:
            self.path.unlink(missing_ok=True)

    def make_folder(self) -> None:
        with suppress(FileExistsError):
            self.path.mkdir()
            # A Spark executor may run as another user, who can write wherever the parent allows.
            shutil.copymode(self.path.parent, self.path)

    @contextmanager
    def lock(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / ".lock").acquire(timeout=0)
        except Timeout:
            raise Busy from None
        with held:
            yield


def _local_entry(entry: os.DirEntry[str], prefix: str) -> Entry:
    try:
        facts = entry.stat()
    except OSError:  # It has just gone, which its reader will report.
        return Entry(entry.path, prefix + entry.name, 0, 0)
    return Entry(entry.path, prefix + entry.name, facts.st_size, facts.st_mtime_ns)


class BucketPath(Location):
    @property
    def _key(self) -> str:
        return self.address.partition("://")[2]

    @property
    def _files(self) -> fs.FileSystem:
        return _connect(self.address[:2], self._key.partition("/")[0])

    def __truediv__(self, name: str) -> "BucketPath":
        return BucketPath(f"{self.address}/{name}")

    def absolute(self) -> "BucketPath":
        return self

    def file(self) -> Entry | None:
        info = self._files.get_file_info(self._key)
        return (
            Entry(self.address, info.base_name, info.size, info.mtime_ns) if info.is_file else None
        )

    def exists(self) -> bool:
        return bool(self._files.get_file_info(self._key).type != fs.FileType.NotFound)

    def names(self) -> list[str]:
        return sorted(info.base_name for info in self._list(recursive=False))

    def walk(self, on_error: Callable[[str], None]) -> Iterator[Entry]:
        for info in self._list(recursive=True):
            name = info.path[len(self._key) + 1 :]
            if info.is_file and "/." not in f"/{name}":
                yield Entry(f"{self.address}/{name}", name, info.size, info.mtime_ns)

    def open(self) -> IO[bytes]:
        file: IO[bytes] = self._files.open_input_file(self._key)
        return file

    @contextmanager
    def create(self) -> Iterator[IO[bytes]]:
        # Closing Arrow's stream stores whatever was written, so it is opened only after success.
        with tempfile.TemporaryFile() as file:
            yield file
            file.seek(0)
            with self._files.open_output_stream(self._key, compression=None) as stream:
                shutil.copyfileobj(file, stream, 1 << 22)

    def move(self, target: Location) -> None:
        self._files.move(self._key, BucketPath(target.address)._key)

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            (self._files.delete_file if self.file() else self._files.delete_dir)(self._key)

    def make_folder(self) -> None:
        """A bucket has only names with slashes in them."""

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Each writer adds an object and then looks for others', so two can never both go on."""
        mine = self / f".lock-{os.urandom(8).hex()}"
        done = threading.Event()

        def renew() -> None:
            while not done.wait(_RENEW_LOCK_S):
                with suppress(OSError), mine.create():
                    pass

        with mine.create():
            pass
        renewing = threading.Thread(target=renew, daemon=True)
        renewing.start()
        try:
            self._check_other_locks(mine._key)
            yield
        finally:
            done.set()
            renewing.join()
            mine.remove()

    def _check_other_locks(self, mine: str) -> None:
        locks = [
            info for info in self._list(recursive=False) if info.base_name.startswith(".lock-")
        ]
        now_ns = max(info.mtime_ns for info in locks)  # by the server's clock
        for info in (info for info in locks if info.path != mine):
            if now_ns - info.mtime_ns < _ABANDONED_NS:
                raise Busy
            (self / info.base_name).remove()

    def _list(self, recursive: bool) -> list[fs.FileInfo]:
        selector = fs.FileSelector(self._key, allow_not_found=True, recursive=recursive)
        return list(self._files.get_file_info(selector))


@cache
def _connect(scheme: str, bucket: str) -> fs.FileSystem:
    """Keys, the region and S3's endpoint come from where each cloud's own tools keep them."""
    try:
        if scheme == "s3":
            return fs.FileSystem.from_uri(f"s3://{bucket}")[0]
        # Google's clients take an emulator's address from this variable, and send it no keys.
        if emulator := os.environ.get("STORAGE_EMULATOR_HOST"):
            protocol, _, host = emulator.rpartition("://")
            query = f"endpoint_override={host}&scheme={protocol or 'http'}&retry_limit_seconds=10"
            return fs.FileSystem.from_uri(f"gs://anonymous@{bucket}?{query}")[0]
        return fs.FileSystem.from_uri(f"gs://{bucket}?retry_limit_seconds=60")[0]
    except ValueError as error:
        raise OSError(str(error)) from None
