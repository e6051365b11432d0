"""What each event is, which inference it belongs to, and what its two numbers measure.

ETDump has one pair of fields, start and end, and backends put anything into it: the runtime's
clock, a GPU's, a count of cycles or of bytes. Only the first may be added to a run's time.
"""

import re
from dataclasses import dataclass

import numpy as np

from etprof._kinds import XnnpackEvent, xnnpack_event
from etprof._trace import limits
from etprof._trace.arrays import Array, factorize, first_of_each
from etprof._trace.columns import Columns, Events

RUN = "Method::execute"
OPERATOR_CALL = "OPERATOR_CALL"
DELEGATE_CALL = "DELEGATE_CALL"
OPERATOR_PREFIX = "native_call_"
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
    signature, first = _number_signatures(trace, from_delegate)
    names = _names(trace, first)
    cycles = trace.capture is None and any("EthosUBackend" in name for name in names)
    elapsed, closed = _elapsed(events)

    def named(*wanted: str) -> Array:
        matches = np.array([name in wanted for name in names], np.bool_) & ~from_delegate[first]
        return np.flatnonzero(matches[signature] & closed)

    roots = named(RUN)
    inference = _assign_inferences(trace, roots, from_delegate)
    loads = named(*LOAD_STEPS)
    inference[loads] = -1

    reported = np.flatnonzero(from_delegate)
    call = _next_in_run(events, reported, named(DELEGATE_CALL))
    call[events.instruction_id[call] != events.instruction_id[reported]] = -1
    outer = np.append(roots, -1)[inference[reported]]
    outer = np.where(outer >= 0, outer, _next_in_run(events, reported, loads))
    xnnpack = np.array([xnnpack_event(name) is not None for name in names], np.bool_)
    # XNNPACK's starts are made up, and may run a little past the call.
    window = np.where((call >= 0) & ~(xnnpack[signature[reported]] & (outer >= 0)), call, outer)
    start = events.start_time[reported]
    inside = (window >= 0) & (start - events.start_time[window] <= elapsed[window])
    inside &= (start != 0) | xnnpack[signature[reported]]
    votes = np.bincount(signature[reported], np.where(inside, 1, -1), len(names))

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


def _number_signatures(trace: Columns, from_delegate: Array) -> tuple[Array, Array]:
    """Each event's signature, numbered in order of first appearance, and those first events."""
    events = trace.events
    label = events.name.astype(np.int64) + 1
    if from_delegate.any():
        text = np.where(events.name >= 0, events.name, events.delegate_debug_id_str)
        label = np.where(from_delegate, len(trace.strings) + 1 + text, label)
        numbered = np.flatnonzero(from_delegate & (text < 0))
        _, number = factorize(events.delegate_debug_id_int[numbered])
        label[numbered] = 2 * len(trace.strings) + 1 + number
    instructions, instruction = factorize(events.instruction_id)
    label *= len(instructions)
    label += instruction
    keys, signature = factorize(label)
    limits.check_count(len(keys), limits.MAX_SIGNATURES, "different events")
    first = first_of_each(signature, len(keys))
    rank = np.argsort(np.argsort(first))
    return rank[signature], np.sort(first)


def _names(trace: Columns, at: Array) -> list[str]:
    events = trace.events
    texts = np.where(events.name[at] >= 0, events.name[at], events.delegate_debug_id_str[at])
    return [
        trace.strings[text] if text >= 0 else "" if number == -1 else str(number)
        for text, number in zip(
            texts.tolist(), events.delegate_debug_id_int[at].tolist(), strict=True
        )
    ]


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
        after, before = np.append(roots, -1)[following], np.append(roots, -1)[following - 1]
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
    found = np.append(candidates, -1)[np.searchsorted(candidates, at)]
    return np.where(events.run[found] == events.run[at], found, -1)


def _own_unit(trace: Columns, name: str, first: int, votes: float) -> str | None:
    if suffix := _UNIT_SUFFIX.search(name):  # QNN
        return suffix[1]
    if name.startswith("{") and '"kernel_name"' in name:  # a Vulkan shader
        return "gpu_ns"
    metadata = trace.events.delegate_debug_metadata[first]
    if metadata >= 0 and b'"estimatedCost"' in trace.blobs[metadata][:65536]:  # Core ML
        return "estimated_ns"
    return None if votes > 0 else "ticks"
