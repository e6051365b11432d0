"""What each event is, which inference it belongs to, and what its two numbers measure.

ETDump has one pair of fields, start and end, and backends put anything into it: the runtime's
clock, a GPU's, a count of cycles or of bytes. Only the first may be added to a run's time.
"""

import re
from dataclasses import dataclass

import numpy as np

from etprof._base.kinds import XnnpackEvent, xnnpack_event
from etprof._trace import limits
from etprof._trace.arrays import Array, first_of_each, number_combinations
from etprof._trace.columns import Columns, Events

RUN = "Method::execute"
OPERATOR_CALL = "OPERATOR_CALL"
DELEGATE_CALL = "DELEGATE_CALL"
LOAD_STEPS = ("Program::load_method", "Method::init", "Program::load")

_UNIT_SUFFIX = re.compile(r"\((us|bytes|count|cycles)\)$")
_WRAP = np.uint64(1 << 32)


@dataclass(frozen=True)
class Signature:
    """What the events of one name and instruction have in common."""

    name: str
    instruction_id: int
    #: A backend reported it, under one of the delegate ids.
    from_delegate: bool
    #: It is outside every chain of instructions, so `instruction_id` means nothing.
    from_framework: bool
    #: The unit, if it is not measured on the runtime's clock.
    own_unit: str | None

    @property
    def xnnpack(self) -> XnnpackEvent | None:
        return xnnpack_event(self.name) if self.from_delegate else None


@dataclass(frozen=True)
class IdentifiedEvents:
    signatures: list[Signature]
    #: The unit of the runtime's clock: "ns" or "cycles".
    time_unit: str
    #: For each event: its index into `signatures`, and end minus start.
    signature: Array
    elapsed: Array
    #: For each event: false if it began and never ended, so that `elapsed` means nothing.
    closed: Array
    #: The `Method::execute` events, and each event's index among them or -1.
    roots: Array
    inference: Array
    #: The events that delegates reported inside a `DELEGATE_CALL`, and that call's event.
    kernels: Array
    kernel_calls: Array


def identify_events(trace: Columns) -> IdentifiedEvents:
    events = trace.events
    from_delegate = (events.delegate_debug_id_str >= 0) | (events.delegate_debug_id_int != -1)
    text = np.where(events.name >= 0, events.name, events.delegate_debug_id_str)
    signature, first = _number_signatures(events, from_delegate, text)
    names = [
        trace.strings[index] if index >= 0 else "" if number == -1 else str(number)
        for index, number in zip(
            text[first].tolist(), events.delegate_debug_id_int[first].tolist(), strict=True
        )
    ]
    cycles = trace.capture is None and any("EthosUBackend" in name for name in names)
    elapsed, closed = _elapsed(events)

    def named(*wanted: str) -> Array:
        matches = np.array([name in wanted for name in names], np.bool_) & ~from_delegate[first]
        return np.flatnonzero(matches[signature] & closed)

    roots, loads = named(RUN), named(*LOAD_STEPS)
    inference = _assign_inferences(trace, roots, from_delegate)
    inference[loads] = -1

    # For each event that a backend reported: its call, and its inference or step of loading.
    reported = np.flatnonzero(from_delegate)
    call = _next_in_run(events, reported, named(DELEGATE_CALL))
    call[events.instruction_id[call] != events.instruction_id[reported]] = -1
    outer = _look_up(roots, inference[reported])
    outer = np.where(outer >= 0, outer, _next_in_run(events, reported, loads))
    is_xnnpack = np.array([xnnpack_event(name) is not None for name in names], np.bool_)
    on_clock = _start_inside(
        events, elapsed, reported, call, outer, is_xnnpack[signature[reported]]
    )
    votes = np.bincount(signature[reported], np.where(on_clock, 1, -1), len(names))

    signatures = [
        Signature(
            name,
            instruction,
            delegate,
            from_framework=bool(events.chain_index[at] < 0),
            own_unit=_own_unit(trace, name, at, vote) if delegate else None,
        )
        for name, instruction, delegate, at, vote in zip(
            names,
            events.instruction_id[first].tolist(),
            from_delegate[first].tolist(),
            first.tolist(),
            votes.tolist(),
            strict=True,
        )
    ]
    return IdentifiedEvents(
        signatures,
        "cycles" if cycles else "ns",
        signature,
        elapsed,
        closed,
        roots,
        inference,
        reported[call >= 0],
        call[call >= 0],
    )


