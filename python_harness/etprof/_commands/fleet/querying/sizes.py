"""The views that the analyses read. In them, input shapes are gathered into ranges of sizes.

| View | A row for each |
|---|---|
| `timed` | Histogram of timed runs. A trace without counts has one for each run |
| `kept` | Count of kept, dropped and uncounted runs |
| `runs`, `generations`, `deaths` | Row of that table. Harmless deaths are left out |

Each has `shapes` and `sizes` (the range), `exact_shapes` and `size` (of the largest input). For a
reply, `sizes` and `size` are those of its prompt.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator

from etprof._analysis.times.contexts import parse_shapes
from etprof._analysis.verdicts.slices import prompt_range, size_ranges
from etprof._commands.fleet import schema
from etprof._commands.fleet.querying.database import Database
from etprof._trace import Shapes

#: Given a model's and a method's names, gives a key that the methods which are compared share.
Family = Callable[[str | None, str | None], Hashable]

_SHARED = ", ".join([*schema.SHARED.names, "model_name", "trace", "process"])

#: The runs of a trace with no counts are all its runs, unless a threshold chose them.
_IS_WHOLE = "counted IS NOT TRUE AND slower_than_ns = 0"

_TIMED = f"""
    SELECT {_SHARED}, all_runs, all_failed_runs, bucket_ns, bucket_runs, first_bucket_runs
    FROM selected_counts WHERE all_runs + all_failed_runs > 0
    UNION ALL
    SELECT {_SHARED}, 1, 0, [round(duration_ns, 3 - length(duration_ns::text)::int)], [1],
        [first::int]
    FROM selected_runs WHERE {_IS_WHOLE} AND NOT failed
    UNION ALL
    SELECT {_SHARED}, 0, failed_runs, [], [], []
    FROM selected_traces WHERE {_IS_WHOLE} AND failed_runs > 0
"""

#: A trace without counts does not say which of its methods lost runs. If several ran, the loss is
#: `shared_drops` of each.
_KEPT = """
    WITH uncounted AS (FROM selected_traces WHERE counted IS NOT TRUE),
    drops AS (
        SELECT trace, sum(dropped_runs) AS dropped, count(*) FILTER (runs > 0) AS methods
        FROM uncounted WHERE trace IN (SELECT trace FROM uncounted WHERE dropped_runs > 0)
        GROUP BY ALL
    )
    FROM selected_counts
    UNION ALL BY NAME
    SELECT * REPLACE (if(methods = 1, dropped, 0) AS dropped_runs),
        if(methods > 1, dropped, 0) AS shared_drops, failed_runs AS all_failed_runs
    FROM uncounted LEFT JOIN drops USING (trace) WHERE runs > 0
    UNION ALL BY NAME
    SELECT * EXCLUDE (runs, failed_runs, dropped_runs) FROM selected_traces
    WHERE counted AND uncounted_runs > 0
"""

#: A death is reported by a later launch, in a trace that does not give the capture's threshold.
_DEATHS = """
    SELECT d.* REPLACE (coalesce(threshold, 0) AS slower_than_ns)
    FROM selected_deaths d LEFT JOIN (
        SELECT model_id, method, mode(slower_than_ns) AS threshold
        FROM selected_uploads WHERE counted GROUP BY ALL
    ) USING (model_id, method)
    WHERE NOT harmless
"""

#: A reply that failed may not know its prompt's length. In a slice of their own, such replies
#: would fail at the same rate on both sides, so they are taken to have had the usual prompt.
_GENERATIONS = """
    CREATE VIEW generations AS
    SELECT * EXCLUDE (tokens), NULL::text AS exact_shapes FROM (
        SELECT g.*, if(failed, coalesce(prompt_tokens, usual), prompt_tokens) AS size
        FROM selected_generations g LEFT JOIN (
            SELECT model_name, method, tag, quantile_disc(prompt_tokens, 0.5) AS usual
            FROM selected_generations GROUP BY ALL
        ) u ON g.model_name IS NOT DISTINCT FROM u.model_name
            AND g.method IS NOT DISTINCT FROM u.method AND g.tag IS NOT DISTINCT FROM u.tag
    ) LEFT JOIN prompt_ranges ON size = tokens
"""


def add_size_ranges(database: Database, family: Family) -> None:
    text = dict.fromkeys(("model_name", "method", "shapes", "sizes"), "string")
    database.create_table("size_ranges", {**text, "size": "double"}, _ranges(database, family))
    for view, rows in {
        "timed": _TIMED,
        "kept": _KEPT,
        "runs": "FROM selected_runs",
        "deaths": _DEATHS,
    }.items():
        database.execute(
            f"""
            CREATE VIEW {view} AS
            SELECT x.* REPLACE (coalesce(r.sizes, x.shapes) AS shapes),
                coalesce(r.sizes, x.shapes) AS sizes, x.shapes AS exact_shapes, r.size
            FROM ({rows}) x LEFT JOIN size_ranges r ON x.shapes = r.shapes
                AND x.model_name IS NOT DISTINCT FROM r.model_name
                AND x.method IS NOT DISTINCT FROM r.method
            """
        )
    lengths = database.rows("SELECT DISTINCT prompt_tokens FROM selected_generations")
    prompts = [(tokens, prompt_range(tokens)) for (tokens,) in lengths if tokens and tokens > 0]
    database.create_table("prompt_ranges", {"tokens": "int64", "sizes": "string"}, prompts)
    database.execute(_GENERATIONS)


def _ranges(database: Database, family: Family) -> Iterator[tuple[str, str, str, str, float]]:
    columns = "model_name, method, shapes"
    found = database.rows(
        f"SELECT {columns} FROM selected_counts WHERE shapes IS NOT NULL "
        f"UNION SELECT {columns} FROM selected_deaths WHERE shapes IS NOT NULL"
    )
    families: dict[Hashable, list[tuple[str, str, str, Shapes]]] = defaultdict(list)
    for model, method, text in found:
        if (shapes := parse_shapes(text)) is not None:
            families[family(model, method)].append((model, method, text, shapes))
    for members in families.values():
        ranges = size_ranges(shapes for *_, shapes in members)
        for model, method, text, shapes in members:
            yield (
                model,
                method,
                text,
                ranges[shapes].name,
                float(min(ranges[shapes].size, 1 << 100)),
            )
