"""Operations on columns that NumPy lacks, or does in more than linear time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]

#: Columns are worked through in pieces whose temporaries fit the processor's cache.
CHUNK = 1 << 15


def keep_freed_memory() -> None:
    """Call before working through large columns.

    glibc hands each piece's temporaries back to the system, and the next piece faults them in
    again, until one large block has been freed: see M_MMAP_THRESHOLD in mallopt(3). This block is
    never touched. docs/performance.md gives the gain.
    """
    np.empty(1 << 24, np.uint8)


def empty_columns(count: int, *types: type) -> list[Array]:
    """In one allocation, since only a large one gets huge pages, which fault far less often."""
    sizes = [count * np.dtype(each).itemsize for each in types]
    ends = np.cumsum([size + -size % 8 for size in sizes])
    pieces = np.split(np.empty(ends[-1], np.uint8), ends[:-1])
    return [piece[:size].view(each) for piece, size, each in zip(pieces, sizes, types, strict=True)]


def chunks(count: int) -> Iterator[slice]:
    return (slice(start, min(start + CHUNK, count)) for start in range(0, count, CHUNK))


def whole_chunks(groups: Array) -> Iterator[slice]:
    """Like `chunks`, but never between two equal values of the sorted `groups`."""
    start = 0
    while start < len(groups):
        last = groups[min(start + CHUNK, len(groups)) - 1]
        stop = int(np.searchsorted(groups, last, "right"))
        yield slice(start, stop)
        start = stop


def factorize(keys: Array) -> tuple[Array, Array]:
    """The distinct integers in rising order, and each key's index among them."""
    low, high = (int(keys.min()), int(keys.max())) if len(keys) else (0, 0)
    if low == high:
        return keys[:1].astype(np.int64), np.zeros(len(keys), np.intp)
    if high - low <= 4 * len(keys) + 1024:
        shifted = keys - np.int64(low)
        seen = np.zeros(high - low + 1, np.bool_)
        seen[shifted] = True
        distinct = np.flatnonzero(seen)
        if len(distinct) == len(seen):
            return distinct + low, shifted
        code_of = np.empty(len(seen), np.intp)
        code_of[distinct] = np.arange(len(distinct))
        return distinct + low, code_of.take(shifted)
    ordered = np.sort(keys)
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    return distinct.astype(np.int64), np.searchsorted(distinct, keys)


def number_combinations(first: Array, *others: Array) -> tuple[int, Array]:
    """How many distinct combinations of values the columns have, and each row's among them.

    `np.unique(axis=0)` does this by sorting. docs/performance.md compares them.
    """
    values, codes = factorize(first)
    for column in others:
        seen, code = factorize(column)
        if len(values) == 1:
            values, codes = seen, code
        elif len(seen) > 1:
            values, codes = factorize(codes * len(seen) + code)
    return len(values), codes


def group_order(codes: Array, groups: int) -> tuple[Array, Array]:
    """A stable order that brings equal codes together, and where each group starts and ends."""
    narrow = codes.astype(np.uint16) if groups <= 1 << 16 else codes  # NumPy then sorts by radix
    bounds = np.concatenate([[0], np.cumsum(np.bincount(codes, minlength=groups))])
    return np.argsort(narrow, kind="stable"), bounds


def first_of_each(codes: Array, groups: int) -> Array:
    """The index at which each code first occurs, or -1."""
    first = np.full(groups, len(codes), np.int64)
    for part in chunks(len(codes)):
        np.minimum.at(first, codes[part], np.arange(part.start, part.stop))
    return np.where(first < len(codes), first, -1)