def since(start: Array, origin: Array) -> Array:
    """`start - origin` as signed numbers, across one wrap of a 32-bit counter."""
    offset: Array = (start - origin).view(np.int64)
    wrapped = np.flatnonzero(offset < -(1 << 31))
    offset[wrapped[origin[wrapped] < _WRAP]] += 1 << 32
    return offset


def _number_signatures(events: Events, from_delegate: Array, text: Array) -> tuple[Array, Array]:
    """Each event's signature, numbered in order of first appearance, and those first events."""
    number = np.where(text < 0, events.delegate_debug_id_int, -1)
    count, signature = number_combinations(from_delegate, text, number, events.instruction_id)
    limits.check_count(count, limits.MAX_SIGNATURES, "different events")
    first = first_of_each(signature, count)
    rank = np.argsort(np.argsort(first))
    return rank[signature], np.sort(first)


def _start_inside(
    events: Events, elapsed: Array, reported: Array, call: Array, outer: Array, is_xnnpack: Array
) -> Array:
    """Which reported events start inside their call, as those on the runtime's clock do."""
    # XNNPACK's starts are made up, and may run a little past the call.
    by_outer = (call < 0) | (is_xnnpack & (outer >= 0))
    window = np.where(by_outer, outer, call)
    start = events.start_time[reported]
    inside: Array = (window >= 0) & (start - events.start_time[window] <= elapsed[window])
    inside &= (start != 0) | is_xnnpack
    return inside


def _elapsed(events: Events) -> tuple[Array, Array]:
    elapsed = events.end_time - events.start_time
    closed = np.ones(len(events), np.bool_)
    backwards = np.flatnonzero(events.end_time < events.start_time)
    # An end before the start is one wrap of a 32-bit counter, or an event that never ended.
    wrapped = (events.start_time[backwards] < _WRAP) & (events.end_time[backwards] != 0)
    elapsed[backwards] = np.where(wrapped, elapsed[backwards] + _WRAP, 0)
    closed[backwards] = wrapped
    return elapsed, closed


def _assign_inferences(trace: Columns, roots: Array, from_delegate: Array) -> Array:
    events = trace.events
    root_of_run = np.full(len(trace.runs), -1, np.int32)
    root_of_run[events.run[roots]] = np.arange(len(roots))
    inference: Array = root_of_run[events.run]
    if (np.diff(events.run[roots]) == 0).any():
        # Old writers put many inferences in one block, and some store parents first.
        following = np.searchsorted(roots, np.arange(len(events)))
        after, before = _look_up(roots, following), _look_up(roots, following - 1)
        has_after = (after >= 0) & (events.run[after] == events.run)
        has_before = (before >= 0) & (events.run[before] == events.run)
        fits_after = from_delegate | (events.start_time >= events.start_time[after])
        chosen = np.where(has_after & (fits_after | ~has_before), following, following - 1)
        inference = np.where(inference >= 0, chosen, -1).astype(np.int32)
    if trace.layout == "legacy" and len(roots):  # it has no block of its own for loading
        start = events.start_time[roots][inference]
        inference[(events.start_time < start) & (events.end_time <= start)] = -1
    return inference


def _next_in_run(events: Events, at: Array, candidates: Array) -> Array:
    """For each event, the first candidate that is stored after it in its run, or -1."""
    found = _look_up(candidates, np.searchsorted(candidates, at))
    return np.where(events.run[found] == events.run[at], found, -1)


def _look_up(values: Array, indexes: Array) -> Array:
    """`values[indexes]`, with -1 for an index that is just outside either end."""
    found: Array = np.append(values, -1)[indexes]
    return found


def _own_unit(trace: Columns, name: str, first: int, votes: float) -> str | None:
    if suffix := _UNIT_SUFFIX.search(name):  # QNN
        return suffix[1]
    if name.startswith("{") and '"kernel_name"' in name:  # a Vulkan shader
        return "gpu_ns"
    metadata = trace.events.delegate_debug_metadata[first]
    if metadata >= 0 and b'"estimatedCost"' in trace.blobs[metadata][:65536]:  # Core ML
        return "estimated_ns"
    return None if votes > 0 else "ticks"
