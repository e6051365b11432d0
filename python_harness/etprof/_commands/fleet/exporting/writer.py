"""Rows to Parquet."""

from contextlib import ExitStack

import numpy as np
import pyarrow as pa

from etprof._commands.fleet import dataset, schema
from etprof._commands.fleet.exporting.columns import CODED_TEXT, Coded, joined_array
from etprof._commands.fleet.exporting.rows import Rows
from etprof._commands.fleet.storage import Location

_ROWS_IN_MEMORY = 1 << 16


class PartWriter:
    """Gathers the rows of many small traces into row groups of bounded size, in a file a table."""

    def __init__(self, stack: ExitStack, staging: Location, part: str) -> None:
        self._writers = {}
        for table, columns in schema.TABLES.items():
            file = stack.enter_context(dataset.staged(staging, table, part).create())
            coded = pa.schema(
                field.with_type(CODED_TEXT) if field.type == pa.string() else field
                for field in columns
            )
            self._writers[table] = stack.enter_context(schema.parquet_writer(file, coded))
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
        shared = {name: [head.get(name) for head in heads] for name in schema.SHARED.names}
        firsts = np.cumsum([0, *(len(rows.heads) for rows in held)])
        for table, writer in self._writers.items():
            pieces = [
                (rows.tables[table], first)
                for rows, first in zip(held, firsts, strict=False)
                if table in rows.tables and len(rows.tables[table]["head"])
            ]
            if not pieces:
                continue
            head = np.concatenate(
                [np.asarray(columns["head"]) + first for columns, first in pieces]
            )
            arrays = [
                joined_array(
                    [Coded(shared[field.name], head)]
                    if field.name in shared
                    else [columns[field.name] for columns, _ in pieces],
                    field.type,
                )
                for field in writer.schema
            ]
            rows = pa.Table.from_arrays(arrays, schema=writer.schema)
            writer.write_table(rows, 2 * _ROWS_IN_MEMORY)
