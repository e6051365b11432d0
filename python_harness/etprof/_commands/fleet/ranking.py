"""Which of a section's groups is slower, and which is the baseline."""

import math
from collections.abc import Sequence

from etprof._commands.fleet.queries import Record
from etprof._trace import histogram

#: With fewer runs than this a group is no baseline, unless all are as small.
ENOUGH_RUNS = 10

#: To someone who asked for runs over a threshold, this share of it is no difference.
_OF_THE_THRESHOLD = 0.02


def median(record: Record) -> float:
    return float(record["all_percentiles"][0])


def rank(members: Sequence[Record]) -> list[Record]:
    """Slowest first, by the median of all runs; where medians are alike, by the mean.

    Each that has a median gets a `tier`, which alike ones share, and which is 0 for the fastest.
    The others follow, by their rate of tokens or else by label.
    """
    ranked = sorted((record for record in members if record["all_percentiles"]), key=median)
    tier, least = -1, -math.inf
    for record in ranked:
        error = 0 if record["is_exact"] else 2 * histogram.ERROR * median(record)
        if median(record) - least > max(error, _OF_THE_THRESHOLD * record["slower_than_ns"]):
            tier, least = tier + 1, median(record)
        record["tier"] = tier
    ranked.sort(key=lambda record: (-record["tier"], -record["all_mean_ns"], record["label"]))

    def by_rate(record: Record) -> tuple[float, str]:
        rate = (record["generations"] or {}).get("decode_tokens_per_s")
        return rate or math.inf, record["label"]

    return [*ranked, *sorted((r for r in members if not r["all_percentiles"]), key=by_rate)]


def choose_baseline(ranked: Sequence[Record]) -> Record | None:
    """The fastest. It needs operators to explain gaps, unless a threshold is why it has none."""

    def flaws(record: Record) -> tuple[bool, bool]:
        lacks_operators = not (record["detailed_runs"] or record["slower_than_ns"])
        return lacks_operators, record["all_runs"] < ENOUGH_RUNS

    return min((r for r in reversed(ranked) if r["all_percentiles"]), key=flaws, default=None)
