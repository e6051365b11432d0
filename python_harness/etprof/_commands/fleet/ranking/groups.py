"""The counts and percentiles of each group."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from etprof._analysis.stats import percentile
from etprof._commands.fleet.querying.database import Database
from etprof._commands.fleet.querying.strata import GroupKey
from etprof._commands.fleet.ranking.results import Generations

Percentiles = tuple[float, float, float]  #: the 50th, the 90th and the 99th

_SUMS = (
    "failed_runs",
    "all_failed_runs",
    "dropped_runs",
    "shared_drops",
    "uncounted_runs",
    "died_runs",
)


@dataclass(frozen=True, eq=False)
class Totals:
    """One group. The fields that `results.Group` shares with it are described there."""

    key: GroupKey
    traces: int
    processes: int
    runs: int
    detailed_runs: int  #: kept with their operators
    #: Kept by a threshold in a trace that does not count the faster runs.
    filtered_runs: int
    #: Over the threshold, whether they were then kept or dropped.
    slow_runs: int
    failed_runs: int
    all_failed_runs: int
    died_runs: int
    dropped_runs: int
    shared_drops: int  #: dropped from traces that do not say which of their methods lost them
    uncounted_runs: int
    min_sample_rate: float
    max_sample_rate: float
    kept_percentiles: Percentiles | None
    max_ns: int | None
    all_max_ns: int | None
    #: A histogram of all timed runs, and its counts if every process had as many runs.
    bucket_ns: Sequence[float]
    bucket_runs: Sequence[int]
    bucket_votes: Sequence[float]
    generations: Generations | None

    @property
    def all_runs(self) -> int:
        return sum(self.bucket_runs)

    @property
    def is_exact(self) -> bool:
        """Every timed run was kept, so the histogram is not needed."""
        return self.all_runs == self.runs and not self.filtered_runs

    @cached_property
    def all_percentiles(self) -> Percentiles | None:
        return self.kept_percentiles if self.is_exact else self._percentiles(self.bucket_runs)

    @cached_property
    def usual_percentiles(self) -> Percentiles | None:
        """With the same weight for every process, so that a busy one cannot outvote the rest."""
        votes = np.array(self.bucket_votes) * self.all_runs / max(sum(self.bucket_votes), 1)
        if np.allclose(votes, self.bucket_runs):
            return self.all_percentiles
        return self._percentiles((100 * votes).round().tolist())

    def _percentiles(self, counts: Sequence[float]) -> Percentiles | None:
        if not self.all_runs:
            return None
        times, weights = np.minimum(self.bucket_ns, self.all_max_ns or 0), np.array(counts, float)
        p50, p90, p99 = (percentile(times, share, weights) for share in (50, 90, 99))
        return p50, p90, p99


def read_totals(database: Database, grouping: Sequence[str]) -> list[Totals]:
    columns = ", ".join(grouping)
    group = f"hash({columns}) AS group_id"
    query = f"""
        SELECT t.* EXCLUDE (group_id, counted_max_ns), kept_percentiles, max_ns, generations,
            greatest(counted_max_ns, max_ns) AS all_max_ns,
            coalesce(COLUMNS(['runs', 'detailed_runs', 'filtered_runs']), 0),
            coalesce(COLUMNS(['bucket_ns', 'bucket_runs', 'bucket_votes']), [])
        FROM (
            SELECT {group}, row({columns}) AS key, count(DISTINCT trace) AS traces,
                count(DISTINCT process) AS processes,
                {", ".join(f"coalesce(sum({name}), 0) AS {name}" for name in _SUMS)},
                coalesce(sum(least(runs - failed_runs + dropped_runs::hugeint, all_runs))
                    FILTER (all_runs IS NOT NULL), 0) AS slow_runs,
                max(all_max_ns) AS counted_max_ns,
                min(sample_rate) AS min_sample_rate, max(sample_rate) AS max_sample_rate
            FROM (
                FROM kept UNION ALL BY NAME FROM generations
                UNION ALL BY NAME SELECT *, 1 AS died_runs FROM deaths
            ) GROUP BY {columns}
        ) t LEFT JOIN (
            SELECT {group}, count(*) AS runs, max(duration_ns) AS max_ns,
                quantile_cont(duration_ns, [0.5, 0.9, 0.99]) AS kept_percentiles,
                count(*) FILTER (level = 'operators') AS detailed_runs,
                count(*) FILTER (counted IS NOT TRUE AND slower_than_ns > 0) AS filtered_runs
            FROM runs WHERE NOT failed GROUP BY ALL
        ) USING (group_id) LEFT JOIN (
            SELECT group_id, list(ns ORDER BY ns) AS bucket_ns,
                list(runs ORDER BY ns) AS bucket_runs, list(votes ORDER BY ns) AS bucket_votes
            FROM (
                SELECT group_id, ns, sum(runs) AS runs, sum(runs / own_runs) AS votes FROM (
                    SELECT group_id, own_runs, unnest(bucket_ns) AS ns, unnest(bucket_runs) AS runs
                    FROM (SELECT {group}, * FROM timed) JOIN (
                        SELECT {group}, process, sum(all_runs)::double AS own_runs
                        FROM timed GROUP BY ALL HAVING own_runs > 0
                    ) USING (group_id, process)
                ) GROUP BY ALL
            ) GROUP BY ALL
        ) USING (group_id) LEFT JOIN (
            SELECT {group}, {{
                count: count(*) FILTER (finished),
                failed: count(*) FILTER (failed),
                cancelled: count(*) FILTER (cancelled),
                prompt_tokens: median(prompt_tokens) FILTER (finished),
                generated_tokens: median(generated_tokens) FILTER (finished),
                ttft_ns: median(ttft_ns) FILTER (finished),
                ttft_p90_ns: quantile_cont(ttft_ns, 0.9) FILTER (finished),
                prefill_tokens_per_s: median(prefill_tokens_per_s) FILTER (finished),
                decode_tokens_per_s: median(decode_tokens_per_s) FILTER (finished)
            }} AS generations
            FROM (SELECT *, NOT failed AND cancelled IS NOT TRUE AS finished FROM generations)
            GROUP BY ALL
        ) USING (group_id)
        ORDER BY key
    """
    return database.records(_totals, query)


def _totals(generations: dict[str, Any] | None, **fields: Any) -> Totals:
    return Totals(**fields, generations=Generations(**generations) if generations else None)
