"""Folders that are filled once, even if the filling is interrupted or started twice."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from etprof._base.console import progress
from etprof._base.errors import EtprofError
from etprof._base.files import write_atomically
from etprof._base.project import cache_dir

_COMPLETE = ".complete"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other etprof processes out of `folder`. The system unlocks it if this one dies."""
    lock = FileLock(folder.with_name(f"{folder.name}.lock"))
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=1)
        except Timeout:
            with progress(f"Waiting for another etprof to finish with {folder}"):
                lock.acquire()
    except OSError as error:
        raise EtprofError(
            f"{folder}: cannot write: {error.strerror}. "
            "Make it writable, or set ETPROF_CACHE to another folder for downloads."
        ) from None
    try:
        yield
    finally:
        lock.release()


def fill_once(folder: Path, fill: Callable[[Path], object]) -> Path:
    """Return `folder`, after calling `fill` on it, empty, unless an earlier call completed."""
    if not (folder / _COMPLETE).exists():
        with locked(folder):
            if not (folder / _COMPLETE).exists():
                # Filled in place, since conda packages cannot be moved once installed.
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                fill(folder)
                (folder / _COMPLETE).touch()
    return folder


def refresh(stamp: Path, state: str, outputs: Iterable[Path], make: Callable[[], object]) -> None:
    """Call `make`, unless `outputs` exist and its last whole call was for the same `state`."""
    with locked(stamp):
        if not (all(map(Path.exists, (stamp, *outputs))) and stamp.read_text() == state):
            stamp.unlink(missing_ok=True)
            make()
            write_atomically(stamp, state)


def provide(name: str, install: Callable[[Path], object]) -> Path:
    """Return the cached tool `name`, which holds its version, installing it on first use."""
    return fill_once(cache_dir() / "tools" / name, install)


def cached(name: str) -> Path | None:
    """Return what `provide` would, if that needs no download."""
    folder = cache_dir() / "tools" / name
    return folder if (folder / _COMPLETE).exists() else None
