"""A trace as columns. docs/formats.md describes the public types."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from etprof._trace.facts import Capture, Runs

Layout = Literal["current", "0.1", "legacy"]


@dataclass(frozen=True, eq=False)
class Events:
    """Profile events in stored order, with stored values. Text is an index into `Trace.strings`.

    -1 stands for an absent name, id or metadata. Not every backend stores nanoseconds in
    `start_time` and `end_time`: `Trace.units()` says what each event holds.
    """

    run: NDArray[np.int32]
    name: NDArray[np.int32]
    chain_index: NDArray[np.int32]
    instruction_id: NDArray[np.int64]
    delegate_debug_id_int: NDArray[np.int32]
    delegate_debug_id_str: NDArray[np.int32]
    #: An index into `Trace.blobs`.
    delegate_debug_metadata: NDArray[np.int32]
    start_time: NDArray[np.uint64]
    end_time: NDArray[np.uint64]

    def __len__(self) -> int:
        return len(self.run)


@dataclass(frozen=True, eq=False)
class Allocations:
    """Allocation events in stored order."""

    run: NDArray[np.int32]
    allocator_id: NDArray[np.int64]
    #: The allocator's name as an index into `Trace.strings`, or -1 if the run does not list it.
    allocator: NDArray[np.int32]
    allocation_size: NDArray[np.uint64]

    def __len__(self) -> int:
        return len(self.run)


@dataclass(frozen=True, eq=False)
class Columns:
    """The fields of a `Trace`, from which its views are computed."""

    #: The path that was read, or "<bytes>".
    source: str
    layout: Layout
    runs: Runs
    events: Events
    allocations: Allocations
    strings: tuple[str, ...]
    blobs: tuple[bytes, ...]
    #: How many debug events (logged values) there are. `etprof.schema` reads them.
    debug_events: int
    #: None for a file that etprof did not write.
    capture: Capture | None
