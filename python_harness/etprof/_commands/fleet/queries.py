"""The SQL. DuckDB streams the events, so only the sums of each group come back."""

import glob
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from etprof._base.errors import EtprofError
from etprof._commands.fleet import dataset, schema

Record = dict[str, Any]

#: The rows of `counts`, and what stands for them where a trace has none. Such a trace does not say
#: which of its methods lost runs: if several ran, the loss is `shared_drops` of each.
_TALLIES = """
    CREATE VIEW tallies AS
    WITH uncounted AS (SELECT * FROM traces WHERE counted IS NOT TRUE),
    losses AS (
        SELECT trace_id, sum(dropped_runs) AS lost, count(*) FILTER (runs > 0) AS methods
        FROM uncounted WHERE trace_id IN (SELECT trace_id FROM uncounted WHERE dropped_runs > 0)
        GROUP BY ALL
    )
    SELECT * FROM counts
    UNION ALL BY NAME
    SELECT * REPLACE (if(methods = 1, lost, 0) AS dropped_runs),
        if(methods > 1, lost, 0) AS shared_drops, failed_runs AS all_failed_runs
    FROM uncounted LEFT JOIN losses USING (trace_id) WHERE runs > 0
    UNION ALL BY NAME
    SELECT * EXCLUDE (runs, failed_runs, dropped_runs) FROM traces
    WHERE counted AND uncounted_runs > 0
"""

#: Runs of a trace with no counts are all its runs, unless a threshold chose them.
_STANDS_FOR_ALL = "counted IS NOT TRUE AND slower_than_ns = 0 AND NOT failed"

#: A run is a far outlier beyond this. One such run would outweigh dozens in a mean.
_FENCE = "greatest(1.5 * median(duration_ns), median(duration_ns) + 6 * mad(duration_ns))"


