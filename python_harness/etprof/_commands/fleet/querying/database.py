"""An export in DuckDB, which streams the tables so that only sums come back.

The views `selected_TABLE` hold the rows that the user chose, each with a number for its `trace`
and its `process`. `selected_uploads` is `selected_traces` without the filters on what only a run
has, such as its tag. `sizes.add_size_ranges` builds the views that the analyses read from them.
"""

import glob
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, TypeVar

import duckdb
import pyarrow as pa

from etprof._base.errors import EtprofError
from etprof._commands.fleet import dataset, schema
from etprof._commands.fleet.selection import Condition, Selection
from etprof._commands.fleet.snapshots import earlier_snapshots, stored_traces
from etprof._commands.fleet.sources import LocalExport

T = TypeVar("T")

#: Past this, DuckDB works from temporary files. Not all its work can, so a huge export gets more.
_LEAST_MB, _MB_PER_PART = 500, 1
_BATCH_ROWS = 1 << 16

_UPLOADS = """
    CREATE TEMP TABLE uploads AS
    SELECT hash(trace_id) AS trace,
        any_value(hash(coalesce(process_id, capture_id, trace_id))) AS process,
        any_value(hash(coalesce(capture_id, trace_id), device)) AS capture,
        max(epoch_us(recorded)) AS recorded_us
    FROM stored_traces GROUP BY ALL
"""

#: An earlier release's export has times only for kept runs and replies.
_DATE_OLD_UPLOADS = """
    UPDATE uploads SET recorded_us = latest FROM (
        SELECT hash(trace_id) AS dated, max(epoch_us(started)) AS latest FROM (
            SELECT trace_id, started FROM stored_runs
            UNION ALL SELECT trace_id, started FROM stored_generations
        ) GROUP BY ALL
    ) WHERE trace = dated AND recorded_us IS NULL
"""


class Database:
    def __init__(self, connection: duckdb.DuckDBPyConnection, export: LocalExport) -> None:
        self._connection = connection
        self.export = export
        #: SQL that every selected upload satisfies, and SQL that its selected runs do too.
        self._of_uploads, self._of_runs = ["true"], ["true"]
        #: What a reader must know about the uploads that were read.
        self.notes: list[str] = []

    def execute(self, sql: str) -> None:
        self._connection.execute(sql)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql).fetchall()

    def records(self, kind: Callable[..., T], sql: str) -> list[T]:
        """The query's columns are named as the fields of `kind` are."""
        cursor = self._connection.execute(sql)
        names = [column[0] for column in cursor.description]
        return [kind(**dict(zip(names, row, strict=True))) for row in cursor.fetchall()]

    def table(self, sql: str) -> pa.Table:
        return self._connection.sql(sql).to_arrow_table()

    def batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        yield from self._connection.sql(sql).to_arrow_reader(_BATCH_ROWS)

    def create_table(
        self, name: str, types: dict[str, str], rows: Iterable[Sequence[object]]
    ) -> None:
        """`types` gives each column's name and Arrow type."""
        values = list(zip(*rows, strict=True)) or [()] * len(types)
        self._connection.register(name, pa.table(values, schema=pa.schema(types)))

    def keep_only(self, of_uploads: Iterable[str], of_runs: Iterable[str] = ()) -> None:
        """Narrow the selected rows by conditions in SQL, on the columns that all tables share."""
        self._of_uploads += of_uploads
        self._of_runs += of_runs
        for view, table in {**{name: name for name in schema.TABLES}, "uploads": "traces"}.items():
            filters = self._of_uploads + ([] if view in ("uploads", "losses") else self._of_runs)
            self.execute(
                f"""
                CREATE OR REPLACE VIEW selected_{view} AS
                SELECT x.*, coalesce(model, model_id) AS model_name, trace, process
                FROM stored_{table} x JOIN uploads ON trace = hash(trace_id)
                WHERE {" AND ".join(filters)}
                """
            )


@contextmanager
def open_database(export: LocalExport, selection: Selection) -> Iterator[Database]:
    parts = dataset.parts(export.folder)
    if not parts:
        raise EtprofError(
            f"{export.given}: the export holds no traces. Add some with `etprof export`."
        )
    with tempfile.TemporaryDirectory(prefix="etprof-") as spill:
        settings: dict[str, Any] = {
            "temp_directory": spill,
            "memory_limit": f"{max(_LEAST_MB, _MB_PER_PART * len(parts))}MB",
            "threads": min(4, os.cpu_count() or 1),  # Each needs its share of that memory.
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
            "enable_external_file_cache": False,  # It would hold the files in memory.
        }
        try:
            with duckdb.connect(config=settings) as connection:
                connection.execute("SET enable_progress_bar = false")
                for table in schema.TABLES:
                    _create_view(connection, export, table, parts)
                database = Database(connection, export)
                database.execute(_UPLOADS)
                _leave_out_earlier_snapshots(database, parts)
                _select(database, selection)
                yield database
        except duckdb.OutOfMemoryException:
            raise EtprofError(
                f"{export.given}: out of memory or temporary space. Group by fewer columns, or "
                "narrow the uploads with --since or --where."
            ) from None
        except duckdb.Error as error:
            raise dataset.damaged(export.given, str(error).splitlines()[0][:300]) from None


