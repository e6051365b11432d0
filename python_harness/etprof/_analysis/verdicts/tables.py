"""The two sides' summaries, indexed so that sums over slices and processes take one pass each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from etprof._analysis.verdicts.slices import WHOLE, Slice, Summaries
from etprof._trace.arrays import Array


class Table:
    """One side's summaries, with its processes numbered from 0."""

    def __init__(self, summaries: Summaries, slices: int, paired: bool = False) -> None:
        self.summaries = summaries
        self.slices = slices
        self.process = np.unique(summaries.process, return_inverse=True)[1].astype(np.int32)
        self.slice = np.asarray(summaries.slice, np.int32)
        self.runs = np.asarray(summaries.runs)
        self.failed = np.asarray(summaries.failed)
        # In turns it is we who choose how many runs each slice gets, so the slices count alike.
        use = np.ones(len(self.runs)) if paired else self.runs
        #: Each process has one vote, which it divides among its slices as it did its runs.
        self.vote: Array = use / np.bincount(self.process, use)[self.process]

    def by_slice(self, values: Array | None = None) -> Array:
        """The sum of one value for each row, or else the count of processes."""
        return np.bincount(self.slice, values, self.slices)


@dataclass(frozen=True)
class Clusters:
    """Which rows of a side belong to one process and one group. Their noise is shared."""

    of_row: Array
    group: Array  #: of each cluster
    groups: int

    def sums(self, values: Array) -> Array:
        return np.bincount(self.of_row, values, len(self.group))

    def by_group(self, values: Array) -> Array:
        return np.bincount(self.group, values, self.groups)

    def squares(self, values: Array) -> Array:
        """For each group, the sum over its processes of the square of each one's sum."""
        return self.by_group(self.sums(values) ** 2)

    def processes(self, used: Array) -> Array:
        return self.by_group(self.sums(used) > 0)


@dataclass(frozen=True)
class Grouping:
    """One way to gather the slices, such as by kind of phone."""

    names: list[Slice]
    of_slice: Array
    clusters: tuple[Clusters, ...]  #: of each side

    def sums(self, values: Array) -> Array:
        """From one value for each slice to one for each group."""
        return np.bincount(self.of_slice, values, len(self.names))


def groupings(slices: Sequence[Slice], tables: Sequence[Table]) -> Iterator[Grouping]:
    """The whole first. The others find a change that is spread over many thin slices."""
    seen: list[Array] = []
    for left_out in WHOLE._fields, ("tag", "sizes", "phone"), ("tag", "sizes"), ("phone",):
        places: dict[Slice, int] = {}
        names = (each._replace(**dict.fromkeys(left_out)) for each in slices)
        of_slice = np.array([places.setdefault(name, len(places)) for name in names], np.int32)
        is_new = len(places) < len(slices) and not any(np.array_equal(of_slice, s) for s in seen)
        if is_new or not seen:
            seen.append(of_slice)
            clusters = tuple(_clusters(table, of_slice, len(places)) for table in tables)
            yield Grouping(list(places), of_slice, clusters)


def single_slices(slices: Sequence[Slice], tables: Sequence[Table]) -> Grouping:
    clusters = (Clusters(np.arange(len(t.slice)), t.slice, len(slices)) for t in tables)
    return Grouping(list(slices), np.arange(len(slices)), tuple(clusters))


def _clusters(table: Table, of_slice: Array, groups: int) -> Clusters:
    keys = table.process.astype(np.int64) * groups + of_slice[table.slice]
    distinct, of_row = np.unique(keys, return_inverse=True)
    return Clusters(of_row.astype(np.int32), (distinct % max(groups, 1)).astype(np.int32), groups)


def fixed_mix(before: Array, after: Array) -> Array:
    """The weight of each slice on both sides, from its votes on each.

    A slice counts about as much as its smaller side, since that side limits what it can show.
    """
    return ratio(before * after, before + after)


def ratio(top: Array, bottom: Array) -> Array:
    """Zero where the bottom is."""
    result: Array = np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom != 0)
    return result
