"""Storing a table once when both XNNPACK and one of ExecuTorch's kernels read it.

ExecuTorch writes XNNPACK's weights as named segments, and its own kernels' weights into one segment
of constants, so a tied embedding is written twice. A segment is only an offset and a size. The
named one can therefore point into the constants, and its own bytes can be dropped.
"""

import struct

import flatbuffers.table

from etprof._base.flatbuffer import Table
from etprof._model import program_slots as slots
from etprof._model.storage import ModelFile, required

#: What ExecuTorch aligns each segment to.
_ALIGNMENT = 128
#: A smaller duplicate is not worth a search.
_LEAST_BYTES = 256
#: Where the extended header holds the segments' first byte and their total size.
_BASE_AT, _TOTAL_AT = 24, 32


def share_constants(model: bytes) -> bytearray:
    """The same .pte, without the named segments that repeat one of its constants."""
    file = ModelFile(model)
    root, data = file.root(), memoryview(model)
    base = file.unpack("Q", _BASE_AT)[0]
    segments = root.tables(slots.Program.segments)
    spans = [[t.scalar(field, "Q") for field in range(2)] for t in segments]
    # ExecuTorch writes the constants as the first segment.
    constants = required(root, slots.Program.constant_segment)
    starts = constants.scalars(slots.SubsegmentOffsets.offsets, "Q")
    named = root.tables(slots.Program.named_data)
    shareable = {entry.scalar(slots.NamedData.segment_index, "I") for entry in named}

    shared = bytearray(data[: base + spans[0][1]])
    for index, (offset, size) in enumerate(spans[1:], 1):
        content = data[base + offset : base + offset + size]
        places = starts if index in shareable and size >= _LEAST_BYTES else ()
        twins = (at for at in places if at + size <= spans[0][1])
        twin = next((at for at in twins if model.startswith(content, base + at)), None)
        if twin is None:
            shared += bytes(-len(shared) % _ALIGNMENT)
            spans[index][0] = len(shared) - base
            shared += content
        else:
            spans[index][0] = twin
    struct.pack_into("<Q", shared, _TOTAL_AT, len(shared) - base)

    # The schema says that segments are sorted by offset, so they are numbered again.
    order = sorted(range(len(spans)), key=lambda index: spans[index][0])
    for table, index in zip(segments[1:], order[1:], strict=True):
        _set(shared, table, slots.DataSegment.offset, "Q", spans[index][0])
        _set(shared, table, slots.DataSegment.size, "Q", spans[index][1])
    numbers = {old: new for new, old in enumerate(order)}
    for table, slot in _references(root):
        _set(shared, table, slot, "I", numbers[table.scalar(slot, "I")])
    return shared


def _references(root: Table) -> list[tuple[Table, int]]:
    """Each field that holds the number of a segment, other than that of the constants."""
    fields = slots.BackendDelegateDataReference
    blobs = [
        required(delegate, slots.BackendDelegate.processed)
        for plan in root.tables(slots.Program.execution_plan)
        for delegate in plan.tables(slots.ExecutionPlan.delegates)
    ]
    states = root.tables(slots.Program.mutable_data_segments)
    return [
        *((blob, fields.index) for blob in blobs if blob.scalar(fields.location, "B")),
        *((state, slots.SubsegmentOffsets.segment_index) for state in states),
        *((one, slots.NamedData.segment_index) for one in root.tables(slots.Program.named_data)),
    ]


def _set(model: bytearray, table: Table, slot: int, code: str, value: int) -> None:
    offset = flatbuffers.table.Table(model, table.at).Offset(4 + 2 * slot)
    assert offset, "A field that holds 0 is left out of the file, and none of these is 0."
    struct.pack_into(f"<{code}", model, table.at + offset, value)