def literal(text: str) -> str:
    """A user's text as SQL. It is in hexadecimal, so nothing in it can be taken for code."""
    return f"decode(unhex('{text.encode(errors='replace').hex()}'))"


def _create_view(
    connection: duckdb.DuckDBPyConnection, export: LocalExport, table: str, parts: list[str]
) -> None:
    """With every column of today, null where an earlier release's part lacks it."""
    columns = schema.TABLES[table]
    missing = (field for field in schema.SHARED if field.name not in columns.names)
    connection.register(f"no_{table}", pa.schema([*columns, *missing]).empty_table())
    sources = [f"FROM no_{table}"]
    home = export.folder.path.resolve() / table
    by_release: dict[int, list[str]] = {}
    for part in (part for part in parts if table in schema.tables_of(part)):
        by_release.setdefault(len(schema.tables_of(part)), []).append(glob.escape(str(home / part)))
    # The parts of one release have the same columns, so their footers need not all be held.
    for release, files in by_release.items():
        connection.read_parquet(files, hive_partitioning=False).create_view(f"{table}_{release}")
        sources.append(f"FROM {table}_{release}")
    connection.execute(f"CREATE VIEW stored_{table} AS {' UNION ALL BY NAME '.join(sources)}")


def _leave_out_earlier_snapshots(database: Database, parts: list[str]) -> None:
    """`export` removes them, but an earlier release's or an interrupted one did not."""
    repeated = "SELECT capture FROM uploads GROUP BY ALL HAVING count(*) > 1"
    if not database.rows(f"{repeated} LIMIT 1"):
        return
    query = f"SELECT trace_id FROM stored_traces WHERE hash(capture_id, device) IN ({repeated})"
    sharing = {trace_id for (trace_id,) in database.rows(query)}
    folder = database.export.folder
    traces = (t for part in parts for t in stored_traces(folder, part) if t.trace_id in sharing)
    earlier = [[trace.trace_id] for trace in earlier_snapshots(folder, traces)]
    database.create_table("earlier", {"trace_id": "string"}, earlier)
    database.execute("DELETE FROM uploads WHERE trace IN (SELECT hash(trace_id) FROM earlier)")


def _select(database: Database, selection: Selection) -> None:
    if skipped := database.export.skipped_files:
        database.notes.append(f"Files that could not be read, and are left out: {skipped:,}.")
    if selection.since or selection.until:
        _keep_window(database, selection.since, selection.until)
    of_runs = [each for each in selection.conditions if each.column in schema.CIRCUMSTANCES]
    of_uploads = [each for each in selection.conditions if each not in of_runs]
    database.keep_only(map(_matches, of_uploads), map(_matches, of_runs))
    if not str(selection):
        return
    database.notes.append(f"Only these uploads were read: {selection}.")
    tables = ("traces", "counts", "generations", "deaths")
    if not any(database.rows(f"SELECT 1 FROM selected_{table} LIMIT 1") for table in tables):
        raise EtprofError(
            f"{database.export.given}: no upload matches: {selection}. Widen the filters. "
            "`--by COLUMN` without them shows a column's values."
        )


def _keep_window(database: Database, since: datetime | None, until: datetime | None) -> None:
    undated = "SELECT count(*) FROM uploads WHERE recorded_us IS NULL"
    if database.rows(undated)[0][0]:
        database.execute(_DATE_OLD_UPLOADS)
    if count := database.rows(undated)[0][0]:
        # Those are the traces without a slow run, so leaving them out would skew the rest.
        raise EtprofError(
            f"{database.export.given}: an earlier etprof exported traces that hold no time "
            f"({count:,}), so --since and --until cannot place them. Export into a new folder."
        )
    for is_outside, moment in ("<", since), (">", until):
        if moment:
            limit = round(moment.timestamp() * 1e6)
            database.execute(f"DELETE FROM uploads WHERE recorded_us {is_outside} {limit}")


def _matches(condition: Condition) -> str:
    """Case is ignored, `*` stands for any text, and an empty value for an unknown one."""
    escapes = str.maketrans({"^": "^^", "%": "^%", "_": "^_", "*": "%"})
    patterns = (literal(value.translate(escapes)) for value in condition.values)
    text = f"coalesce({condition.column}::text, '')"
    alternatives = " OR ".join(f"{text} ILIKE {pattern} ESCAPE '^'" for pattern in patterns)
    return f"{'NOT ' * condition.negated}({alternatives})"
