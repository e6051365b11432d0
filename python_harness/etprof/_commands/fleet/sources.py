"""What `fleet` is given, as an export on this machine.

Uploads are exported into the cache, and an export in a bucket is copied there. Either way, the next
call fetches only what is new.
"""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from etprof._base.console import note, progress
from etprof._base.errors import EtprofError
from etprof._base.files import atomic_path
from etprof._base.project import cache_dir
from etprof._commands.fleet import dataset, schema
from etprof._commands.fleet.storage import (
    Address,
    Entry,
    LocalPath,
    Location,
    check_exists,
    locate,
    unreadable,
)

_UNUSED_DAYS = 30


@dataclass(frozen=True)
class LocalExport:
    given: Location  #: what messages name
    folder: LocalPath
    #: The folder below which its traces' files are, if they are known to be on this machine.
    uploads: Path | None = None
    skipped_files: int = 0


@contextmanager
def local_export(address: Address) -> Iterator[LocalExport]:
    given = locate(address)
    check_exists(given)
    with ExitStack() as stack:
        try:
            is_export = dataset.is_export(given)
            if is_export and isinstance(given, LocalPath):
                found = LocalExport(given, given)
            else:
                folder = stack.enter_context(_cached(given))
                found = _copy(given, folder) if is_export else _export(given, folder)
        except OSError as error:
            raise unreadable(given, error) from None
        yield found


@contextmanager
def _cached(given: Location) -> Iterator[LocalPath]:
    """A folder that only this call uses, until the block ends."""
    home = cache_dir() / "fleets"
    entry = home / hashlib.sha256(os.fsencode(given.absolute().address)).hexdigest()[:16]
    try:
        home.mkdir(0o700, parents=True, exist_ok=True)
        entry.mkdir(exist_ok=True)
        os.utime(entry)
    except OSError as error:
        raise EtprofError(
            f"{home}: cannot write the cache: {error.strerror}. Set ETPROF_CACHE to another folder."
        ) from None
    for other in home.iterdir():
        with suppress(OSError):
            if time.time() - other.stat().st_mtime > _UNUSED_DAYS * 86_400:
                shutil.rmtree(other)
    with FileLock(entry / "lock"):
        yield LocalPath(str(entry / "export"))


def _export(uploads: Location, folder: LocalPath) -> LocalExport:
    from etprof._commands.fleet.exporting.export import export
    from etprof._commands.fleet.exporting.workers import Processes

    with closing(Processes(None)) as workers:
        counts = export([uploads.address], folder.address, workers, mirror=True)
    if not counts.added + counts.known:
        raise EtprofError(
            f"{uploads}: no readable trace. Give a folder of uploads, or one that `etprof export` "
            "wrote."
        )
    home = None
    if isinstance(uploads, LocalPath):
        home = uploads.path.parent if uploads.file() else uploads.path
    return LocalExport(uploads, folder, home, counts.skipped)


def _copy(export: Location, folder: LocalPath) -> LocalExport:
    parts = dataset.parts(export)
    wanted = {dataset.MARKER, *(f"{t}/{part}" for part in parts for t in schema.tables_of(part))}
    entries = [entry for entry in export.walk(note) if entry.name in wanted]
    folder.make_folder()
    held = {entry.name: entry for entry in folder.walk(note)}
    for name in held.keys() - wanted:
        (folder / name).remove()

    def version(entry: Entry | None) -> tuple[int, int] | None:
        return entry and (entry.size, entry.modified_ns // 10**9)

    def fetch(entry: Entry) -> None:
        with (
            locate(entry.address).open() as source,
            atomic_path(folder.path / entry.name) as temporary,
        ):
            with temporary.open("wb") as target:
                shutil.copyfileobj(source, target, 1 << 23)
            os.utime(temporary, ns=(entry.modified_ns, entry.modified_ns))

    if new := [entry for entry in entries if version(held.get(entry.name)) != version(entry)]:
        with progress(f"Fetching {export}", len(new)) as advance, ThreadPoolExecutor(8) as pool:
            for _ in pool.map(fetch, new):
                advance(1)
    return LocalExport(export, folder)
