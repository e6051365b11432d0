"""What each process measured in each slice, which is the evidence that the rule takes."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from etprof._analysis.verdicts.slices import Summaries
from etprof._commands.fleet.querying.database import Database
from etprof._commands.fleet.querying.sizes import Family
from etprof._commands.fleet.querying.strata import GroupKey, Stratum, key_sql
from etprof._trace.arrays import Array, group_order

#: With fewer runs than this, a process says nothing of its 90th percentile.
RUNS_FOR_P90 = 5

#: Processes are summarised in this many lots, one at a time, so that sorting needs little memory.
_LOTS = 32
_FIGURES = ("p50_ns", "p90_ns", "mean_ns", "ttft_ns", "decode_tokens_per_s")


class _Histograms(NamedTuple):
    """The first five arrays have a value for each histogram, and the others for each bucket."""

    process: Array
    place: Array  #: which group and slice it belongs to
    counts: Array  #: its runs and its failed runs, in two columns
    size: Array
    length: Array
    value: Array
    weight: Array


class _Rows(NamedTuple):
    """One for each process and place."""

    process: Array
    place: Array
    counts: Array
    size: Array
    p50: Array
    p90: Array
    mean: Array


def summarise_processes(
    database: Database,
    grouping: Sequence[str],
    strata: Sequence[Stratum],
    slices: Mapping[int, int],
    family: Family,
) -> dict[GroupKey, Summaries]:
    """By group. `slices` gives the index of each stratum's slice, by the stratum's key."""
    places: dict[tuple[GroupKey, int], int] = {}
    ordered = sorted(strata, key=lambda stratum: stratum.key)
    place_of = [places.setdefault((s.group, slices[s.key]), len(places)) for s in ordered]
    reader = _Reader(database, ordered, np.array(place_of, np.int32), family)
    found: list[tuple[_Rows, dict[str, Array]]] = []
    if not all(stratum.of_replies for stratum in strata):
        runs = reader.read(
            f"SELECT {key_sql(grouping)}, process, all_runs + all_failed_runs, all_failed_runs, "
            "size, bucket_ns, bucket_runs, coalesce(first_bucket_runs, bucket_runs) FROM timed"
        )
        found.append((runs, {"p50_ns": runs.p50, "p90_ns": runs.p90, "mean_ns": runs.mean}))
    if any(stratum.of_replies for stratum in strata):
        first_token, decode = (
            reader.read(
                f"SELECT {key_sql(grouping, True)}, process, 1, failed::int, size, "
                f"[coalesce({figure}, 0)], [(NOT failed AND {figure} IS NOT NULL)::int], [0] "
                "FROM generations WHERE cancelled IS NOT TRUE"
            )
            for figure in _FIGURES[3:]
        )
        found.append((decode, {"ttft_ns": first_token.p50, "decode_tokens_per_s": decode.p50}))
    return dict(_by_group(found, list(places))) if found else {}


def runs_first_only(strata: Sequence[Stratum]) -> bool:
    """Whether a method mostly runs once after each load, so that its first run is its usual one."""
    return 2 * sum((s.first_runs or 0) for s in strata) > sum(s.runs for s in strata)


class _Reader:
    def __init__(
        self, database: Database, strata: Sequence[Stratum], place_of: Array, family: Family
    ) -> None:
        self._database, self._place_of = database, place_of
        self._keys = np.array([stratum.key for stratum in strata], np.uint64)
        by_method: dict[Hashable, list[Stratum]] = defaultdict(list)
        for stratum in strata:
            by_method[family(stratum.model_name, stratum.method), stratum.of_replies].append(
                stratum
            )
        shares = {method: _counted_runs(members) for method, members in by_method.items()}
        if any(stratum.first_runs is None for stratum in strata):
            # An earlier release's export does not tell first runs apart, so all sides count them.
            shares = dict.fromkeys(shares, (1, 0))
        counted = [shares[family(s.model_name, s.method), s.of_replies] for s in strata]
        self._of_all, self._of_first = np.array(counted, np.float32).reshape(-1, 2).T

    def read(self, sql: str) -> _Rows:
        """The query gives a key, a process, runs, failed runs, a size, and three lists: values,
        how many runs had each, and how many of those came first."""
        lots: list[list[_Histograms]] = [[] for _ in range(_LOTS)]
        for batch in self._database.batches(sql):
            for lot, histograms in zip(lots, _split(self._histograms(batch)), strict=True):
                lot.append(histograms)
        rows = []
        while lots:
            rows.append(
                _summarise(_Histograms(*map(np.concatenate, zip(*lots.pop(), strict=True))))
            )
        return _Rows(*map(np.concatenate, zip(*rows, strict=True)))

    def _histograms(self, batch: pa.RecordBatch) -> _Histograms:
        key, process, runs, failed, size = (c.to_numpy(False) for c in batch.columns[:5])
        value, weight, first = (
            c.flatten().to_numpy().astype(np.float32) for c in batch.columns[5:]
        )
        length = np.diff(batch.columns[5].offsets.to_numpy()).astype(np.int32)
        stratum = self._keys.searchsorted(key)
        of_bucket = np.repeat(stratum, length)
        weight = weight * self._of_all[of_bucket] + first * self._of_first[of_bucket]
        counts = np.stack([runs, failed], 1).astype(np.float32)
        return _Histograms(
            process, self._place_of[stratum], counts, size.astype(np.float32), length, value, weight
        )


def _counted_runs(strata: Sequence[Stratum]) -> tuple[int, int]:
    """How all runs and first runs add up to those that are judged.

    First runs are slow, so mixing them in would make shorter sessions look like a slower release.
    """
    return (0, 1) if runs_first_only(strata) else (1, -1)


def _split(whole: _Histograms) -> Iterator[_Histograms]:
    lot = (whole.process % np.uint64(_LOTS)).astype(np.uint8)
    rows, row_ends = group_order(lot, _LOTS)
    buckets, bucket_ends = group_order(np.repeat(lot, whole.length), _LOTS)
    for own_rows, own_buckets in zip(
        np.split(rows, row_ends[1:-1]), np.split(buckets, bucket_ends[1:-1]), strict=True
    ):
        yield _Histograms(*(a[own_rows] for a in whole[:5]), *(a[own_buckets] for a in whole[5:]))


def _summarise(lot: _Histograms) -> _Rows:
    processes, process = np.unique(lot.process, return_inverse=True)
    cells, cell = np.unique(process.astype(np.int64) << 32 | lot.place, return_inverse=True)

    def sums(index: Array, values: Array) -> Array:
        return np.bincount(index, values, len(cells))

    used = lot.weight > 0
    of_bucket, value, weight = np.repeat(cell, lot.length)[used], lot.value[used], lot.weight[used]
    count = sums(of_bucket, weight)
    # The bits of floats that are not negative sort as the floats do.
    order = np.argsort(of_bucket << 32 | value.view(np.int32))
    ranked = _Ranked(value[order], weight[order], count)
    # This position does not drift with the number of runs, as linear interpolation's does.
    p90 = ranked.at(0.9 * (count + 1 / 3) - 2 / 3)
    runs, failed = (sums(cell, column) for column in lot.counts.T)
    with np.errstate(invalid="ignore", divide="ignore"):
        size = np.exp(sums(cell, lot.counts[:, 0] * np.log(lot.size)) / runs)
        mean = sums(of_bucket, weight.astype(np.float64) * value) / count
    figures = size, ranked.at((count - 1) / 2), np.where(count >= RUNS_FOR_P90, p90, np.nan), mean
    return _Rows(
        processes[cells >> 32],
        (cells & 0xFFFFFFFF).astype(np.int32),
        np.stack([runs, failed], 1),
        *(figure.astype(np.float32) for figure in figures),
    )


class _Ranked:
    """Many histograms, one after another, each with rising values."""

    def __init__(self, value: Array, weight: Array, count: Array) -> None:
        self._value = np.append(value, np.nan)
        self._ends = np.cumsum(weight, dtype=np.float64)
        self._count, self._start = count, np.cumsum(count) - count

    def at(self, place: Array) -> Array:
        """Each histogram's value at a rank from 0, interpolated. NaN for an empty one."""
        last = np.maximum(self._count - 1, 0)
        place = place.clip(0, last)
        low, high = (
            self._value[self._ends.searchsorted(self._start + rank, "right")]
            for rank in (np.floor(place), np.ceil(place))
        )
        return np.where(self._count > 0, low + (high - low) * (place % 1), np.nan)


def _by_group(
    found: list[tuple[_Rows, dict[str, Array]]], places: list[tuple[GroupKey, int]]
) -> Iterator[tuple[GroupKey, Summaries]]:
    groups = {group: code for code, group in enumerate(dict.fromkeys(g for g, _ in places))}
    group_of = np.array([groups[group] for group, _ in places], np.int32)
    slice_of = np.array([index for _, index in places], np.int32)
    process, place, counts, size = (
        np.concatenate([rows[field] for rows, _ in found]) for field in range(4)
    )
    figures = {
        name: np.concatenate([own.get(name, np.full_like(rows.p50, np.nan)) for rows, own in found])
        for name in _FIGURES
        if any(name in own for _, own in found)
    }
    order, ends = group_order(group_of[place], len(groups))
    for group, rows in zip(groups, np.split(order, ends[1:-1]), strict=True):
        own = {name: values[rows] for name, values in figures.items()}
        runs, failed = counts[rows, 0], counts[rows, 1]
        yield group, Summaries(process[rows], slice_of[place[rows]], runs, failed, own, size[rows])
