"""Summaries of many groups of measurements at once."""

import numpy as np

from etprof._analysis.profile import Stats
from etprof._trace.arrays import Array


def summarize(values: Array) -> Stats | None:
    """None if there are no values."""
    return summarize_groups(values.copy(), np.array([0, len(values)]))[0] if len(values) else None


def summarize_groups(values: Array, bounds: Array) -> list[Stats]:
    """Summarise each of the non-empty `values[bounds[n]:bounds[n + 1]]`, sorting it in place."""
    starts, ends = bounds[:-1], bounds[1:]
    if not len(starts):
        return []
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        values[start:end].sort()

    def percentile(share: float) -> list[float]:
        place = (ends - starts - 1) * share
        below = starts + place.astype(np.int64)
        low, high = values[below], values[np.minimum(below + 1, ends - 1)]
        return list(np.round(low + (high - low) * (place % 1), 3).tolist())

    # A backend's counters can be large enough for their sum to overflow 64 bits.
    exact = values.astype(object) if int(values.max()) * len(values) >= 1 << 63 else values
    columns = (
        (ends - starts).tolist(),
        np.add.reduceat(exact, starts).tolist(),
        values[starts].tolist(),
        percentile(0.5),
        percentile(0.9),
        values[ends - 1].tolist(),
    )
    return [Stats(*summary) for summary in zip(*columns, strict=True)]
