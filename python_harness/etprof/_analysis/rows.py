"""From the timed events of one method to its rows and timeline."""

import numpy as np

from etprof._analysis.profile import Inferences, Kind, Row, Timeline
from etprof._analysis.stats import summarize_groups
from etprof._analysis.timeline import make_timeline
from etprof._trace import Trace
from etprof._trace.arrays import Array, group_order
from etprof._trace.meaning import (
    DELEGATE_CALL,
    OPERATOR_CALL,
    OPERATOR_PREFIX,
    RUN,
    Meaning,
    Signature,
)


def make_rows(
    trace: Trace, meaning: Meaning, timed: Array, inferences: Array, runs: Inferences
) -> tuple[list[Row], Timeline]:
    """`timed` are indexes of events, and `inferences` the indexes of `runs` among the roots."""
    timeline, codes, elapsed = make_timeline(trace, meaning, timed, inferences, runs)
    order, bounds = group_order(timeline.row, len(codes))
    times = summarize_groups(elapsed[order], bounds)
    self_times = np.bincount(timeline.row, timeline.self_ns, len(codes)).astype(np.int64).tolist()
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
