"""The fields of ExecuTorch's program.fbs and flat_tensor.fbs, by name.

A field's slot is its place in its table, and a union takes two. New releases only append, so a
table may stop after the last field that is read. A test holds these to the installed schemas.
"""


class Program:
    version, execution_plan, constant_buffer, backend_delegate_data, segments = range(5)
    constant_segment, mutable_data_segments, named_data = range(5, 8)


class FlatTensor:
    version, segments, named_data = range(3)


class Buffer:
    storage = 0


class BackendDelegateInlineData:
    data = 0


class DataSegment:
    offset, size = range(2)


class SubsegmentOffsets:
    segment_index, offsets = range(2)


class NamedData:
    key, segment_index = range(2)


class ExecutionPlan:
    name, container_meta_type, values, inputs, outputs, chains, operators, delegates = range(8)
    non_const_buffer_sizes = 8


class Chain:
    inputs, outputs, instructions = range(3)


class Operator:
    name, overload = range(2)


class BackendDelegate:
    id, processed = range(2)


class BackendDelegateDataReference:
    location, index = range(2)


class Instruction:
    instr_args_type, instr_args = range(2)


class KernelCall:
    op_index, args = range(2)


class DelegateCall:
    delegate_index, args, scratch = range(3)


class DelegateScratch:
    allocation, size = range(2)


class MoveCall:
    move_from, move_to = range(2)


class JumpFalseCall:
    cond_value_index, destination_instruction = range(2)


class EValue:
    val_type, val = range(2)


class Int:
    int_val = 0


class Bool:
    bool_val = 0


class Double:
    double_val = 0


class String:
    string_val = 0


class IntList:
    items = 0


class TensorList:
    items = 0


class Tensor:
    scalar_type, storage_offset, sizes, dim_order, requires_grad, data_buffer_idx = range(6)
    allocation_info, layout, shape_dynamism, extra_tensor_info = range(6, 10)


class AllocationDetails:
    memory_id, memory_offset_low, memory_offset_high = range(3)


class ExtraTensorInfo:
    mutable_data_segments_idx, fully_qualified_name, location = range(3)