class Queries:
    """`keys` are names of columns, from GROUPINGS and our own: never a user's text."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, keys: Sequence[str]) -> None:
        self._connection = connection
        self._keys = keys
        self._columns = ", ".join(keys)
        #: What runs must share for their operators to be set against each other.
        self._fine_keys = list(dict.fromkeys([*keys, "tag", "shapes"]))

    def groups(self) -> list[Record]:
        columns = self._columns
        others = {
            "r": f"""
                SELECT {columns}, count(*) AS runs, max(duration_ns) AS max_ns,
                    quantile_cont(duration_ns, [0.5, 0.9, 0.99]) AS percentiles,
                    count(*) FILTER (level = 'operators') AS detailed_runs,
                    count(*) FILTER (counted IS NOT TRUE AND slower_than_ns > 0) AS chosen_runs
                FROM runs WHERE NOT failed GROUP BY ALL
            """,
            "h": f"""
                SELECT {columns}, list(ns ORDER BY ns) AS bucket_ns,
                    list(runs ORDER BY ns) AS bucket_runs
                FROM (
                    SELECT {columns}, ns, sum(runs) AS runs FROM (
                        SELECT {columns}, unnest(bucket_ns) AS ns, unnest(bucket_runs) AS runs
                        FROM counts
                        UNION ALL
                        SELECT {columns}, round(duration_ns, 3 - length(duration_ns::text)::int), 1
                        FROM runs WHERE {_STANDS_FOR_ALL}
                    ) GROUP BY ALL
                ) GROUP BY ALL
            """,
            "g": f"""
                SELECT {columns}, {{
                    count: count(*) FILTER (NOT failed),
                    failed: count(*) FILTER (failed),
                    prompt_tokens: median(prompt_tokens) FILTER (NOT failed),
                    generated_tokens: median(generated_tokens) FILTER (NOT failed),
                    ttft_ns: median(ttft_ns) FILTER (NOT failed),
                    ttft_p90_ns: quantile_cont(ttft_ns, 0.9) FILTER (NOT failed),
                    prefill_tokens_per_s: median(prefill_tokens_per_s) FILTER (NOT failed),
                    decode_tokens_per_s: median(decode_tokens_per_s) FILTER (NOT failed)
                }} AS generations
                FROM generations GROUP BY ALL
            """,
        }
        sums = ("failed_runs", "all_failed_runs", "dropped_runs", "shared_drops", "uncounted_runs")
        return self._fetch(
            f"""
            SELECT t.*, {", ".join(f"{name}.* EXCLUDE ({columns})" for name in others)}
            FROM (
                SELECT {columns}, count(DISTINCT hash(trace_id)) AS traces,
                    {", ".join(f"coalesce(sum({name}), 0) AS {name}" for name in sums)},
                    sum(least(runs - failed_runs + dropped_runs::hugeint, all_runs))
                        FILTER (counted) AS recorded_runs, max(all_max_ns) AS all_max_ns,
                    min(sample_rate) AS min_sample_rate, max(sample_rate) AS max_sample_rate
                FROM (FROM tallies UNION ALL BY NAME FROM generations) GROUP BY ALL
            ) t
            {" ".join(self._left_join(name, sql) for name, sql in others.items())}
            ORDER BY {", ".join(f"t.{key}" for key in self._keys)}
            """
        )

    def inputs(self, groups: Sequence[Record]) -> list[Record]:
        """The runs of these groups by tag and shapes. `place` indexes `groups`."""
        fields = [schema.SHARED.field(key) for key in self._keys]
        shown = pa.Table.from_pylist(list(groups), pa.schema(fields))
        self._connection.register("shown", shown.append_column("place", [range(len(groups))]))
        chosen = f"JOIN shown s ON {_same(self._keys, 'x', 's')}"
        self._connection.execute(
            f"""
            CREATE TEMP VIEW placed AS
            SELECT place, x.tag, x.shapes, trace_id, run, duration_ns
            FROM runs x {chosen} WHERE level = 'operators' AND NOT failed;
            CREATE TEMP TABLE fences AS
            SELECT place, tag, shapes, count(*) AS detailed_runs, {_FENCE} AS fence
            FROM placed GROUP BY ALL;
            CREATE TEMP TABLE outliers AS
            SELECT p.* FROM placed p JOIN fences f ON {_same_inputs("p", "f")}
            WHERE duration_ns > fence
            """
        )
        return self._fetch(
            f"""
            SELECT t.*, coalesce(detailed_runs, 0) AS detailed_runs,
                coalesce(detailed_runs, 0) - coalesce(outliers, 0) AS usual_runs
            FROM (
                SELECT place, x.tag, x.shapes,
                    sum(coalesce(all_runs, runs - failed_runs)) AS all_runs,
                    sum(CASE WHEN counted THEN all_runs - (runs - failed_runs) - dropped_runs
                        WHEN x.slower_than_ns > 0 THEN runs - failed_runs ELSE 0 END) AS hidden_runs
                FROM tallies x {chosen} WHERE runs IS NOT NULL GROUP BY ALL
            ) t
            LEFT JOIN fences f ON {_same_inputs("t", "f")}
            LEFT JOIN (SELECT place, tag, shapes, count(*) AS outliers FROM outliers GROUP BY ALL) o
                ON {_same_inputs("t", "o")}
            ORDER BY ALL
            """
        )

    def operators(self, inputs: Sequence[Record]) -> list[Record]:
        """The self time of each operator. `inputs` are from `inputs()`, each given a `slot`."""
        types = {"place": pa.int64(), "slot": pa.int64(), "tag": "string", "shapes": "string"}
        self._connection.register("slots", pa.Table.from_pylist(list(inputs), pa.schema(types)))
        return self._fetch(
            f"""
            SELECT s.place, slot, instruction_id, kind, ordinal, min(role) AS role,
                min(name) AS name, sum(self_ns) AS self_ns, sum(usual_ns) AS usual_ns
            FROM (
                SELECT {", ".join(f"e.{key}" for key in self._fine_keys)},
                    instruction_id, kind, ordinal, role, name, sum(self_ns) AS self_ns,
                    sum(if(o.run IS NULL, self_ns, 0)) AS usual_ns
                FROM events e LEFT JOIN outliers o USING (trace_id, run)
                WHERE level = 'operators' AND NOT failed GROUP BY ALL
            ) e
            JOIN shown s ON {_same(self._keys, "e", "s")}
            JOIN slots i ON i.place = s.place AND {_same(("tag", "shapes"), "e", "i")}
            GROUP BY ALL ORDER BY ALL
            """
        )

    def _left_join(self, name: str, sql: str) -> str:
        return f"LEFT JOIN ({sql}) {name} ON {_same(self._keys, 't', name)}"

    def _fetch(self, sql: str) -> list[Record]:
        cursor = self._connection.execute(sql)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def _same(keys: Sequence[str], left: str, right: str) -> str:
    return " AND ".join(f"{left}.{key} IS NOT DISTINCT FROM {right}.{key}" for key in keys)


def _same_inputs(left: str, right: str) -> str:
    return _same(("place", "tag", "shapes"), left, right)


def _create_view(connection: duckdb.DuckDBPyConnection, table: str, paths: list[Path]) -> None:
    """With every column of today, null where an earlier release's part lacks it."""
    connection.register(f"no_{table}", schema.TABLES[table].empty_table())
    sources = [f"FROM no_{table}"]
    if paths:
        files = [glob.escape(str(path.resolve())) for path in paths]
        stored = connection.read_parquet(files, hive_partitioning=False, union_by_name=True)
        stored.create_view(f"stored_{table}")
        sources.append(f"FROM stored_{table}")
    connection.execute(f"CREATE VIEW {table} AS {' UNION ALL BY NAME '.join(sources)}")


@contextmanager
def querying(folder: Path, keys: Sequence[str]) -> Iterator[Queries]:
    files = dataset.files(folder)
    if not files["traces"]:
        raise EtprofError(f"{folder}: the export holds no traces. Add some with `etprof export`.")
    with tempfile.TemporaryDirectory(prefix="etprof-") as spill:
        settings: Record = {
            "temp_directory": spill,
            "autoinstall_known_extensions": False,
            "enable_external_file_cache": False,  # it would hold the files in memory
        }
        try:
            with duckdb.connect(config=settings) as connection:
                connection.execute("SET enable_progress_bar = false")
                for table, paths in files.items():
                    _create_view(connection, table, paths)
                connection.execute(_TALLIES)
                yield Queries(connection, keys)
        except duckdb.OutOfMemoryException:
            raise EtprofError(f"{folder}: out of memory. Group by fewer columns.") from None
        except duckdb.Error as error:
            raise dataset.damaged(folder, str(error).splitlines()[0][:300]) from None
