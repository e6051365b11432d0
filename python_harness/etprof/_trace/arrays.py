"""Operations on columns that NumPy lacks, or does in more than linear time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]

#: Columns are worked through in pieces whose temporaries fit the processor's cache.
CHUNK = 1 << 15


def chunks(count: int) -> Iterator[slice]:
    return (slice(start, min(start + CHUNK, count)) for start in range(0, count, CHUNK))


def factorize(keys: Array) -> tuple[Array, Array]:
    """The distinct integers in rising order, and each key's index among them."""
    if len(keys):
        low = int(keys.min())
        span = int(keys.max()) - low + 1
        if span <= 4 * len(keys) + 1024:
            shifted = keys - low
            seen = np.zeros(span, np.bool_)
            seen[shifted] = True
            return np.flatnonzero(seen) + low, (np.cumsum(seen, dtype=np.int32) - 1)[shifted]
    distinct, codes = np.unique(keys, return_inverse=True)
    return distinct, codes.astype(np.int32)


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
