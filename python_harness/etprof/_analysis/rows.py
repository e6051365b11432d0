"""From the timed events of one method to its rows and timeline."""

import numpy as np

from etprof._analysis.nesting import nest
from etprof._analysis.profile import Inferences, Kind, Row, Timeline
from etprof._analysis.stats import summarize_groups
from etprof._trace import Trace
from etprof._trace.arrays import Array, factorize, group_order
from etprof._trace.meaning import (
    DELEGATE_CALL,
    OPERATOR_CALL,
    OPERATOR_PREFIX,
    RUN,
    Meaning,
    Signature,
    since,
)


def make_rows(
    trace: Trace, meaning: Meaning, timed: Array, inferences: Array, runs: Inferences
) -> tuple[list[Row], Timeline]:
    """`timed` are indexes of events, and `inferences` the indexes of `runs` among the roots."""
    run = np.searchsorted(inferences, meaning.inference[timed]).astype(np.int32)
    start = since(trace.events.start_time[timed], runs.start_ns[run])
    elapsed = meaning.elapsed[timed].view(np.int64)
    length = runs.duration_ns[run]
    np.clip(start, -(1 << 60), length, out=start)
    end = np.clip(start + elapsed, 0, length)
    np.maximum(start, 0, out=start)
    _keep_kernels_in_their_calls(meaning, timed, start, end)

    # The runs of several threads overlap, so they are nested as if laid end to end.
    origins = np.cumsum(runs.duration_ns + 1) - runs.duration_ns
    origin = origins[run]
    start += origin
    end += origin
    del length, origin
    nesting = nest(start, end, timed == meaning.roots[inferences][run])
    run, elapsed = run[nesting.order], elapsed[nesting.order]
    codes, row = factorize(meaning.signature[timed][nesting.order])
    timeline = Timeline(
        bounds=np.searchsorted(run, np.arange(len(runs) + 1, dtype=np.int32)),
        run=run,
        row=row,
        start_ns=nesting.start - origins[run],
        duration_ns=nesting.duration,
        self_ns=nesting.self_time,
        depth=nesting.depth,
    )

    order, bounds = group_order(row, len(codes))
    times = summarize_groups(elapsed[order], bounds)
    self_times = np.bincount(row, nesting.self_time, len(codes)).astype(np.int64).tolist()
    signatures = [meaning.signatures[code] for code in codes.tolist()]
    wrapped = {s.instruction_id for s in signatures if s.name.startswith(OPERATOR_PREFIX)}
    partitions = {
        s.instruction_id for s in signatures if s.from_delegate or s.name == DELEGATE_CALL
    }
    rows = []
    for index, signature in enumerate(signatures):
        kind = _kind(signature, wrapped, partitions)
        rows.append(
            Row(
                index=index,
                name=signature.name,
                instruction_id=signature.instruction_id,
                kind=kind,
                operator=_operator(signature),
                partition=signature.instruction_id if kind in ("delegate", "kernel") else None,
                whole_microseconds=signature.from_xnnpack,
                time=times[index],
                self_ns=self_times[index],
                events=order[bounds[index] : bounds[index + 1]],
            )
        )
    return rows, timeline


def _keep_kernels_in_their_calls(meaning: Meaning, timed: Array, start: Array, end: Array) -> None:
    if not len(timed):
        return
    low, high = np.searchsorted(meaning.kernels, [timed[0], timed[-1] + 1])
    kernels, calls = meaning.kernels[low:high], meaning.kernel_calls[low:high]
    kernel, call = np.searchsorted(timed, kernels), np.searchsorted(timed, calls)
    ours = (timed[kernel] == kernels) & (timed.take(call, mode="clip") == calls)
    ours &= meaning.inference[kernels] == meaning.inference[calls]
    kernel, call = kernel[ours], call[ours]
    start[kernel] = np.clip(start[kernel], start[call], end[call])
    end[kernel] = np.clip(end[kernel], start[call], end[call])


def _kind(signature: Signature, wrapped: set[int], partitions: set[int]) -> Kind:
    name, instruction = signature.name, signature.instruction_id
    if signature.from_delegate:
        return "kernel"
    if name == RUN:
        return "run"
    if name == DELEGATE_CALL:
        return "delegate"
    if name == OPERATOR_CALL:
        return "wrapper" if instruction in wrapped else "operator"
    if name.startswith(OPERATOR_PREFIX):
        return "operator"
    # Ethos-U reports under plain names, with the instruction of its call.
    return "kernel" if instruction in partitions and not signature.from_framework else "other"


def _operator(signature: Signature) -> str:
    if signature.from_xnnpack:
        return signature.name.rpartition(" #")[0].partition(" (")[0]
    if signature.name.startswith(OPERATOR_PREFIX):
        return signature.name.removeprefix(OPERATOR_PREFIX).partition(".")[0]
    return signature.name
