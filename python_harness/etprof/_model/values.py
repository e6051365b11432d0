"""A method's values: its inputs, outputs, weights, state and everything in between."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from etprof._base.flatbuffer import Damaged, Table
from etprof._model import program_slots as slots
from etprof._model.storage import KERNELS, STATE, ModelFile, Weight, required
from etprof._model.tensors import DTYPES, MAX_RANK, TensorInfo

#: The union KernelTypes, in order.
VALUE_KINDS = (
    "none", "none", "int", "bool", "double", "tensor", "string", "int list", "double list",
    "bool list", "tensor list", "optional tensor list",
)  # fmt: skip
_SCALARS: dict[str, Callable[[Table], bool | int | float | str]] = {
    "int": lambda fields: fields.scalar(slots.Int.int_val, "q"),
    "bool": lambda fields: fields.scalar(slots.Bool.bool_val, "B") != 0,
    "double": lambda fields: fields.scalar(slots.Double.double_val, "d", 0.0),
    "string": lambda fields: fields.string(slots.String.string_val) or "",
}


class Allocation(NamedTuple):
    """A place in the memory that the export planned."""

    arena: int  #: an index into the method's `arenas`
    offset: int


@dataclass(frozen=True)
class Value:
    index: int  #: its place among the method's values, by which instructions name it
    kind: str  #: "tensor", "int", "bool", "double", "string", "none", one of the lists or "unknown"
    tensor: TensorInfo | None = None
    scalar: bool | int | float | str | None = None  #: the value that the export saw
    members: tuple[int, ...] = ()  #: of a list of tensors or ints: their indexes, or -1 for None
    #: None for a constant, a view of another tensor, and memory that the caller gives.
    allocation: Allocation | None = None
    weight: Weight | None = None  #: what it holds from the start
    name: str | None = None  #: of a buffer or an external weight, if the export kept it


def read_value(index: int, value: Table, file: ModelFile) -> Value:
    variant = value.scalar(slots.EValue.val_type, "B")
    kind = VALUE_KINDS[variant] if variant < len(VALUE_KINDS) else "unknown"
    if kind in ("none", "unknown", "double list", "bool list"):
        return Value(index, kind)
    fields = required(value, slots.EValue.val)
    if kind == "tensor":
        return _read_tensor(index, fields, file)
    if kind in _SCALARS:
        return Value(index, kind, scalar=_SCALARS[kind](fields))
    if kind == "int list":
        return Value(index, kind, members=fields.scalars(slots.IntList.items, "q"))
    return Value(index, kind, members=fields.scalars(slots.TensorList.items, "i"))


def read_allocation(details: Table | None) -> Allocation | None:
    if details is None:
        return None
    fields = slots.AllocationDetails
    low = details.scalar(fields.memory_offset_low, "I")
    high = details.scalar(fields.memory_offset_high, "I")
    # The file's ids start at 1: 0 once meant constants.
    return Allocation(details.scalar(fields.memory_id, "I") - 1, high << 32 | low)


def _read_tensor(index: int, table: Table, file: ModelFile) -> Value:
    fields, extras = slots.Tensor, slots.ExtraTensorInfo
    shape, order = table.scalars(fields.sizes, "i"), table.scalars(fields.dim_order, "B")
    if len(shape) > MAX_RANK or min(shape, default=0) < 0 or sorted(order) != [*range(len(shape))]:
        raise Damaged("a tensor has an impossible shape")
    code = table.scalar(fields.scalar_type, "b")
    dynamic = table.scalar(fields.shape_dynamism, "B") != 0
    tensor = TensorInfo(DTYPES.get(code, f"type{code}"), shape, dynamic)
    allocation = read_allocation(table.table(fields.allocation_info))
    extra = table.table(fields.extra_tensor_info)
    name = extra.string(extras.fully_qualified_name) if extra else None

    place: int | str | None = None
    stored_as = table.scalar(fields.data_buffer_idx, "I")
    if extra and extra.scalar(extras.location, "B"):
        place = name or ""
    elif stored_as and allocation:
        segment = extra.scalar(extras.mutable_data_segments_idx, "Q") if extra else 0
        place = file.initial_state(segment, stored_as)
    elif stored_as:
        place = file.constant(stored_as)
    user = STATE if allocation else KERNELS
    weight = None if place is None else Weight(user, tensor.nbytes, place, tensor)
    return Value(index, "tensor", tensor, allocation=allocation, weight=weight, name=name)
