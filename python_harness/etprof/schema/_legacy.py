"""The legacy (2023) layout, as in schemas/etdump_legacy.fbs."""

from dataclasses import dataclass
from enum import Enum, IntEnum

from etprof.schema._fields import Float64, Int32, Int64, UInt32, UInt64


class ScalarType(IntEnum):
    BYTE = 0
    CHAR = 1
    SHORT = 2
    INT = 3
    LONG = 4
    FLOAT = 6
    DOUBLE = 7
    BOOL = 11
    QINT8 = 12
    QUINT8 = 13
    QINT32 = 14
    QUINT4X2 = 16
    QUINT2X4 = 17


class PROFILE_EVENT_ENUM(Enum):
    """The names of the runtime's own events."""

    RUN_MODEL = "Method::execute"
    OPERATOR_CALL = "OPERATOR_CALL"
    DELEGATE_CALL = "DELEGATE_CALL"
    LOAD_MODEL = "Program::load_method"


@dataclass
class Tensor:
    scalar_type: ScalarType
    sizes: list[Int32]
    strides: list[Int32]
    data: bytes


@dataclass
class Null:
    pass


@dataclass
class Int:
    int_val: Int64


@dataclass
class Bool:
    bool_val: bool


@dataclass
class Double:
    double_val: Float64


@dataclass
class String:
    string_val: str


@dataclass
class ContainerMetadata:
    """How a method's inputs and outputs are nested. It is not stored in a trace."""

    encoded_inp_str: str
    encoded_out_str: str


ValueUnion = Null | Int | Bool | Double | Tensor | String


@dataclass
class Value:
    val: ValueUnion


@dataclass
class DebugEvent:
    debug_handle: UInt64
    debug_entries: list[Value]


@dataclass
class DebugBlock:
    name: str
    debug_events: list[DebugEvent]


@dataclass
class Allocator:
    name: str


@dataclass
class ProfileEvent:
    name: str
    debug_handle: UInt64
    start_time: UInt64
    end_time: UInt64


@dataclass
class AllocationEvent:
    #: An index into the block's allocators.
    allocator_id: UInt32
    allocation_size: UInt64


@dataclass
class ProfileBlock:
    name: str
    allocators: list[Allocator]
    profile_events: list[ProfileEvent]
    allocation_events: list[AllocationEvent]


@dataclass
class RunData:
    debug_blocks: list[DebugBlock]
    profile_blocks: list[ProfileBlock]


@dataclass
class ETDump:
    version: UInt32
    run_data: list[RunData]
