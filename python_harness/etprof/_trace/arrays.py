"""Operations on columns that NumPy lacks, or does in more than linear time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]

#: Columns are worked through in pieces whose temporaries fit the processor's cache.
CHUNK = 1 << 15

# Until a large block has been freed, glibc hands each piece's temporaries back to the system, and
# the next piece faults them in again. This one is never touched, so it costs nothing.
np.empty(1 << 24, np.uint8)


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
