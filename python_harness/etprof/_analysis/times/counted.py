"""What a capture counted of all the runs that it timed, whether or not it kept them."""

from collections.abc import Sequence
from dataclasses import dataclass

from etprof._analysis.stats import Stats, percentile
from etprof._trace import histogram
from etprof._trace.facts import Context


@dataclass(frozen=True)
class Counted:
    #: All that were timed, the failed and the first ones included.
    runs: int
    failed: int
    dropped: int
    #: Of those that neither failed nor came first. The percentiles are within `histogram.ERROR`.
    steady: Stats | None


def count_runs(contexts: Sequence[Context]) -> Counted | None:
    """None without contexts, as in a trace of the first release."""
    if not contexts:
        return None
    times, counts = histogram.pooled(contexts)
    timed = [context for context in contexts if context.buckets]
    steady = None
    if counts.any():
        steady = Stats(
            int(counts.sum()),
            sum(context.total_ns for context in timed),
            min(context.min_ns for context in timed),
            percentile(times, 50, counts),
            percentile(times, 90, counts),
            max(context.max_ns for context in timed),
        )
    return Counted(
        sum(map(histogram.timed_runs, contexts)),
        sum(context.failed for context in contexts),
        sum(context.dropped for context in contexts),
        steady,
    )
