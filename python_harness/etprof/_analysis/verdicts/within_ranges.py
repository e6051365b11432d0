"""Scales times to one input size within each range, since a range can span a factor of two."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from etprof._analysis.verdicts.slices import Slice
from etprof._analysis.verdicts.tables import Table, ratio
from etprof._trace.arrays import Array

#: A range's slope is fitted to sizes up to this far from its middle, as a logarithm.
_REACH = np.log(2.5)


def at_one_size(
    slices: Sequence[Slice], tables: Sequence[Table], logs: Sequence[Array]
) -> Sequence[Array]:
    """Each side's logarithms of time, as if all rows of a range had its middle size.

    How time grows with size is fitted within one side and kind of phone at a time, so that
    neither a slowdown nor a change of phones can pass for it.
    """
    sizes = [table.summaries.size for table in tables if table.summaries.size is not None]
    if len(sizes) < len(tables):
        return logs
    ranges: dict[Slice, list[int]] = defaultdict(list)
    series: dict[Slice, int] = {}
    for index, each in enumerate(slices):
        if each.sizes and ".." in each.sizes:
            ranges[each._replace(phone=None)].append(index)
    if not ranges:
        return logs
    of_slice = np.array([series.setdefault(s._replace(sizes=None), len(series)) for s in slices])
    size, time = np.log(np.maximum(np.concatenate(sizes), 1)), np.concatenate(logs)
    slice_of = np.concatenate([table.slice for table in tables])
    line = np.concatenate([2 * of_slice[table.slice] + side for side, table in enumerate(tables)])
    known = np.isfinite(size + time)
    scaled = time.copy()
    rows_of: dict[tuple[str | None, str | None], Array] = {}
    for name, members in ranges.items():
        if (name.method, name.tag) not in rows_of:
            related = np.array([each[:2] == name[:2] for each in slices])
            rows_of[name.method, name.tag] = np.flatnonzero(known & related[slice_of])
        rows = rows_of[name.method, name.tag]
        own = rows[np.isin(slice_of[rows], members)]
        if len(own):
            middle = size[own].mean()
            near = rows[abs(size[rows] - middle) <= _REACH]
            scaled[own] -= _slope(size[near], time[near], line[near]) * (size[own] - middle)
    return np.split(scaled, [len(logs[0])])


def _slope(size: Array, time: Array, line: Array) -> float:
    """Least squares for parallel lines. Time is taken to grow at most with the square of size."""
    spread = size - ratio(np.bincount(line, size), np.bincount(line))[line]
    variance = float(spread @ spread)
    return float(np.clip(spread @ time / variance, 0, 2)) if variance > 1e-6 else 0.0
