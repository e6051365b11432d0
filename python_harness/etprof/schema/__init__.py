"""ETDump as dataclasses, for building a trace or reading its logged values.

The names here are those of the legacy (2023) layout; `etprof.schema.current` has today's. To read
timings, `etprof.read` is far quicker.
"""

from etprof.schema import current
from etprof.schema._io import deserialize, serialize
from etprof.schema._legacy import (
    PROFILE_EVENT_ENUM,
    AllocationEvent,
    Allocator,
    Bool,
    ContainerMetadata,
    DebugBlock,
    DebugEvent,
    Double,
    ETDump,
    Int,
    Null,
    ProfileBlock,
    ProfileEvent,
    RunData,
    ScalarType,
    String,
    Tensor,
    Value,
    ValueUnion,
)

__all__ = [
    "PROFILE_EVENT_ENUM",
    "AllocationEvent",
    "Allocator",
    "Bool",
    "ContainerMetadata",
    "DebugBlock",
    "DebugEvent",
    "Double",
    "ETDump",
    "Int",
    "Null",
    "ProfileBlock",
    "ProfileEvent",
    "RunData",
    "ScalarType",
    "String",
    "Tensor",
    "Value",
    "ValueUnion",
    "current",
    "deserialize",
    "serialize",
]
