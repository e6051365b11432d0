"""How a dataclass maps to a FlatBuffers table: fields take slots in the order of declaration."""

import dataclasses
from enum import IntEnum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

# A number's annotation gives its width, as a code of the `struct` module.
Int32 = Annotated[int, "i"]
UInt32 = Annotated[int, "I"]
Int64 = Annotated[int, "q"]
UInt64 = Annotated[int, "Q"]
Float32 = Annotated[float, "f"]
Float64 = Annotated[float, "d"]

Shape = Literal["scalar", "scalars", "string", "bytes", "table", "tables", "union"]


class Field(NamedTuple):
    name: str
    slot: int
    shape: Shape
    #: Of a scalar, or of each in a vector.
    code: str
    #: The enum, the table's dataclass, or the members of the union.
    types: tuple[Any, ...]
    #: The value of a field that is not stored.
    default: Any


@cache
def fields_of(table: type) -> tuple[Field, ...]:
    hints = get_type_hints(table, include_extras=True)
    fields, slot = [], 0
    for field in dataclasses.fields(table):
        shape, code, types = _describe(hints[field.name])
        default = field.default
        if default is dataclasses.MISSING:
            default = {"scalar": 0, "string": "", "bytes": b""}.get(shape)
        fields.append(Field(field.name, slot, shape, code, types, default))
        slot += 2 if shape == "union" else 1
    return tuple(fields)


def _describe(hint: Any) -> tuple[Shape, str, tuple[Any, ...]]:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return "scalar", arguments[1], (arguments[0],)
    if origin is list:
        shape, code, types = _describe(arguments[0])
        return "scalars" if shape == "scalar" else "tables", code, types
    if origin in (Union, UnionType):
        return _describe(arguments[0]) if NoneType in arguments else ("union", "B", arguments)
    if hint is bool or issubclass(hint, IntEnum):
        return "scalar", "?" if hint is bool else "b", (hint,)
    return "string" if hint is str else "bytes" if hint is bytes else "table", "", (hint,)
