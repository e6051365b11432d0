"""The layout of ExecuTorch 0.2 and later, as in schemas/etdump.fbs."""

from dataclasses import dataclass, field
from enum import IntEnum

from etprof.schema._fields import Float32, Int32, Int64, UInt32, UInt64
from etprof.schema._legacy import Allocator, Bool, Double, Int

__all__ = [
    "AllocationEvent",
    "Allocator",
    "Bool",
    "DebugEvent",
    "Double",
    "ETDump",
    "Event",
    "Float",
    "Int",
    "ProfileEvent",
    "RunData",
    "ScalarType",
    "Tensor",
    "TensorList",
    "Value",
    "ValueType",
]


class ScalarType(IntEnum):
    BYTE = 0
    CHAR = 1
    SHORT = 2
    INT = 3
    LONG = 4
    HALF = 5
    FLOAT = 6
    DOUBLE = 7
    BOOL = 11
    QINT8 = 12
    QUINT8 = 13
    QINT32 = 14
    BFLOAT16 = 15
    QUINT4X2 = 16
    QUINT2X4 = 17
    BITS16 = 22
    FLOAT8E5M2 = 23
    FLOAT8E4M3FN = 24
    FLOAT8E5M2FNUZ = 25
    FLOAT8E4M3FNUZ = 26
    UINT16 = 27
    UINT32 = 28
    UINT64 = 29


class ValueType(IntEnum):
    Null = 0
    Int = 1
    Bool = 2
    Float = 3
    Double = 4
    Tensor = 5
    TensorList = 6
    String = 7


@dataclass
class Tensor:
    scalar_type: ScalarType
    sizes: list[Int64]
    strides: list[Int64]
    #: Where its data is in the separate debug buffer.
    offset: Int64 = 0


@dataclass
class TensorList:
    tensors: list[Tensor]


@dataclass
class Float:
    float_val: Float32


@dataclass
class Value:
    """`val` says which of the other fields holds the value."""

    val: ValueType
    tensor: Tensor | None = None
    tensor_list: TensorList | None = None
    int_value: Int | None = None
    float_value: Float | None = None
    double_value: Double | None = None
    bool_value: Bool | None = None
    #: Whether it is an output of the method.
    output: Bool | None = None


@dataclass
class DebugEvent:
    chain_index: UInt64 = 0
    instruction_id: Int32 = -1
    debug_entry: Value | None = None
    delegate_debug_id_int: Int32 = -1
    delegate_debug_id_str: str | None = None
    name: str | None = None


@dataclass
class AllocationEvent:
    #: The place of its allocator in the run's list, from 1.
    allocator_id: Int32
    allocation_size: UInt64


@dataclass
class ProfileEvent:
    """A delegate's event has no name, but one of the two delegate ids."""

    name: str | None = None
    chain_index: Int32 = 0
    instruction_id: Int32 = -1
    delegate_debug_id_int: Int32 = -1
    delegate_debug_id_str: str | None = None
    delegate_debug_metadata: bytes | None = None
    start_time: UInt64 = 0
    end_time: UInt64 = 0


@dataclass
class Event:
    """One of the three is set."""

    profile_event: ProfileEvent | None = None
    allocation_event: AllocationEvent | None = None
    debug_event: DebugEvent | None = None


@dataclass
class RunData:
    name: str | None = None
    bundled_input_index: Int32 = -1
    allocators: list[Allocator] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)


@dataclass
class ETDump:
    version: UInt32 = 0
    run_data: list[RunData] = field(default_factory=list)
