"""Where the time went in one method of one model: the result of analysing a trace."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from etprof._analysis.stats import Stats
from etprof._analysis.times.events import Role
from etprof._base.kinds import JUMP, UNNAMED, XnnpackEvent, readable_name
from etprof._trace import Capture, Method
from etprof._trace.arrays import Array
from etprof._trace.facts import Context, Generation, Shapes


@dataclass(frozen=True, eq=False)
class Inferences:
    """One entry for each run that has a `Method::execute`, in stored order."""

    #: What reports call it: its place among all the method's runs in the trace, from 1.
    number: Array
    #: The index into `Trace.runs`.
    trace_run: Array
    start_ns: Array
    duration_ns: Array
    thread: Array
    #: -1 where it was not measured.
    cpu_ns: Array
    failed: Array
    #: The method's first run since it was loaded. Without a trailer: the first after a load.
    first: Array
    #: The index into `Capture.contexts`, or -1.
    context: Array
    #: As in `Trace.runs`: -1 where they are not known.
    position: Array
    sequence: Array

    def __len__(self) -> int:
        return len(self.duration_ns)

    def take(self, indexes: Array) -> Inferences:
        return Inferences(**{name: column[indexes] for name, column in vars(self).items()})

    @property
    def steady(self) -> Array:
        """Which runs neither failed nor came first."""
        mask: Array = ~(self.failed | self.first)
        return mask

    @property
    def usual(self) -> Array:
        return self.usual_among(np.ones(len(self), np.bool_))

    def usual_among(self, chosen: Array) -> Array:
        """The steady ones among these runs, or the first runs if none is steady."""
        steady: Array = chosen & self.steady
        return steady if steady.any() else chosen & ~self.failed


@dataclass(frozen=True, eq=False)
class Timeline:
    """Every timed event, run by run and children before parents, trimmed so that all nest."""

    #: The events of run `n` are those from `bounds[n]` up to `bounds[n + 1]`.
    bounds: Array
    #: The index into `Profile.runs`.
    run: Array
    #: The index into `Profile.rows`.
    row: Array
    #: From the start of the run.
    start_ns: Array
    duration_ns: Array
    self_ns: Array
    #: 0 for `Method::execute`.
    depth: Array


@dataclass(frozen=True, eq=False)
class Row:
    """One event of one instruction, across the runs. Rows hash by identity."""

    #: Its place in `Profile.rows`, which are in order of first appearance.
    index: int
    #: As stored, such as "native_call_add.out" or "Convolution (NHWC, F32) IGEMM #2".
    name: str
    #: What to show for it, such as "add.out".
    label: str
    instruction_id: int
    role: Role
    #: The operator as its kernel or backend calls it, such as "addmm" or "Fully Connected".
    type: str
    #: The same for one operation on any backend, such as "matmul". Events that only wrap others
    #: are "framework", or "delegate" for a delegate's call.
    kind: str
    #: Numbers the events of one kind within one instruction and run, from 1.
    ordinal: int
    #: The instruction id of the delegate call that this is, or is inside; else None.
    partition: int | None
    xnnpack: XnnpackEvent | None
    #: The event's durations as stored, children included.
    time: Stats
    self_ns: int
    #: The indexes of its events in the timeline.
    events: Array = field(repr=False)

    @property
    def type_label(self) -> str:
        """What to show for its `type`."""
        return self.label if self.kind == UNNAMED else readable_name(self.type)

    @property
    def does_work(self) -> bool:
        """It is an operator: one of ExecuTorch's, a custom one, or one inside a delegate."""
        return self.role in ("operator", "kernel")

    @property
    def is_framework(self) -> bool:
        """It only wraps others, so its self time is ExecuTorch's overhead."""
        return self.role in ("run", "wrapper")

    @property
    def whole_microseconds(self) -> bool:
        """XNNPACK counts whole microseconds, so its zeros mean "under 1 µs"."""
        return self.xnnpack is not None


