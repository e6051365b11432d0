"""Which traces an export holds, which files it has read, and which are still to be read."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from etprof._commands.fleet import dataset
from etprof._commands.fleet.exporting.columns import text_array
from etprof._commands.fleet.exporting.decoding import Source, short_id
from etprof._commands.fleet.snapshots import StoredTrace, stored_traces
from etprof._commands.fleet.storage import Location
from etprof._trace.arrays import Array

#: Stands for the capture of a file that is no trace.
NO_TRACE = ""

_FILES_READ = pa.schema([("file", pa.string()), ("capture", pa.string())])
_TABLES = """
    CREATE TABLE traces (trace_id PRIMARY KEY, capture, part) WITHOUT ROWID;
    CREATE INDEX captures ON traces (capture);
    CREATE TABLE files_read (file PRIMARY KEY, capture) WITHOUT ROWID;
    CREATE TABLE found (file, address, name, size, modified_ns, named);
"""
_IS_NEW = "file NOT IN (SELECT file FROM files_read)"


class Index:
    """It lives in a temporary file, so that the number of traces does not add to memory."""

    def __init__(self, folder: Location) -> None:
        self._folder = folder
        self._database = sqlite3.connect("")
        self._database.executescript(_TABLES)
        for part in dataset.parts(folder):
            self.add_traces(stored_traces(folder, part))
        if (folder / dataset.FILES_READ).exists():
            self._load_files_read()

    def close(self) -> None:
        self._database.close()

    def add_found(self, sources: Iterable[Source]) -> None:
        self._database.executemany(
            "INSERT INTO found VALUES (?, ?, ?, ?, ?, ?)",
            ((_version(s), os.fsencode(s.address), *s[1:]) for s in sources),
        )

    def forget_unreadable(self) -> None:
        """A file is to be read again if the export has lost its trace."""
        self._database.execute(
            "DELETE FROM files_read WHERE capture != ? "
            "AND capture NOT IN (SELECT capture FROM traces)",
            [NO_TRACE],
        )

    def traces_without_files(self) -> list[StoredTrace]:
        """Those whose files were not all found. The files that went are forgotten."""
        gone = "file NOT IN (SELECT file FROM found)"
        traces = self._traces(
            f"capture IN (SELECT capture FROM files_read WHERE {gone}) "
            "OR capture NOT IN (SELECT capture FROM files_read)"
        )
        self._database.execute(f"DELETE FROM files_read WHERE {gone}")
        return traces

    def count_old(self) -> tuple[int, int]:
        """How many of the found files were read before: traces, and other files."""
        query = "SELECT count(*), total(capture = ?) FROM found JOIN files_read USING (file)"
        files, others = self._database.execute(query, [NO_TRACE]).fetchone()
        return files - int(others), int(others)

    def take_new(self) -> tuple[int, int, Iterator[Source]]:
        """The count and size of the new files, and the files in the order of their addresses."""
        self._database.execute(f"DELETE FROM found WHERE NOT {_IS_NEW}")
        count, size = self._database.execute("SELECT count(*), total(size) FROM found").fetchone()
        rows = self._database.execute("SELECT * FROM found ORDER BY address")
        return count, int(size), (Source(os.fsdecode(row[1]), *row[2:]) for row in rows)

    def short_ids(self) -> Array:
        rows = self._database.execute("SELECT trace_id FROM traces")
        return np.sort(np.fromiter((short_id(trace_id) for (trace_id,) in rows), np.uint64))

    def capture_of(self, trace_id: str) -> str | None:
        query = "SELECT capture FROM traces WHERE trace_id = ?"
        row = self._database.execute(query, [trace_id]).fetchone()
        return str(row[0]) if row else None

    def add_traces(self, traces: Iterable[StoredTrace]) -> None:
        self._database.executemany("INSERT OR IGNORE INTO traces VALUES (?, ?, ?)", traces)

    def remove_traces(self, trace_ids: Iterable[str]) -> None:
        self._database.executemany("DELETE FROM traces WHERE trace_id = ?", zip(trace_ids))

    def add_files_read(self, files: Iterable[tuple[Source, str]]) -> None:
        rows = ((_version(source), capture) for source, capture in files)
        self._database.executemany("INSERT OR REPLACE INTO files_read VALUES (?, ?)", rows)

    def traces_sharing_a_capture(self) -> list[StoredTrace]:
        return self._traces(
            "capture IN (SELECT capture FROM traces GROUP BY capture HAVING count(*) > 1)"
        )

    def save_files_read(self, staging: Location) -> None:
        rows = self._database.execute("SELECT * FROM files_read")
        unfinished = staging / dataset.FILES_READ
        with unfinished.create() as file, pq.ParquetWriter(file, _FILES_READ) as writer:
            while batch := rows.fetchmany(1 << 14):
                arrays = [text_array(column) for column in zip(*batch, strict=True)]
                writer.write_table(pa.Table.from_arrays(arrays, schema=_FILES_READ))
        unfinished.move(self._folder / dataset.FILES_READ)

    def _load_files_read(self) -> None:
        try:
            with (self._folder / dataset.FILES_READ).open() as file:
                for rows in pq.ParquetFile(file).iter_batches(columns=_FILES_READ.names):
                    self._database.executemany(
                        "INSERT OR IGNORE INTO files_read VALUES (?, ?)",
                        zip(*rows.to_pydict().values(), strict=True),
                    )
        except (pa.ArrowException, sqlite3.ProgrammingError):
            pass  # The list only saves time. Without it, every file is read again.

    def _traces(self, condition: str) -> list[StoredTrace]:
        rows = self._database.execute(f"SELECT * FROM traces WHERE {condition}")
        return [StoredTrace(*row) for row in rows]


def _version(source: Source) -> str:
    """It changes with the file. As a hash, it keeps this machine's paths out of the export."""
    text = f"{source.size} {source.modified_ns} {source.address}"
    return hashlib.blake2b(os.fsencode(text), digest_size=12).hexdigest()
