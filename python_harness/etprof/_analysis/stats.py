"""Percentiles, and summaries of many groups of measurements at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from etprof._trace.arrays import Array


@dataclass(frozen=True)
class Stats:
    """A summary of some measurements. Percentiles are interpolated linearly."""

    count: int
    total: int
    min: int
    p50: float
    p90: float
    max: int


def percentile(
    values: Array | Sequence[float], percent: float, counts: Array | None = None
) -> float:
    """Interpolated linearly: the 90th of 1 to 10 is 9.1. There must be a value.

    With `counts`, the values are a histogram's: they rise, and each occurred that many times.
    """
    # Not `np.percentile`, whose imports would slow the start of every report.
    ordered = np.sort(values)
    if counts is None:
        return float(_interpolate(ordered.take, np.array(len(ordered)), percent))
    ends = np.cumsum(counts)
    return float(
        _interpolate(lambda at: ordered[ends.searchsorted(at, "right")], ends[-1], percent)
    )


def median(values: Array | Sequence[float]) -> float:
    return percentile(values, 50)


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

    def rounded(percent: float) -> list[float]:
        each = _interpolate(lambda rank: values[starts + rank], ends - starts, percent)
        return list(np.round(each, 3).tolist())

    # A backend's counters can be large enough for their sum to overflow 64 bits.
    exact = values.astype(object) if int(values.max()) * len(values) >= 1 << 63 else values
    columns = (
        (ends - starts).tolist(),
        np.add.reduceat(exact, starts).tolist(),
        values[starts].tolist(),
        rounded(50),
        rounded(90),
        values[ends - 1].tolist(),
    )
    return [Stats(*summary) for summary in zip(*columns, strict=True)]


def _interpolate(ranked: Callable[[Array], Array], count: Array, percent: float) -> Array:
    """`ranked` gives the value at each rank from 0 up to `count`."""
    place = (count - 1) * (percent / 100)
    below = place.astype(np.int64)
    low, high = ranked(below), ranked(np.minimum(below + 1, count - 1))
    between: Array = low + (high - low) * (place % 1)
    return between
