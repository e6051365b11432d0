"""The one analysis of a trace, on which every report is built."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from etprof._analysis.stats import summarize_groups
from etprof._analysis.times.memory import memory_by_allocator
from etprof._analysis.times.methods import runs_by_method
from etprof._analysis.times.profile import Inferences, Measure, Profile
from etprof._analysis.times.rows import make_rows
from etprof._trace import Capture, Method, Trace, limits
from etprof._trace.arrays import Array, factorize, group_order
from etprof._trace.facts import Context, Generation
from etprof._trace.identify import DELEGATE_CALL, LOAD_STEPS, OPERATOR_CALL, identify_events

#: Sums below this are exact in a double. In nanoseconds it is over a hundred days.
_MAX_TIME = 1 << 53

_Fact = TypeVar("_Fact", Context, Generation)


def analyse(trace: Trace) -> list[Profile]:
    """One profile for each method of each model, in order of first appearance.

    Methods that were only counted come last. A trace with none gives one empty profile.
    Raises EtprofError on impossible times.
    """
    with limits.blaming(trace.source):
        return _Analysis(trace).profiles()


def _by_method(capture: Capture, facts: Sequence[_Fact]) -> dict[Method | None, list[_Fact]]:
    """Those past the trace's limit of methods belong to none."""
    found: dict[Method | None, list[_Fact]] = {}
    for fact in facts:
        if fact.method >= 0:
            found.setdefault(capture.methods[fact.method], []).append(fact)
    return found


class _Analysis:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        capture = trace.capture or Capture()
        self._contexts = _by_method(capture, capture.contexts)
        self._generations = _by_method(capture, capture.generations)
        self._identified = identified = identify_events(trace)
        signatures, run_of = identified.signatures, trace.events.run
        is_value = np.array([s.own_unit is not None for s in signatures], np.bool_)
        is_value = is_value[identified.signature]
        if identified.elapsed.sum(dtype=np.float64, where=~is_value) >= _MAX_TIME:
            raise limits.Refused(
                "its events add up to over a hundred days, so its times are damaged. "
                "Copy it again as binary."
            )
        self._is_load_step = np.array([s.name in LOAD_STEPS for s in signatures], np.bool_)

        is_call = np.array([s.name in (OPERATOR_CALL, DELEGATE_CALL) for s in signatures], np.bool_)
        in_run = identified.inference >= 0
        outside = np.flatnonzero(~in_run)
        execute = trace.strings.index("Execute") if "Execute" in trace.strings else -2
        self._unfinished = trace.runs.name == execute
        self._unfinished[run_of[outside[is_call[identified.signature[outside]]]]] = True
        self._unfinished[run_of[identified.roots]] = False

        kept = identified.closed.copy()
        kept[outside[self._unfinished[run_of[outside]]]] = False
        self._timed = np.flatnonzero(kept & ~is_value & in_run)
        self._loading = np.flatnonzero(kept & ~is_value & ~in_run)
        self._values = np.flatnonzero(kept & is_value)

    def profiles(self) -> list[Profile]:
        trace, roots = self._trace, self._identified.roots
        methods, group = runs_by_method(trace, self._identified)
        counted = dict.fromkeys([*self._contexts, *self._generations])
        for method in methods:
            counted.pop(method, None)
        methods = [*methods, *counted] or [None]

        def split(indexes: Array, run_of: Array = trace.events.run) -> list[Array]:
            if len(methods) == 1:
                return [indexes]
            order, bounds = group_order(group[run_of[indexes]], len(methods))
            return np.split(indexes[order], bounds[1:-1])

        parts = zip(
            methods,
            split(self._timed),
            split(self._loading),
            split(self._values),
            split(np.arange(len(roots)), trace.events.run[roots]),
            split(np.arange(len(trace.allocations)), trace.allocations.run),
            np.bincount(group[self._unfinished], minlength=len(methods)).tolist(),
            strict=True,
        )
        return [self._profile(*part) for part in parts]

    def _profile(
        self,
        method: Method | None,
        timed: Array,
        loading: Array,
        values: Array,
        inferences: Array,
        allocations: Array,
        unfinished: int,
    ) -> Profile:
        trace, identified = self._trace, self._identified
        steps = loading[self._is_load_step[identified.signature[loading]]]
        runs = self._inferences(inferences, steps)
        rows, timeline = make_rows(trace, identified, timed, inferences, runs)
        return Profile(
            source=trace.source,
            capture=trace.capture,
            method=method,
            time_unit="ns" if identified.time_unit == "ns" else "cycles",
            runs=runs,
            contexts=tuple(self._contexts.get(method, ())),
            generations=tuple(self._generations.get(method, ())),
            unfinished_runs=unfinished,
            rows=rows,
            timeline=timeline,
            load_ns=self._load_times(steps[trace.runs.error[trace.events.run[steps]] == 0]),
            loads=self._measures(loading),
            values=self._measures(values),
            memory=memory_by_allocator(trace, allocations),
            skipped_debug_events=trace.debug_events,
        )

    def _inferences(self, inferences: Array, load_steps: Array) -> Inferences:
        events, stored = self._trace.events, self._trace.runs
        roots = self._identified.roots[inferences]
        run = events.run[roots]
        if (stored.sequence[run] >= 0).any():
            first = stored.sequence[run] == 0
        else:
            first = np.diff(np.searchsorted(load_steps, roots), prepend=-1) > 0
        return Inferences(
            number=np.arange(1, len(run) + 1),
            trace_run=run,
            start_ns=events.start_time[roots],
            duration_ns=self._identified.elapsed[roots].astype(np.int64),
            thread=stored.thread[run],
            cpu_ns=stored.cpu_ns[run],
            failed=stored.error[run] != 0,
            first=first,
            context=stored.context[run],
            position=stored.position[run],
            sequence=stored.sequence[run],
        )

    def _load_times(self, steps: Array) -> list[int]:
        """The outermost step of each load. Several loads in a row can share one block."""
        identified = self._identified
        codes, code = factorize(identified.signature[steps])
        names = np.array([identified.signatures[each].name for each in codes], object)
        for name in LOAD_STEPS:
            if len(outermost := steps[(names == name)[code]]):
                return list(identified.elapsed[outermost].tolist())
        return []

    def _measures(self, events: Array) -> list[Measure]:
        if not len(events):
            return []
        identified = self._identified
        codes, measure = factorize(identified.signature[events])
        order, bounds = group_order(measure, len(codes))
        summaries = summarize_groups(identified.elapsed[events[order]], bounds)
        signatures = [identified.signatures[code] for code in codes.tolist()]
        return [
            Measure(s.name, s.instruction_id, s.own_unit or identified.time_unit, stats)
            for s, stats in zip(signatures, summaries, strict=True)
        ]
