"""Reads many small traces at once, since for one alone NumPy's overhead would be most work."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from etprof._trace.arrays import Array, number_combinations
from etprof._trace.columns import Allocations, Events
from etprof._trace.container import Container
from etprof._trace.facts import Capture, Runs
from etprof._trace.layouts import Content, read_joined
from etprof._trace.trace import Trace
from etprof._trace.trailer import load_trailer, named_methods, read_capture, read_runs


@dataclass(frozen=True)
class Member:
    index: int  #: among the containers
    capture: Capture
    runs: Runs
    run_range: range  #: in the joined content, as `event_range` is
    event_range: range


def read_alike(containers: Sequence[Container]) -> Iterator[tuple[list[Member], Trace]]:
    """Traces that list the same methods and did the same things, joined into one trace each.

    A joined trace has its members' runs in order, and no counts or allocations. Traces that etprof
    did not write are left out. Raises Refused or Damaged if any is damaged, without saying which.
    """
    content, counts = read_joined([container.buffer for container in containers])
    events = content.events
    run_ends = np.append(0, np.cumsum(counts)).tolist()
    event_ends = np.searchsorted(events.run, run_ends).tolist()
    _, steps = number_combinations(events.instruction_id, events.name, events.delegate_debug_id_str)
    groups: dict[Hashable, list[Member]] = {}
    orders: dict[bytes, tuple[int, ...]] = {}
    for index, container in enumerate(containers):
        own_runs = range(*run_ends[index : index + 2])
        own_events = range(*event_ends[index : index + 2])
        trailer = load_trailer(container.rest) or {}
        capture = read_capture(trailer)
        runs = read_runs(trailer, content.run_names[own_runs.start : own_runs.stop])
        if _names_every_method(capture, runs):
            # Another CPU has other microkernels, whose events are named and numbered otherwise.
            own_steps = steps[own_events.start : own_events.stop]
            if (order := orders.get(own_steps.tobytes())) is None:
                order = orders[own_steps.tobytes()] = tuple(dict.fromkeys(own_steps.tolist()))
            key = capture.methods, capture.level, order, max(runs.sequence.tolist(), default=-1) < 0
            groups.setdefault(key, []).append(Member(index, capture, runs, own_runs, own_events))
    for members in groups.values():
        yield members, _join(members, content)


def _names_every_method(capture: Capture, runs: Runs) -> bool:
    return bool(capture.methods) and -1 not in (*runs.method.tolist(), *named_methods(capture))


def _join(members: Sequence[Member], content: Content) -> Trace:
    def indexes(ranges: list[range]) -> Array:
        lengths = np.array([len(each) for each in ranges])
        shifts = np.array([each.start for each in ranges]) - (np.cumsum(lengths) - lengths)
        joined: Array = np.arange(lengths.sum()) + np.repeat(shifts, lengths)
        return joined

    chosen = indexes([member.event_range for member in members])
    events = {name: column[chosen] for name, column in vars(content.events).items()}
    runs_before = indexes([member.run_range for member in members])
    events["run"] = np.searchsorted(runs_before, events["run"]).astype(np.int32)
    runs = {
        name: np.concatenate([getattr(member.runs, name) for member in members])
        for name in vars(members[0].runs)
    }
    runs["context"][:] = -1
    return Trace(
        source="<several traces>",
        layout=content.layout,
        runs=Runs(**runs),
        events=Events(**events),
        allocations=Allocations(**{name: a[:0] for name, a in vars(content.allocations).items()}),
        strings=content.strings,
        blobs=content.blobs,
        debug_events=0,
        capture=replace(members[0].capture, contexts=(), generations=(), deaths=()),
    )
