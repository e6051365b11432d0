"""Rows to Parquet."""

import os
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from etprof._commands.fleet import schema
from etprof._commands.fleet.rows import Rows

_ROWS_IN_MEMORY = 1 << 16


class PartWriter:
    """Gathers the rows of many small traces into row groups of bounded size, in a file a table."""

    def __init__(self, stack: ExitStack, staging: Path, part: str) -> None:
        self._writers = {}
        for table, columns in schema.TABLES.items():
            file = stack.enter_context((staging / f"{part}.{table}").open("wb"))
            # Callbacks run last to first. A part must be on the disk before it is published.
            stack.callback(os.fsync, file.fileno())
            stack.callback(file.flush)
            # Without Arrow's own schema in the file, coded text is read as plain text.
            writer = pq.ParquetWriter(file, _coded(columns), compression="zstd", store_schema=False)
            writer.add_key_value_metadata({"etprof_export": str(schema.VERSION)})
            self._writers[table] = stack.enter_context(writer)
        stack.callback(self._flush)
        self._held: list[Rows] = []
        self._count = 0

    def add(self, rows: Rows) -> None:
        self._held.append(rows)
        self._count += sum(len(columns["head"]) for columns in rows.tables.values())
        if self._count >= _ROWS_IN_MEMORY:
            self._flush()

    def _flush(self) -> None:
        held, self._held, self._count = self._held, [], 0
        heads = [head for rows in held for head in rows.heads]
        shared = pa.Table.from_pylist(heads, _coded(schema.SHARED))
        firsts = np.cumsum([0, *(len(rows.heads) for rows in held)])
        for table, writer in self._writers.items():
            pieces = [
                (rows.tables[table], first)
                for rows, first in zip(held, firsts, strict=False)
                if table in rows.tables and len(rows.tables[table]["head"])
            ]
            if not pieces:
                continue
            head = np.concatenate([columns["head"] + first for columns, first in pieces])
            own = {
                field.name: _join([columns[field.name] for columns, _ in pieces], field.type)
                for field in schema.OWN_COLUMNS[table]
            }
            for start in range(0, len(head), 2 * _ROWS_IN_MEMORY):
                part = slice(start, start + 2 * _ROWS_IN_MEMORY)
                arrays = [
                    _array(own[field.name][part], field.type)
                    if field.name in own
                    else shared[field.name].take(head[part])
                    for field in writer.schema
                ]
                writer.write_table(pa.Table.from_arrays(arrays, schema=writer.schema))


def _coded(columns: pa.Schema) -> pa.Schema:
    """Shared text as indexes into its few values, so that it is not copied for each row."""
    coded = pa.dictionary(pa.int32(), pa.string())
    return pa.schema(
        field.with_type(coded)
        if field.name in schema.SHARED.names and field.type == "string"
        else field
        for field in columns
    )


def _join(pieces: list[Any], kind: pa.DataType) -> Any:
    if pa.types.is_list(kind):
        return list(chain.from_iterable(pieces))
    dtype = np.int64 if pa.types.is_timestamp(kind) else kind.to_pandas_dtype()
    return np.concatenate(pieces, dtype=dtype)


def _array(values: Any, kind: pa.DataType) -> pa.Array:
    is_number = isinstance(values, np.ndarray) and values.dtype.kind in "if"
    return pa.array(values, kind, mask=values == -1 if is_number else None)
