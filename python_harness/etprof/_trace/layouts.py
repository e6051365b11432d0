"""The three ETDump layouts, each read into the same columns. schemas/ has their definitions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from etprof._base.flatbuffer import Damaged
from etprof._trace import limits
from etprof._trace.arrays import Array, empty_columns
from etprof._trace.columns import Allocations, Events, Layout
from etprof._trace.pool import Pool
from etprof._trace.tables import JoinedMemory, Memory, Tables, Vectors, refuse_repeats

_EVENT_TYPES = {
    "run": np.int32,
    "name": np.int32,
    "chain_index": np.int32,
    "instruction_id": np.int64,
    "delegate_debug_id_int": np.int32,
    "delegate_debug_id_str": np.int32,
    "delegate_debug_metadata": np.int32,
    "start_time": np.uint64,
    "end_time": np.uint64,
}
_ALLOCATION_TYPES = {
    "run": np.int32,
    "allocator_id": np.int64,
    "allocator": np.int32,
    "allocation_size": np.uint64,
}


@dataclass(frozen=True)
class Content:
    layout: Layout
    run_names: Array
    events: Events
    allocations: Allocations
    strings: tuple[str, ...]
    blobs: tuple[bytes, ...]
    debug_events: int


def read_content(buffer: memoryview) -> Content:
    """Read whichever layout this is. They share identifier and version; only structure differs."""
    memory = Memory(buffer)
    root = Tables.root(memory)
    if version := int(root.scalar(0, "<u4")[0]):
        raise limits.Refused(
            f"it says it is ETDump version {version}, and this etprof reads version 0. "
            "If the file is not damaged, upgrade etprof."
        )
    run_vector = root.vectors(1)
    limits.check_count(run_vector.total, limits.MAX_RUNS, "runs")
    _, runs = run_vector.all()
    if runs.any_has(3) or not len(runs):
        return _Reader(memory).runs(runs, "current")
    likeliest: Layout = "0.1" if runs.any_has(2) else "legacy"
    try:
        reader = _Reader(memory)
        return reader.runs(runs, "0.1") if likeliest == "0.1" else reader.legacy(runs)
    except Damaged:
        # Runs with no events leave out the slots that tell the layouts apart.
        content = _Reader(memory).runs(runs, "current")
        if (content.run_names < 0).any() or not all(
            len(text) > 1 and text.isprintable() for text in content.strings
        ):
            raise
        return content


def read_joined(buffers: Sequence[memoryview]) -> tuple[Content, Array]:
    """The runs of several traces in the current layout, and how many each trace has."""
    memory = JoinedMemory(buffers)
    roots = Tables(memory, memory.follow(memory.starts))
    run_vectors = roots.vectors(1)
    _, runs = run_vectors.all()
    if roots.scalar(0, "<u4").any() or len(runs.targets(3)[1]) < len(runs):
        raise limits.Refused("they are not all in the current layout.")
    return _Reader(memory).runs(runs, "current"), run_vectors.counts


class _Columns:
    """Columns that are filled a piece at a time. Memory that stays unfilled is never touched."""

    def __init__(self, types: Mapping[str, type], capacity: int) -> None:
        self._columns = dict(zip(types, empty_columns(capacity, *types.values()), strict=True))
        self._size = 0

    def append(self, count: int, **values: Array | int) -> None:
        for key, column in self._columns.items():
            column[self._size : self._size + count] = values.get(key, -1)
        self._size += count

    def finish(self) -> dict[str, Array]:
        return {key: column[: self._size] for key, column in self._columns.items()}


class _Reader:
    def __init__(self, memory: Memory) -> None:
        self._strings = Pool(memory, text=True)
        self._blobs = Pool(memory, text=False)

    def runs(self, runs: Tables, layout: Layout) -> Content:
        allocators = runs.vectors(2 if layout == "current" else 1)
        stored = runs.vectors(3 if layout == "current" else 2)
        self._start(stored.total, stored.total, allocators)
        debug_events = 0
        for run, wrappers in stored.pieces():
            present, profile = wrappers.children(0)
            refuse_repeats(profile.at)
            self._events.append(
                len(profile),
                run=run[present],
                name=self._strings.column(profile, 0),
                chain_index=profile.scalar(1, "<i4"),
                instruction_id=profile.scalar(2, "<i4", -1),
                delegate_debug_id_int=profile.scalar(3, "<i4", -1),
                delegate_debug_id_str=self._strings.column(profile, 4),
                delegate_debug_metadata=self._blobs.column(profile, 5),
                start_time=profile.scalar(6, "<u8"),
                end_time=profile.scalar(7, "<u8"),
            )
            present, allocations = wrappers.children(1)
            self._add_allocations(run[present], allocations, "<i4", first_id=1)
            debug_events += len(wrappers.children(2)[1])
        return self._finish(layout, runs, debug_events)

    def legacy(self, runs: Tables) -> Content:
        """Each profile block becomes a run, and a debug handle the instruction id."""
        debug_blocks, profile_blocks = runs.vectors(0), runs.vectors(1)
        limits.check_count(debug_blocks.total + profile_blocks.total, limits.MAX_RUNS, "blocks")
        debug_events = debug_blocks.all()[1].vectors(1).total
        _, blocks = profile_blocks.all()
        events, allocations = blocks.vectors(2), blocks.vectors(3)
        self._start(events.total, allocations.total, blocks.vectors(1))
        for block, profile in events.pieces():
            self._events.append(
                len(profile),
                run=block,
                name=self._strings.column(profile, 0),
                chain_index=0,
                instruction_id=profile.scalar(1, "<i8"),
                start_time=profile.scalar(2, "<u8"),
                end_time=profile.scalar(3, "<u8"),
            )
        for block, tables in allocations.pieces():
            self._add_allocations(block, tables, "<u4", first_id=0)
        return self._finish("legacy", blocks, debug_events)

    def _start(self, events: int, allocations: int, allocators: Vectors) -> None:
        limits.check_count(max(events, allocations, allocators.total), limits.MAX_EVENTS, "events")
        self._events = _Columns(_EVENT_TYPES, events)
        self._allocations = _Columns(_ALLOCATION_TYPES, allocations)
        self._allocators = allocators
        names = [self._strings.column(tables, 0) for _, tables in allocators.pieces()]
        self._allocator_names = np.concatenate([*names, [-1]])

    def _add_allocations(self, run: Array, tables: Tables, id_type: str, first_id: int) -> None:
        ids = tables.scalar(0, id_type).astype(np.int64)
        index = ids - first_id
        listed = (index >= 0) & (index < self._allocators.counts[run])
        self._allocations.append(
            len(tables),
            run=run,
            allocator_id=ids,
            allocator=self._allocator_names[
                np.where(listed, self._allocators.firsts[run] + index, -1)
            ],
            allocation_size=tables.scalar(1, "<u8"),
        )

    def _finish(self, layout: Layout, runs: Tables, debug_events: int) -> Content:
        run_names = self._strings.column(runs, 0)
        return Content(
            layout,
            run_names,
            Events(**self._events.finish()),
            Allocations(**self._allocations.finish()),
            tuple(text.decode(errors="backslashreplace") for text in self._strings.values),
            self._blobs.values,
            debug_events,
        )
