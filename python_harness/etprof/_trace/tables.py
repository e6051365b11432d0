"""Reading one field of many FlatBuffers tables at once, with every offset checked."""

from collections.abc import Iterator, Sequence

import numpy as np

from etprof._base.flatbuffer import Damaged
from etprof._trace.arrays import Array, chunks, factorize, keep_freed_memory

#: For fewer values than this, a check of their alignment costs more than it saves.
_MANY = 1000
_LARGE_BYTES = 2 << 20


class Memory:
    """A FlatBuffer's bytes, from which values are gathered at checked positions."""

    def __init__(self, data: memoryview) -> None:
        self.data = data
        self.size = len(data)
        self._address = np.frombuffer(data, np.uint8).ctypes.data
        if self.size > _LARGE_BYTES:
            keep_freed_memory()

    def gather(self, dtype: str, at: Array) -> Array:
        kind = np.dtype(dtype)
        if not len(at):
            return np.empty(0, kind)
        places = self.size - kind.itemsize + 1
        if at.min() < 0 or at.max() >= places:
            raise Damaged("an offset points outside the data")
        # NumPy gathers aligned numbers three times as fast, and writers align them.
        if kind.kind in "iu" and len(at) > _MANY:
            first = -self._address % kind.itemsize
            shifted = at - first
            if not np.bitwise_or.reduce(shifted) % kind.itemsize:
                aligned = np.frombuffer(
                    self.data, kind, (self.size - first) // kind.itemsize, first
                )
                values: Array = aligned.take(shifted >> (kind.itemsize.bit_length() - 1))
                return values
        everywhere: Array = np.ndarray((places,), kind, self.data, strides=(1,))
        return everywhere[at]

    def follow(self, at: Array) -> Array:
        offsets = self.gather("<u4", at)
        targets: Array = at + offsets
        if not offsets.all() or np.bitwise_or.reduce(targets) & 3:
            raise Damaged("an offset is zero or misaligned")
        return targets

    def spans(self, at: Array, item_size: int) -> tuple[Array, Array]:
        """Where the items of the vectors or strings at `at` start, and how many each has."""
        counts = self.gather("<u4", at).astype(np.int64)
        starts = at + 4
        if (starts + counts * item_size > self.size).any():
            raise Damaged("a vector runs past the end of the data")
        return starts, counts


