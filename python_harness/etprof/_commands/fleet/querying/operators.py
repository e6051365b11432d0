"""The mean time of each operator, in any mixture of strata."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from etprof._commands.fleet.querying.database import Database
from etprof._commands.fleet.querying.strata import key_sql

#: A run beyond this is a far outlier. One such run would outweigh dozens in a mean.
_OUTLIER_LIMIT = "greatest(1.5 * median(duration_ns), median(duration_ns) + 6 * mad(duration_ns))"


@dataclass(frozen=True)
class KeptRuns:
    """How well a stratum's kept runs stand for all its runs that succeeded."""

    key: int
    all_runs: int
    hidden_runs: int  #: too fast for the capture's threshold
    detailed_runs: int  #: kept with their operators
    usual_runs: int  #: those of them that are no far outliers


@dataclass(frozen=True)
class OperatorTime:
    instruction_id: int | None
    kind: str
    ordinal: int
    name: str
    mean_ns: float


class Operators:
    """Reads the events of the strata with these keys, once."""

    def __init__(self, database: Database, grouping: Sequence[str], keys: Collection[int]) -> None:
        self._database = database
        key = key_sql(grouping)
        database.create_table("wanted", {"key": "uint64"}, zip(keys))
        database.execute(
            f"""
            CREATE TEMP TABLE detailed AS
            SELECT {key} AS key, hash(trace_id, run) AS run, duration_ns FROM runs
            WHERE level = 'operators' AND NOT failed AND {key} IN (FROM wanted);
            CREATE TEMP TABLE limits AS
            SELECT key, {_OUTLIER_LIMIT} AS limit_ns FROM detailed GROUP BY ALL;
            CREATE TEMP TABLE chosen AS
            SELECT key, run, duration_ns <= limit_ns AS is_usual
            FROM detailed JOIN limits USING (key);
            DROP TABLE detailed
            """
        )
        counts = database.records(
            KeptRuns,
            f"""
            SELECT key, coalesce(all_runs, 0) AS all_runs, coalesce(hidden_runs, 0) AS hidden_runs,
                coalesce(detailed_runs, 0) AS detailed_runs, coalesce(usual_runs, 0) AS usual_runs
            FROM wanted LEFT JOIN (
                SELECT {key} AS key, sum(coalesce(all_runs, runs - failed_runs)) AS all_runs,
                    sum(all_runs - (runs - failed_runs) - dropped_runs) AS hidden_runs
                FROM kept GROUP BY ALL
            ) USING (key) LEFT JOIN (
                SELECT key, count(*) AS detailed_runs, count(*) FILTER (is_usual) AS usual_runs
                FROM chosen GROUP BY ALL
            ) USING (key)
            """,
        )
        self.kept = {each.key: each for each in counts}
        self._has_events = any(each.detailed_runs for each in counts)
        if self._has_events:
            database.execute(
                """
                CREATE TEMP TABLE operators AS
                SELECT key, instruction_id, kind, ordinal, name, sum(self_ns) AS all_ns,
                    sum(if(is_usual, self_ns, 0)) AS usual_ns
                FROM stored_events e JOIN chosen ON chosen.run = hash(trace_id, e.run)
                GROUP BY ALL ORDER BY key
                """
            )

    def means(self, weights: Mapping[int, float], usual_only: bool) -> list[OperatorTime]:
        """`weights` gives the weight of one run of each stratum."""
        if not (self._has_events and weights):
            return []
        types = {"key": "uint64", "weight": "double"}
        self._database.create_table("weights", types, weights.items())
        return self._database.records(
            OperatorTime,
            f"""
            SELECT instruction_id, kind, ordinal, min(name) AS name,
                round(sum(weight * {"usual_ns" if usual_only else "all_ns"}), 4) AS mean_ns
            FROM operators JOIN weights USING (key) GROUP BY ALL ORDER BY ALL
            """,
        )
