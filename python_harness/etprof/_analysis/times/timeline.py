"""Laying the timed events of one method out within their runs."""

import numpy as np

from etprof._analysis.times.nesting import nest
from etprof._analysis.times.profile import Inferences, Timeline
from etprof._trace import Trace
from etprof._trace.arrays import Array, empty_columns, factorize, whole_chunks
from etprof._trace.identify import IdentifiedEvents, since


def make_timeline(
    trace: Trace, identified: IdentifiedEvents, timed: Array, inferences: Array, runs: Inferences
) -> tuple[Timeline, Array, Array]:
    """The timeline, each row's signature, and each event's duration as stored."""
    run, signature, depth = empty_columns(len(timed), *[np.int32] * 3)
    start, duration, self_time, stored = empty_columns(len(timed), *[np.int64] * 4)
    # The runs of several threads overlap, so they are nested as if laid end to end.
    origins = np.cumsum(runs.duration_ns + 1) - runs.duration_ns
    for part in whole_chunks(trace.events.run[timed]):
        events = timed[part]
        known, code = factorize(identified.inference[events])
        run_of = np.searchsorted(inferences, known)[code]
        begins, ends = _intervals(trace, identified, events, runs, run_of)
        origin = origins[run_of]
        nesting = nest(begins + origin, ends + origin, events == identified.roots[known][code])
        events = events[nesting.order]
        run[part] = run_of[nesting.order]
        signature[part] = identified.signature[events]
        stored[part] = identified.elapsed[events]
        start[part] = nesting.start - origin[nesting.order]
        duration[part] = nesting.duration
        self_time[part] = nesting.self_time
        depth[part] = nesting.depth
    signatures, row = factorize(signature)
    bounds = np.searchsorted(run, np.arange(len(runs) + 1, dtype=run.dtype))
    return Timeline(bounds, run, row, start, duration, self_time, depth), signatures, stored


def _intervals(
    trace: Trace, identified: IdentifiedEvents, events: Array, runs: Inferences, run: Array
) -> tuple[Array, Array]:
    """Times from the start of the run, cut to fit the run and, for a kernel, its call."""
    length = runs.duration_ns[run]
    start = np.minimum(since(trace.events.start_time[events], runs.start_ns[run]), length)
    end = np.clip(start + identified.elapsed[events].view(np.int64), 0, length)
    np.maximum(start, 0, out=start)

    low, high = np.searchsorted(identified.kernels, [events[0], events[-1] + 1])
    kernels, calls = identified.kernels[low:high], identified.kernel_calls[low:high]
    kernel, call = np.searchsorted(events, kernels), np.searchsorted(events, calls)
    ours = (events[kernel] == kernels) & (events.take(call, mode="clip") == calls)
    ours &= identified.inference[kernels] == identified.inference[calls]
    kernel, call = kernel[ours], call[ours]
    start[kernel] = np.clip(start[kernel], start[call], end[call])
    end[kernel] = np.clip(end[kernel], start[call], end[call])
    return start, end