@dataclass(frozen=True)
class Measure:
    """An event that is no part of a run's time: a step of loading, or a backend's own value."""

    name: str
    instruction_id: int
    #: "ns" or "cycles" for a load. Else "gpu_ns", "estimated_ns", "us", "cycles", "bytes",
    #: "count", or "ticks" for a backend's own clock or unit.
    unit: str
    stats: Stats

    @property
    def label(self) -> str:
        return readable_name(self.name)


@dataclass(frozen=True)
class AllocatorUse:
    name: str
    allocations: int
    total_bytes: int
    largest_bytes: int
    #: The most that one run or load allocated.
    peak_run_bytes: int


@dataclass(frozen=True, eq=False)
class Profile:
    """One method of one model in one trace. `self_ns` over its rows adds up to `total_ns`.

    Rows cover every run that has a `Method::execute`, first and failed ones included.
    """

    source: str
    #: Both are None for a file that etprof did not write.
    capture: Capture | None
    method: Method | None
    #: "ns"; or "cycles" for a microcontroller's trace, in which every `_ns` here counts cycles.
    time_unit: Literal["ns", "cycles"]
    runs: Inferences
    #: What the capture counted of the runs that it timed, and a language model's replies.
    contexts: tuple[Context, ...]
    generations: tuple[Generation, ...]
    #: Runs that broke off before `Method::execute` ended. They are in nothing else.
    unfinished_runs: int
    rows: Sequence[Row]
    timeline: Timeline = field(repr=False)
    #: How long each load of the method took.
    load_ns: Sequence[int]
    loads: Sequence[Measure]
    values: Sequence[Measure]
    memory: Sequence[AllocatorUse]
    #: Logged values in the whole file, which the analysis does not look at.
    skipped_debug_events: int

    @property
    def total_ns(self) -> int:
        return int(self.runs.duration_ns.sum())

    @property
    def delegated_ns(self) -> int:
        return sum(row.self_ns for row in self.rows if row.partition is not None)

    @property
    def failed_runs(self) -> int:
        return int(self.runs.failed.sum()) + self.unfinished_runs

    @property
    def has_operators(self) -> bool:
        """False if only whole runs were timed, or the method only returns a constant."""
        return any(row.role != "run" for row in self.rows)

    @property
    def branches(self) -> bool:
        """It has control flow, so its runs need not do the same work."""
        return any(row.name == JUMP for row in self.rows)

    @property
    def stays_on_its_thread(self) -> bool:
        """All its work is done by the calling thread, which so has no cause to wait."""
        on_cpu = {row.partition for row in self.rows if row.xnnpack}
        # Any other delegate may wait for an accelerator, as may a run with no operators shown.
        known = self.has_operators and all(
            row.partition in on_cpu for row in self.rows if row.role == "delegate"
        )
        return known and self.method is not None and self.method.threads == 1

    @property
    def only_slow_runs(self) -> bool:
        return bool(self.capture and self.capture.slower_than_ns)

    @property
    def slow_runs(self) -> int:
        """How many were over the capture's threshold: those kept, and those then dropped."""
        threshold = self.capture.slower_than_ns if self.capture else 0
        return int((self.runs.duration_ns > threshold).sum()) + sum(
            c.dropped for c in self.contexts
        )

    @property
    def shapes(self) -> Shapes | None:
        """The shapes of the inputs, if they are known and every run had the same."""
        distinct = {context.shapes for context in self.contexts}
        return distinct.pop() if len(distinct) == 1 else None

    def self_by_run(self, *rows: Row) -> Array:
        """The summed self time of these rows in each run: an int64 for each of `runs`."""
        events = np.concatenate([np.empty(0, np.intp), *(row.events for row in rows)])
        line = self.timeline
        return np.bincount(line.run[events], line.self_ns[events], len(self.runs)).astype(np.int64)
