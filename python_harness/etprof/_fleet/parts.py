"""The work that is handed out: a batch of files is identified, or decoded into one part."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from etprof._errors import EtprofError
from etprof._filetypes import FileType, sniff_file
from etprof._fleet import schema
from etprof._fleet.decoding import Decoded, decode, trace_id

_ROWS_IN_MEMORY = 1 << 16
_TRACE_SUFFIXES = (".etdump", ".etdp", ".etdump.gz", ".etdp.gz")


class Source(NamedTuple):
    path: str  #: absolute, since Spark's executors have their own working folders
    file: str  #: what the export records: the path below the folder that was given
    size: int
    named: bool = False  #: given by name, and not found in a folder
    trace_id: str = ""


@dataclass
class Identified:
    traces: list[Source] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    other_files: int = 0


@dataclass
class Part:
    """Files in the staging folder, named `<name>.<table>`."""

    name: str
    traces: int = 0
    runs: int = 0
    errors: list[str] = field(default_factory=list)


def identify(sources: Sequence[Source]) -> Identified:
    result = Identified()
    for source in sources:
        try:
            if source.named or _could_be_a_trace(source.path):
                result.traces.append(source._replace(trace_id=trace_id(source.path)))
            else:
                result.other_files += 1
        except EtprofError as error:
            result.errors.append(str(error))
    return result


def _could_be_a_trace(path: str) -> bool:
    """Uploads are often stored under names of the server's choosing."""
    if path.lower().endswith(_TRACE_SUFFIXES):
        return True
    try:
        return sniff_file(Path(path)) in (FileType.TRACE, FileType.GZIP)
    except OSError:
        return True  # so that the reader says why it cannot be read


def write_part(staging: Path, sources: Sequence[Source]) -> Part:
    # A task that Spark tries again gets a new name, and only the one that returns is published.
    part = Part(f"part-{os.urandom(8).hex()}")
    with ExitStack() as stack:
        writers = [_Writer(stack, staging / f"{part.name}.{name}", name) for name in schema.TABLES]
        for source in sources:
            try:
                methods = decode(source.path, source.file, source.trace_id)
            except EtprofError as error:
                part.errors.append(str(error))
                continue
            part.traces += 1
            for decoded in methods:
                part.runs += len(decoded.tables["runs"]["run"])
                for writer in writers:
                    writer.add(decoded)
    return part


class _Writer:
    """Gathers the rows of many small traces into row groups of bounded size."""

    def __init__(self, stack: ExitStack, path: Path, table: str) -> None:
        self._table = table
        file = stack.enter_context(path.open("wb"))
        # Callbacks run last to first. A part must be on the disk before it is published.
        stack.callback(os.fsync, file.fileno())
        stack.callback(file.flush)
        versioned = schema.TABLES[table].with_metadata({"etprof_export": str(schema.VERSION)})
        self._writer = stack.enter_context(pq.ParquetWriter(file, versioned, compression="zstd"))
        stack.callback(self._flush)
        self._contexts: list[dict[str, Any]] = []
        self._columns: list[dict[str, Any]] = []
        self._lengths: list[int] = []
        self._rows = 0

    def add(self, decoded: Decoded) -> None:
        columns = decoded.tables[self._table]
        length = len(next(iter(columns.values())))
        for start in range(0, length, _ROWS_IN_MEMORY):
            stop = min(start + _ROWS_IN_MEMORY, length)
            self._contexts.append(decoded.context)
            self._columns.append({name: values[start:stop] for name, values in columns.items()})
            self._lengths.append(stop - start)
            self._rows += stop - start
            if self._rows >= _ROWS_IN_MEMORY:
                self._flush()

    def _flush(self) -> None:
        if not self._rows:
            return
        context = pa.Table.from_pylist(self._contexts, schema.CONTEXT)
        arrays = context.take(np.repeat(np.arange(len(self._lengths)), self._lengths)).columns
        for column in schema.OWN_COLUMNS[self._table]:
            pieces = [columns[column.name] for columns in self._columns]
            if column.type == pa.string():
                arrays.append(pa.array(np.concatenate(pieces, dtype=object), column.type))
            elif column.type == pa.bool_():
                arrays.append(pa.array(np.concatenate(pieces)))
            else:
                values = np.concatenate(pieces, dtype=np.int64)
                arrays.append(pa.array(values, column.type, mask=values == -1))
        self._writer.write_table(pa.Table.from_arrays(arrays, schema=schema.TABLES[self._table]))
        self._contexts, self._columns, self._lengths, self._rows = [], [], [], 0