class JoinedMemory(Memory):
    """Several FlatBuffers, one after another. Nothing may reach from one into the next."""

    def __init__(self, buffers: Sequence[memoryview]) -> None:
        sizes = np.array([len(buffer) for buffer in buffers])
        padded = sizes + -sizes % 8
        pads = (padded - sizes).tolist()
        pieces = (
            p for buffer, pad in zip(buffers, pads, strict=True) for p in (buffer, bytes(pad))
        )
        super().__init__(memoryview(b"".join(pieces)))
        self.starts = np.cumsum(padded) - padded
        self._end_at = np.repeat(self.starts + sizes, padded // 8)

    def follow(self, at: Array) -> Array:
        targets = super().follow(at)
        self._check(at, targets + 4)
        return targets

    def spans(self, at: Array, item_size: int) -> tuple[Array, Array]:
        starts, counts = super().spans(at, item_size)
        self._check(at, starts + counts * item_size)
        return starts, counts

    def _check(self, at: Array, reaches: Array) -> None:
        if (reaches > self._end_at[at >> 3]).any():
            raise Damaged("an offset points outside the data")


class Tables:
    """Many tables of one type. Fields are named by slot: their place in the schema, from 0."""

    def __init__(self, memory: Memory, at: Array) -> None:
        self.memory = memory
        self.at = at
        # Tables share a few vtables, so those are read once each.
        self._vtables, self._vtable_of = factorize(at - memory.gather("<i4", at))
        self._vtable_sizes = memory.gather("<u2", self._vtables)
        self._table_sizes = memory.gather("<u2", self._vtables + 2)
        if ((self._vtable_sizes < 4) | (self._vtable_sizes & 1 == 1)).any():
            raise Damaged("a table's list of fields is malformed")

    @classmethod
    def root(cls, memory: Memory) -> "Tables":
        return cls(memory, memory.follow(np.zeros(1, np.int64)))

    def __len__(self) -> int:
        return len(self.at)

    def any_has(self, slot: int) -> bool:
        return bool(self._offsets(slot).any())

    def scalar(self, slot: int, dtype: str, default: int = 0) -> Array:
        present, at = self._field(slot)
        return self.spread(present, self.memory.gather(dtype, at), default)

    def targets(self, slot: int) -> tuple[Array | slice, Array]:
        """Which tables have this table, vector or string, and where each one is."""
        present, at = self._field(slot)
        return present, self.memory.follow(at)

    def children(self, slot: int) -> "tuple[Array | slice, Tables]":
        present, at = self.targets(slot)
        return present, Tables(self.memory, at)

    def vectors(self, slot: int) -> "Vectors":
        present, at = self.targets(slot)
        starts, counts = self.memory.spans(at, 4)
        return Vectors(self.memory, self.spread(present, starts), self.spread(present, counts))

    def spread(self, present: Array | slice, values: Array, default: int = 0) -> Array:
        """A value for every table, from the values of those that have the field."""
        if len(values) == len(self):
            return values
        column = np.full(len(self), default, values.dtype)
        column[present] = values
        return column

    def _offsets(self, slot: int) -> Array:
        entry = 4 + 2 * slot
        listed = self._vtable_sizes > entry
        offsets = np.zeros(len(self._vtables), np.int64)
        offsets[listed] = self.memory.gather("<u2", self._vtables[listed] + entry)
        if ((offsets != 0) & ((offsets < 4) | (offsets >= self._table_sizes))).any():
            raise Damaged("a field lies outside its table")
        return offsets

    def _field(self, slot: int) -> tuple[Array | slice, Array]:
        offsets = self._offsets(slot)
        if not offsets.any():
            return slice(0), self.at[:0]
        each = offsets[0] if len(offsets) == 1 else offsets[self._vtable_of]
        if offsets.all():
            return slice(None), self.at + each
        present = np.flatnonzero(each != 0)
        return present, (self.at + each)[present]


class Vectors:
    """One vector of tables for each of many owners, read as a single sequence."""

    def __init__(self, memory: Memory, starts: Array, counts: Array) -> None:
        self._memory = memory
        self._ends = np.cumsum(counts)
        self.counts = counts
        self.firsts = self._ends - counts
        self._origins = starts - 4 * self.firsts
        self.total = int(counts.sum())
        # Each table needs 4 bytes in its vector and at least 4 of its own.
        if 8 * self.total > memory.size:
            raise Damaged("it lists more tables than it has room for")

    def all(self) -> tuple[Array, Tables]:
        return self._read(slice(0, self.total))

    def pieces(self) -> Iterator[tuple[Array, Tables]]:
        """The tables, a cache-sized piece at a time, each with the index of its owner."""
        return map(self._read, chunks(self.total))

    def _read(self, part: slice) -> tuple[Array, Tables]:
        low, high = np.searchsorted(self._ends, [part.start, part.stop - 1], "right")
        owners = np.arange(low, min(high + 1, len(self._ends)))
        inside = np.minimum(self._ends[owners], part.stop)
        inside -= np.maximum(self.firsts[owners], part.start)
        owner = np.repeat(owners, inside)
        at = self._memory.follow(self._origins[owner] + 4 * np.arange(part.start, part.stop))
        refuse_repeats(at)
        return owner, Tables(self._memory, at)


def refuse_repeats(at: Array) -> None:
    """Refuse many offsets to a few tables. No writer does that, and a tiny gzip could hold it."""
    if len(at) < 1024:
        return
    steps = np.diff(at)
    in_order = max(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
    if in_order < len(steps) and np.count_nonzero(np.diff(np.sort(at))) < len(at) // 16:
        raise Damaged("its offsets point at the same tables again and again")
