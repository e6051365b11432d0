"""The folder of an export. A part is one file in each table, and exists once it is in `traces`."""

import json
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from etprof._base.errors import EtprofError
from etprof._commands.fleet import schema
from etprof._commands.fleet.storage import Busy, Location, cause_of

MARKER = "etprof-export.json"
#: Lists the files that were read, so that the next export need not fetch them again.
FILES_READ = "etprof-files-read.parquet"
_STAGING = ".staging-"


def is_export(folder: Location) -> bool:
    return (folder / MARKER).file() is not None


def parts(folder: Location) -> list[str]:
    """The file names of the complete parts."""
    _check_marker(folder)
    stored = {table: set(_part_names(folder / table)) for table in schema.TABLES}
    for part in stored["traces"]:
        if lost := next((t for t in schema.tables_of(part) if part not in stored[t]), None):
            raise damaged(folder, f"{folder / lost / part} is missing")
    return sorted(stored["traces"])


def read_table(folder: Location, name: str, columns: Sequence[str]) -> pa.Table:
    """`name` is a file's path in the export. Columns that it is too old to have are left out."""
    try:
        with (folder / name).open() as file:
            return pq.ParquetFile(file).read(columns, use_threads=False)
    except (pa.ArrowException, OSError):
        raise damaged(folder, f"{folder / name} is not a table that can be read") from None


def damaged(folder: Location, cause: str) -> EtprofError:
    return EtprofError(f"{folder}: the export is damaged: {cause}. Export into a new folder.")


@contextmanager
def writing(folder: Location) -> Iterator[Location]:
    """Hold the folder for one export, and yield a staging folder inside it."""
    try:
        with folder.lock():
            _prepare(folder)
            staging = folder.absolute() / f"{_STAGING}{os.urandom(6).hex()}"
            staging.make_folder()
            try:
                yield staging
            finally:
                staging.remove()
    except Busy:
        raise EtprofError(
            f"{folder}: another export is writing here. Wait for it. In a bucket, one that was "
            "killed holds the folder for two minutes."
        ) from None
    except OSError as error:
        raise EtprofError(
            f"{folder}: cannot write the export: {cause_of(error)}. "
            "Choose a folder that you may write to, with free space."
        ) from None


def staged(staging: Location, table: str, part: str) -> Location:
    return staging / f"{part}.{table}"


def publish(folder: Location, staging: Location, part: str) -> None:
    for table in schema.tables_of(part):
        staged(staging, table, part).move(folder / table / part)


def copy_without(source: Location, target: Location, trace_ids: Collection[str]) -> int:
    """Copy one table's file but for these traces' rows. Returns how many rows were left out."""
    import pyarrow.compute as pc  # Its import is slow, and most exports never need it.

    unwanted, removed = pa.array(trace_ids, pa.string()), 0
    with source.open() as old, target.create() as new:
        stored = pq.ParquetFile(old)
        with schema.parquet_writer(new, stored.schema_arrow) as writer:
            for rows in stored.iter_batches(1 << 17):
                kept = rows.filter(pc.invert(pc.is_in(rows["trace_id"], unwanted)))
                removed += len(rows) - len(kept)
                writer.write_batch(kept)
    return removed


def remove_traces(
    folder: Location, staging: Location, part: str, trace_ids: Collection[str]
) -> int:
    """Returns how many runs went. `traces` loses them last, so an interruption is made up for."""
    removed = {
        table: copy_without(folder / table / part, staged(staging, table, part), trace_ids)
        for table in schema.tables_of(part)
    }
    publish(folder, staging, part)
    return removed["runs"]


def _part_names(table: Location) -> list[str]:
    return [
        name for name in table.names() if name.startswith("part-") and name.endswith(".parquet")
    ]


def _prepare(folder: Location) -> None:
    """Start a new export, or clear away what an interrupted one left."""
    names = folder.names()
    if MARKER not in names:
        if taken := next((table for table in schema.TABLES if table in names), None):
            raise EtprofError(
                f"{folder}: already holds {taken!r}, which no export made. Choose another folder."
            )
        unfinished = folder / f"{_STAGING}marker"
        with unfinished.create() as file:
            file.write(f"{json.dumps({'version': schema.VERSION})}\n".encode())
        unfinished.move(folder / MARKER)
    complete = set(parts(folder))
    for table in schema.TABLES:
        (folder / table).make_folder()
        for orphan in set(_part_names(folder / table)) - complete:
            (folder / table / orphan).remove()
    for name in names:
        if name.startswith(_STAGING):
            (folder / name).remove()


def _check_marker(folder: Location) -> None:
    try:
        with (folder / MARKER).open() as file:
            version = json.loads(file.read(1 << 16))["version"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise damaged(folder, f"{MARKER} gives no version") from None
    if version != schema.VERSION:
        raise EtprofError(
            f"{folder}: the export has version {version!r:.20}, and this etprof knows version "
            f"{schema.VERSION}. Upgrade etprof."
        )
