"""Reading FlatBuffers one table at a time, with every offset checked.

The `flatbuffers` package trusts its input; files that users bring cannot be trusted.
"""

import struct
from mmap import mmap
from typing import Any

Bytes = bytes | bytearray | memoryview | mmap


class Damaged(Exception):
    """The bytes are not a FlatBuffer of the expected shape. Callers add the file and the fix."""


class Buffer:
    """Bytes, and a budget for reading them.

    Tables may point at each other any number of times, so a small file could describe an endless
    tree. Each table, string and vector that is read is charged to the budget.
    """

    def __init__(self, data: Bytes, passes: int = 16) -> None:
        self.data = data
        self._budget = passes * len(data) + (1 << 20)

    def root(self, at: int = 0) -> "Table":
        """The root table. `at` is where the buffer starts: 4 if it has a size prefix."""
        return Table(self, self.follow(at))

    def unpack(self, code: str, at: int, count: int = 1) -> tuple[Any, ...]:
        self.check(at, count * struct.calcsize("<" + code))
        return struct.unpack_from(f"<{count}{code}", self.data, at)

    def follow(self, at: int) -> int:
        (offset,) = self.unpack("I", at)
        if offset == 0:
            raise Damaged("an offset points at itself")
        return at + int(offset)

    def check(self, at: int, size: int) -> None:
        if at < 0 or at + size > len(self.data):
            raise Damaged("an offset points outside the data")

    def charge(self, size: int) -> None:
        self._budget -= size
        if self._budget < 0:
            raise Damaged("its offsets point at the same data again and again")


class Table:
    """One table. Fields are named by slot: their place in the schema, from 0; a union takes two.

    A `code` is one of the `struct` module's, such as "i", "Q" or "?".
    """

    __slots__ = ("_buffer", "_offsets", "at")

    def __init__(self, buffer: Buffer, at: int) -> None:
        vtable = at - buffer.unpack("i", at)[0]
        (vtable_size,) = buffer.unpack("H", vtable)
        if vtable_size < 4 or vtable_size % 2:
            raise Damaged("a table's list of fields is malformed")
        buffer.charge(vtable_size)
        self._buffer = buffer
        self.at = at
        self._offsets: tuple[int, ...] = buffer.unpack("H", vtable + 4, vtable_size // 2 - 2)

    def has(self, slot: int) -> bool:
        return slot < len(self._offsets) and self._offsets[slot] != 0

    def scalar(self, slot: int, code: str, default: Any = 0) -> Any:
        if not self.has(slot):
            return default
        return self._buffer.unpack(code, self.at + self._offsets[slot])[0]

    def table(self, slot: int) -> "Table | None":
        return Table(self._buffer, self._target(slot)) if self.has(slot) else None

    def span(self, slot: int, item_size: int = 1) -> tuple[int, int]:
        """Where a vector's items start and how many there are, without reading them."""
        if not self.has(slot):
            return 0, 0
        at = self._target(slot)
        (count,) = self._buffer.unpack("I", at)
        self._buffer.check(at + 4, count * item_size)
        return at + 4, count

    def tables(self, slot: int) -> "list[Table]":
        start, count = self.span(slot, 4)
        buffer = self._buffer
        return [Table(buffer, buffer.follow(start + 4 * index)) for index in range(count)]

    def table_at(self, slot: int, index: int) -> "Table":
        """One table of a vector, without reading the others."""
        start, count = self.span(slot, 4)
        if not 0 <= index < count:
            raise Damaged("an index points outside its vector")
        return Table(self._buffer, self._buffer.follow(start + 4 * index))

    def scalars(self, slot: int, code: str) -> tuple[Any, ...]:
        size = struct.calcsize("<" + code)
        start, count = self.span(slot, size)
        self._buffer.charge(count * size)
        return self._buffer.unpack(code, start, count)

    def blob(self, slot: int) -> bytes:
        start, count = self.span(slot)
        self._buffer.charge(count)
        return bytes(self._buffer.data[start : start + count])

    def string(self, slot: int, errors: str = "replace") -> str | None:
        return self.blob(slot).decode(errors=errors) if self.has(slot) else None

    def _target(self, slot: int) -> int:
        return self._buffer.follow(self.at + self._offsets[slot])
