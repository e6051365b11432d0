"""Turning a FlatBuffer's strings into indexes of distinct values."""

import numpy as np

from etprof._base.flatbuffer import Damaged
from etprof._trace import limits
from etprof._trace.arrays import Array, factorize, group_order
from etprof._trace.tables import Memory, Tables


class Pool:
    """The distinct strings, or byte vectors, met so far.

    ExecuTorch stores a name anew for each event, so equal names must be found by content.
    """

    def __init__(self, memory: Memory, text: bool) -> None:
        self._memory = memory
        self._text = text
        self._indexes: dict[bytes, int] = {}
        self._held = 0
        self._budget = 4 * memory.size

    @property
    def values(self) -> tuple[bytes, ...]:
        return tuple(self._indexes)

    def column(self, tables: Tables, slot: int) -> Array:
        """The index of each table's value, or -1 where it is absent or empty."""
        present, at = tables.targets(slot)
        if not len(at):
            return np.full(len(tables), -1, np.int32)
        if at.max() - at.min() <= 4 * len(at):  # They lie too close together to all differ.
            at, copies = factorize(at)
            return tables.spread(present, self._read(at)[copies], -1)
        return tables.spread(present, self._read(at), -1)

    def _read(self, at: Array) -> Array:
        starts, lengths = self._memory.spans(at, 1)
        if self._text:
            if self._memory.gather("u1", starts + lengths).any():
                raise Damaged("a string has no end")
            limits.check_count(int(lengths.max()), limits.MAX_NAME_BYTES, "bytes in one name")
        indexes = np.full(len(at), -1, np.int32)
        sizes, size_of = factorize(lengths)
        order, bounds = group_order(size_of, len(sizes))
        for size, low, high in zip(sizes.tolist(), bounds, bounds[1:], strict=False):
            if size:
                members = order[low:high]
                indexes[members] = self._read_sized(starts[members], size)
        return indexes

    def _read_sized(self, starts: Array, size: int) -> Array:
        copies: Array | slice = slice(None)
        if size > 64:  # A long value that many tables share is read only once.
            starts, copies = factorize(starts)
            self._budget += 256 * len(copies) - size * len(starts)
            if self._budget < 0:
                raise Damaged("its strings overlap")
        values = self._memory.gather(f"S{size}", starts)
        indexes = np.empty(len(values), np.int32)
        left: Array = np.arange(len(values))
        # A few names make up most of a trace, so each is compared with all the rest at once. That
        # stops when a name removes under a tenth of them.
        while len(left) > 64:
            same = values == values[0]
            indexes[left[same]] = self._index(values[:1].tobytes())
            others = np.flatnonzero(~same)
            was_common = len(others) < 0.9 * len(left)
            left, values = left[others], values[others]
            if not was_common:
                break
        rare = values.view(f"V{size}").tolist()
        index_of = {value: self._index(value) for value in dict.fromkeys(rare)}
        indexes[left] = list(map(index_of.__getitem__, rare))
        return indexes[copies]

    def _index(self, value: bytes) -> int:
        if (index := self._indexes.get(value)) is None:
            index = self._indexes[value] = len(self._indexes)
            limits.check_count(len(self._indexes), limits.MAX_STRINGS, "different names")
            self._held += len(value)
            if self._held > self._memory.size:
                raise Damaged("its strings overlap")
        return index
