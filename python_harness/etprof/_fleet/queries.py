"""The SQL. DuckDB streams the events, so only the sums of each group come back."""

import glob
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from etprof._errors import EtprofError
from etprof._fleet import dataset

Record = dict[str, Any]


class Queries:
    """`keys` are names of columns, from GROUPINGS and our own: never a user's text."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, files: dict[str, list[Path]]) -> None:
        self._connection = connection
        self._files = {
            table: [glob.escape(str(path.resolve())) for path in paths]
            for table, paths in files.items()
        }

    def groups(self, keys: Sequence[str]) -> list[Record]:
        columns = ", ".join(keys)
        return self._fetch(
            f"""
            SELECT t.*, r.* EXCLUDE ({columns})
            FROM (
                SELECT {columns}, count(*) AS traces, sum(failed_runs) AS failed_runs,
                    sum(dropped_runs) AS dropped_runs,
                    min(sample_rate) AS min_sample_rate, max(sample_rate) AS max_sample_rate
                FROM {_scan("traces")} WHERE runs > 0 GROUP BY ALL
            ) t LEFT JOIN (
                SELECT {columns}, count(*) AS runs, max(duration_ns) AS max_ns,
                    quantile_cont(duration_ns, [0.5, 0.9, 0.99]) AS percentiles,
                    count(*) FILTER (level = 'operators') AS detailed_runs
                FROM {_scan("runs")} WHERE NOT failed GROUP BY ALL
            ) r ON {_same(keys, "t", "r")}
            ORDER BY {", ".join(f"t.{key}" for key in keys)}
            """,
            {table: self._files[table] for table in ("traces", "runs")},
        )

    def operators(self, keys: Sequence[str], groups: Sequence[Record]) -> list[Record]:
        """The self time of each operator in these groups; `place` indexes `groups`."""
        lists = {key: [group[key] for group in groups] for key in keys}
        chosen = ", ".join(f"unnest(${key}) AS {key}" for key in keys)
        return self._fetch(
            f"""
            SELECT place, instruction_id, kind, ordinal, min(name) AS name, sum(self_ns) AS self_ns
            FROM (
                SELECT {", ".join(keys)}, instruction_id, kind, ordinal, name,
                    sum(self_ns) AS self_ns
                FROM {_scan("events")} WHERE level = 'operators' AND NOT failed GROUP BY ALL
            ) e JOIN (SELECT {chosen}, unnest($place) AS place) g ON {_same(keys, "e", "g")}
            GROUP BY ALL ORDER BY ALL
            """,
            {**lists, "place": list(range(len(groups))), "events": self._files["events"]},
        )

    def _fetch(self, sql: str, parameters: Record) -> list[Record]:
        cursor = self._connection.execute(sql, parameters)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def _scan(table: str) -> str:
    return f"read_parquet(${table}, hive_partitioning = false)"


def _same(keys: Sequence[str], left: str, right: str) -> str:
    return " AND ".join(f"{left}.{key} IS NOT DISTINCT FROM {right}.{key}" for key in keys)


@contextmanager
def querying(folder: Path) -> Iterator[Queries]:
    files = dataset.files(folder)
    if not files["traces"]:
        raise EtprofError(f"{folder}: the export holds no traces. Add some with `etprof export`.")
    with tempfile.TemporaryDirectory(prefix="etprof-") as spill:
        settings: Record = {
            "temp_directory": spill,
            "autoinstall_known_extensions": False,
            "enable_external_file_cache": False,  # each file is read once
        }
        try:
            with duckdb.connect(config=settings) as connection:
                connection.execute("SET enable_progress_bar = false")
                yield Queries(connection, files)
        except duckdb.OutOfMemoryException:
            raise EtprofError(f"{folder}: out of memory. Group by fewer columns.") from None
        except duckdb.Error as error:
            raise dataset.damaged(folder, str(error).splitlines()[0][:300]) from None
