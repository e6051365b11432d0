"""A trace as columns. docs/python-api.md describes the public types."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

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
class Runs:
    """Loads and inferences in stored order. A file that etprof did not write has only `name`."""

    #: An index into `Trace.strings`, or -1. "Default" is a load and "Execute" an inference.
    name: NDArray[np.int32]
    #: An index into `Capture.methods`, or -1.
    method: NDArray[np.int64]
    #: The system's id of the calling thread, or 0.
    thread: NDArray[np.int64]
    #: That thread's CPU time, or -1.
    cpu_ns: NDArray[np.int64]
    #: ExecuTorch's error code; 0 is success.
    error: NDArray[np.int64]
    #: 0 for a method's first inference since it was loaded; -1 for a load or if unknown.
    sequence: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.name)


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


@dataclass(frozen=True)
class Method:
    """One method of one model, as it was loaded."""

    model: str
    fingerprint: str
    method: str
    threads: int


@dataclass(frozen=True)
class Capture:
    """What etprof's trailer says about the whole file."""

    capture_id: str = ""
    wall_clock_ns: int = 0
    level: str = "operators"
    sample_rate: float = 1.0
    slower_than_ns: int = 0
    dropped_runs: int = 0
    labels: Mapping[str, str] = field(default_factory=dict)
    methods: tuple[Method, ...] = ()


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
