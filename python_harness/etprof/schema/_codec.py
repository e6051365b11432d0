"""Dataclasses from FlatBuffers tables, and back."""

import struct
from contextlib import suppress
from typing import Any, TypeVar, cast

import flatbuffers

from etprof._base.flatbuffer import Buffer, Damaged, Table
from etprof.schema._fields import Field, fields_of

T = TypeVar("T")

_WRITERS = {
    "?": "Bool",
    "b": "Int8",
    "B": "Uint8",
    "i": "Int32",
    "I": "Uint32",
    "q": "Int64",
    "Q": "Uint64",
    "f": "Float32",
    "d": "Float64",
}


class Decoder:
    def __init__(self, data: memoryview) -> None:
        self.root = Buffer(data).root()
        self._seen = bytearray(len(data) // 4 + 1)
        # Only a few repeats are allowed for each distinct table. Otherwise a small file whose
        # offsets share tables could decode to gigabytes.
        self._repeats_left = 1 << 14

    def decode(self, table: Table, kind: type[T]) -> T:
        self._repeats_left += -1 if self._seen[table.at // 4] else 4
        self._seen[table.at // 4] = 1
        if self._repeats_left < 0:
            raise Damaged("its offsets point at the same tables again and again")
        fields = fields_of(cast(type, kind))
        return kind(*[self._field(table, field) for field in fields])

    def _field(self, table: Table, field: Field) -> Any:
        _, slot, shape, code, types, default = field
        if shape == "scalar":
            value = table.scalar(slot, code, default)
            if code in "b?":
                with suppress(ValueError):  # a code that the enum lacks stays a number
                    return types[0](value)
            return value
        if shape == "scalars":
            return list(table.scalars(slot, code))
        if shape == "tables":
            return [self.decode(item, types[0]) for item in table.tables(slot)]
        if shape == "union":
            member, content = table.scalar(slot, code), table.table(slot + 1)
            if member > len(types):
                raise Damaged("a value has an unknown type")
            return self.decode(content, types[member - 1]) if member and content else None
        if not table.has(slot):
            return default
        if shape == "table":
            content = table.table(slot)
            return content and self.decode(content, types[0])
        return table.blob(slot) if shape == "bytes" else table.string(slot, "surrogateescape")


def encode(root: Any, identifier: bytes, size_prefixed: bool) -> bytes:
    builder = flatbuffers.Builder()
    # The builder compares with defaults by ==, which would turn -0.0 into 0.0.
    builder.ForceDefaults(True)
    finish = builder.FinishSizePrefixed if size_prefixed else builder.Finish
    finish(_encode_table(builder, root, (type(root),)), identifier)
    return bytes(builder.Output())


def _encode_table(builder: Any, table: Any, allowed: tuple[type, ...]) -> int:
    if type(table) not in allowed:
        names = " or ".join(kind.__name__ for kind in allowed)
        raise TypeError(f"expected this layout's {names}, not {type(table).__name__}")
    kind: type = type(table)
    fields = fields_of(kind)
    stored = [(f, value) for f in fields if (value := getattr(table, f.name)) is not None]
    offsets = {f.name: _encode_field(builder, f, v) for f, v in stored if f.shape != "scalar"}
    builder.StartObject(2 * len(fields))
    for field, value in stored:
        if field.shape == "union":
            builder.PrependUint8Slot(field.slot, field.types.index(type(value)) + 1, 0)
            builder.PrependUOffsetTRelativeSlot(field.slot + 1, offsets[field.name], 0)
        elif field.shape != "scalar":
            builder.PrependUOffsetTRelativeSlot(field.slot, offsets[field.name], 0)
        elif field.code in "fd" or value != field.default:
            getattr(builder, f"Prepend{_WRITERS[field.code]}Slot")(field.slot, value, field.default)
    return int(builder.EndObject())


def _encode_field(builder: Any, field: Field, value: Any) -> int:
    if field.shape == "string":
        return int(builder.CreateSharedString(str.encode(value, errors="surrogateescape")))
    if field.shape == "bytes":
        return int(builder.CreateByteVector(value))
    if field.shape in ("table", "union"):
        return _encode_table(builder, value, field.types)
    if field.shape == "tables":
        value = [_encode_table(builder, item, field.types) for item in value]
    size = struct.calcsize("<" + (field.code or "I"))
    prepend = getattr(builder, f"Prepend{_WRITERS.get(field.code, 'UOffsetTRelative')}")
    builder.StartVector(size, len(value), size)
    for item in reversed(value):
        prepend(item)
    return int(builder.EndVector())
