"""Reading a FlatBuffer that may be damaged. The `flatbuffers` package checks no offsets."""

import struct
from mmap import mmap
from typing import Any


class MalformedError(Exception):
    """The bytes are not the FlatBuffer that was expected."""


class Budget:
    """Bounds the work on one file, since offsets that share a target can multiply it."""

    def __init__(self, items: int) -> None:
        self._left = items

    def spend(self, items: int) -> None:
        self._left -= items
        if self._left < 0:
            raise MalformedError("it describes more items than its size or etprof's limit allows")


class Region:
    """A range of a file that holds one FlatBuffer. Positions count from the range's start."""

    def __init__(self, data: bytes | mmap, start: int, size: int, budget: Budget) -> None:
        self._data, self._start, self.size, self.budget = data, start, size, budget

    def part(self, position: int, size: int) -> "Region":
        self._check(position, size)
        return Region(self._data, self._start + position, size, self.budget)

    def unpack(self, layout: str, position: int) -> tuple[Any, ...]:
        self._check(position, struct.calcsize(layout))
        return struct.unpack_from(layout, self._data, self._start + position)

    def has(self, position: int, magic: bytes) -> bool:
        fits = position + len(magic) <= self.size
        return fits and self.unpack(f"{len(magic)}s", position)[0] == magic

    def follow(self, position: int) -> int:
        offset: int = self.unpack("<I", position)[0]
        return position + offset

    def root(self) -> "Table":
        return Table(self, self.follow(0))

    def _check(self, position: int, size: int) -> None:
        if position < 0 or position + size > self.size:
            raise MalformedError("an offset points outside it")


class Table:
    """Fields are asked for by slot: their place in the schema, where a union takes two."""

    def __init__(self, region: Region, position: int) -> None:
        region.budget.spend(1)
        self._region, self._position = region, position
        self._vtable = position - region.unpack("<i", position)[0]
        self._slots = (region.unpack("<H", self._vtable)[0] - 4) // 2

    def has(self, slot: int) -> bool:
        return self._field(slot) is not None

    def number(self, slot: int, code: str) -> int:
        """An integer with this `struct` code; 0 if absent."""
        field = self._field(slot)
        return 0 if field is None else int(self._region.unpack("<" + code, field)[0])

    def double(self, slot: int) -> float:
        field = self._field(slot)
        return 0.0 if field is None else float(self._region.unpack("<d", field)[0])

    def numbers(self, slot: int, code: str) -> tuple[int, ...]:
        start, count = self._vector(slot)
        self._region.budget.spend(count)
        return self._region.unpack(f"<{count}{code}", start)

    def text(self, slot: int) -> str:
        start, count = self._vector(slot)
        self._region.budget.spend(count)
        return str(self._region.unpack(f"{count}s", start)[0], "utf-8", "replace")

    def blob(self, slot: int) -> Region:
        """A vector of bytes, which is not read."""
        return self._region.part(*self._vector(slot))

    def table(self, slot: int) -> "Table":
        field = self._field(slot)
        if field is None:
            raise MalformedError("a table is missing")
        return Table(self._region, self._region.follow(field))

    def union(self, slot: int) -> tuple[int, "Table"]:
        return self.number(slot, "B"), self.table(slot + 1)

    def tables(self, slot: int) -> list["Table"]:
        start, _ = self._vector(slot)
        offsets = enumerate(self.numbers(slot, "I"))
        return [Table(self._region, start + 4 * index + offset) for index, offset in offsets]

    def _field(self, slot: int) -> int | None:
        if slot >= self._slots:
            return None
        offset: int = self._region.unpack("<H", self._vtable + 4 + 2 * slot)[0]
        return self._position + offset if offset else None

    def _vector(self, slot: int) -> tuple[int, int]:
        field = self._field(slot)
        if field is None:
            return 0, 0
        start = self._region.follow(field)
        return start + 4, self._region.unpack("<I", start)[0]
