"""From the timed events of one method to its rows and timeline."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from etprof._analysis.stats import summarize_groups
from etprof._analysis.times.events import classify
from etprof._analysis.times.profile import Inferences, Row, Timeline
from etprof._analysis.times.timeline import make_timeline
from etprof._trace import Trace
from etprof._trace.arrays import Array, group_order
from etprof._trace.identify import IdentifiedEvents


def make_rows(
    trace: Trace, identified: IdentifiedEvents, timed: Array, inferences: Array, runs: Inferences
) -> tuple[list[Row], Timeline]:
    """`timed` are indexes of events, and `inferences` the indexes of `runs` among the roots."""
    timeline, codes, elapsed = make_timeline(trace, identified, timed, inferences, runs)
    order, bounds = group_order(timeline.row, len(codes))
    times = summarize_groups(elapsed[order], bounds)
    self_times = np.bincount(timeline.row, timeline.self_ns, len(codes)).astype(np.int64).tolist()
    signatures = [identified.signatures[code] for code in codes.tolist()]
    classes = classify(signatures)
    ordinals = _ordinals(
        [(s.instruction_id, c.kind) for s, c in zip(signatures, classes, strict=True)],
        [
            np.searchsorted(
                codes, identified.signature[timed[slice(*timeline.bounds[run : run + 2])]]
            )
            for run in sorted(set(timeline.run[order[bounds[:-1]]].tolist()))
        ],
    )
    rows = [
        Row(
            index=index,
            name=signature.name,
            label=what.label,
            instruction_id=signature.instruction_id,
            role=what.role,
            type=what.type,
            kind=what.kind,
            ordinal=ordinals.get(index, 1),
            partition=signature.instruction_id if what.role in ("delegate", "kernel") else None,
            xnnpack=signature.xnnpack,
            time=times[index],
            self_ns=self_times[index],
            events=order[bounds[index] : bounds[index + 1]],
        )
        for index, (signature, what) in enumerate(zip(signatures, classes, strict=True))
    ]
    return rows, timeline


def _ordinals(keys: Sequence[tuple[int, str]], runs: Sequence[Array]) -> dict[int, int]:
    """Each row's place among those with its key, in the first of these runs that has the row.

    Another input can make XNNPACK run a node under another name, which then has the same place.
    """
    ordinals: dict[int, int] = {}
    for rows in runs:
        seen: Counter[tuple[int, str]] = Counter()
        for row in dict.fromkeys(rows.tolist()):
            seen[keys[row]] += 1
            ordinals.setdefault(row, seen[keys[row]])
    return ordinals
