"""The folder of an export. A part is one file in each table, and exists once it is in `traces`."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from etprof._base.errors import EtprofError
from etprof._base.files import read_bytes, write_atomically
from etprof._commands.fleet import schema

MARKER = "etprof-export.json"
_PART = "part-*.parquet"


def files(folder: Path) -> dict[str, list[Path]]:
    """Each table's files, of complete parts only."""
    _check_marker(folder)
    names = sorted(path.name for path in (folder / "traces").glob(_PART))
    later = [name for name in names if name.startswith(schema.PART_PREFIX)]
    found = {
        table: [
            folder / table / name for name in (names if table in schema.FIRST_TABLES else later)
        ]
        for table in schema.TABLES
    }
    for paths in found.values():
        if lost := next((path for path in paths if not path.is_file()), None):
            raise damaged(folder, f"{lost} is missing")
    return found


def trace_ids(folder: Path) -> Iterator[str]:
    for path in files(folder)["traces"]:
        try:
            with path.open("rb") as file:
                ids = pq.ParquetFile(file).read(["trace_id"])["trace_id"].to_pylist()
        except (pa.ArrowException, OSError, KeyError):
            raise damaged(folder, f"{path} is not a table of traces") from None
        yield from ids


def damaged(folder: Path, cause: str) -> EtprofError:
    return EtprofError(f"{folder}: the export is damaged: {cause}. Export into a new folder.")


@contextmanager
def writing(folder: Path) -> Iterator[Path]:
    """Hold the folder for one export, and yield a staging folder inside it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock", timeout=0):
            _prepare(folder)
            with tempfile.TemporaryDirectory(
                prefix=".staging-", dir=folder, ignore_cleanup_errors=True
            ) as staging:
                # A Spark executor may run as another user, who can write wherever `folder` allows.
                shutil.copymode(folder, staging)
                yield Path(staging).resolve()
    except Timeout:
        raise EtprofError(f"{folder}: another export is writing here. Wait for it.") from None
    except OSError as error:
        raise EtprofError(
            f"{folder}: cannot write the export: {error.strerror or error}. "
            "Choose a writable folder with free space."
        ) from None


def publish(folder: Path, staging: Path, part: str) -> None:
    for table in schema.TABLES:
        (staging / f"{part}.{table}").replace(folder / table / f"{part}.parquet")


def _prepare(folder: Path) -> None:
    """Start a new export, or clear away what an interrupted one left."""
    if not (folder / MARKER).exists():
        if taken := next((table for table in schema.TABLES if (folder / table).exists()), None):
            raise EtprofError(
                f"{folder}: already holds {taken!r}, which no export made. Choose another folder."
            )
        write_atomically(folder / MARKER, json.dumps({"version": schema.VERSION}) + "\n")
    complete = files(folder)
    for table, paths in complete.items():
        (folder / table).mkdir(exist_ok=True)
        for orphan in set((folder / table).glob(_PART)) - set(paths):
            orphan.unlink()
    for staging in folder.glob(".staging-*"):
        shutil.rmtree(staging, ignore_errors=True)


def _check_marker(folder: Path) -> None:
    marker = folder / MARKER
    if not marker.is_file():
        cause = f"not an export: it has no {MARKER}" if folder.exists() else "no such folder"
        raise EtprofError(f"{folder}: {cause}. Make one with: etprof export TRACES -o DIR")
    try:
        version = json.loads(read_bytes(marker, "export's description", 1 << 16))["version"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise damaged(folder, f"{MARKER} gives no version") from None
    if version != schema.VERSION:
        raise EtprofError(
            f"{folder}: the export has version {version!r:.20}, and this etprof knows version "
            f"{schema.VERSION}. Upgrade etprof."
        )
