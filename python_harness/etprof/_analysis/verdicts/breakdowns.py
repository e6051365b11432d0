"""Where the usual run with one set of inputs spends its time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from etprof._analysis.layers.results import Origin
from etprof._analysis.stats import median
from etprof._analysis.times.contexts import shapes_text
from etprof._analysis.times.mixes import is_fair_sample
from etprof._analysis.times.profile import Profile, Row
from etprof._base.kinds import FRAMEWORK
from etprof._trace import Context, histogram
from etprof._trace.arrays import Array
from etprof._trace.facts import Shapes

#: A ratio cannot have a time of zero. This takes the place of XNNPACK's 0 µs.
_UNDER_A_MICROSECOND_NS = 500.0
#: This takes the place of any other time that is too short for the clock.
LEAST_NS = 1.0

#: Only this many of a trace's inputs are broken down: those that took the most time.
_MOST_INPUTS = 32


class Key(NamedTuple):
    """Rows are matched by this, since instruction ids change with every export and backend."""

    layer: str | None
    kind: str


class Inputs(NamedTuple):
    tag: str = ""
    shapes: Shapes | None = None

    def __str__(self) -> str:
        return f"{self.tag} {'' if self.shapes is None else shapes_text(self.shapes)}".strip()


@dataclass(frozen=True)
class RowTime:
    ns: float  #: in one run
    events: float  #: in one run
    #: Its events last under a microsecond each, as far as their clock can tell.
    sub_microsecond: bool


@dataclass(frozen=True)
class Breakdown:
    inputs: Inputs
    runs: int  #: how many were timed, kept or not
    total_ns: float  #: of those runs together
    #: By layer and kind; empty if no layer is known.
    by_layer: dict[Key, RowTime]
    by_kind: dict[Key, RowTime]


def break_down(profile: Profile, origins: Sequence[Origin]) -> list[Breakdown]:
    """One for each set of inputs, except where a threshold kept only its slow runs."""
    if not profile.has_operators:
        return []
    by_layer: dict[Key, list[Row]] = defaultdict(list)
    by_kind: dict[Key, list[Row]] = defaultdict(list)
    for row, origin in zip(profile.rows, origins, strict=True):
        by_layer[Key(None if origin.kind == FRAMEWORK else origin.layer, origin.kind)].append(row)
        by_kind[Key(None, origin.kind)].append(row)
    if all(key.layer is None for key in by_layer):
        by_layer.clear()

    times = profile.runs.duration_ns
    chosen = [
        (inputs, count, count * median(times[runs]), runs)
        for inputs, count, runs in _fair_runs(profile)
    ]
    chosen = sorted(chosen, key=lambda each: -each[2])[:_MOST_INPUTS]
    breakdowns = [Breakdown(inputs, count, total, {}, {}) for inputs, count, total, _ in chosen]
    for name, keyed in ("by_layer", by_layer), ("by_kind", by_kind):
        for key, rows in keyed.items():
            parts = _measure(profile, rows, [runs for *_, runs in chosen])
            for breakdown, part in zip(breakdowns, parts, strict=True):
                if part:
                    getattr(breakdown, name)[key] = part
    return breakdowns


def pool(breakdowns: Sequence[Breakdown], by_layer: bool) -> dict[Key, RowTime]:
    """Join one process's breakdowns. Each key gets the time of its median run."""
    found: dict[Key, list[tuple[RowTime, int]]] = defaultdict(list)
    for breakdown in breakdowns:
        for key, part in (breakdown.by_layer if by_layer else breakdown.by_kind).items():
            found[key].append((part, breakdown.runs))
    return {key: _middle(parts) for key, parts in found.items()}


def _middle(parts: list[tuple[RowTime, int]]) -> RowTime:
    if len(parts) == 1:
        return parts[0][0]
    parts.sort(key=lambda each: each[0].ns)
    ends = np.cumsum([runs for _, runs in parts])
    return parts[int(ends.searchsorted(ends[-1] / 2))][0]


def _fair_runs(profile: Profile) -> Iterator[tuple[Inputs, int, Array]]:
    """For each set of inputs: how many runs were timed, and the indexes of its usual kept ones."""
    runs = profile.runs
    if not profile.contexts:
        if runs.usual.any() and not profile.only_slow_runs:
            yield Inputs(), int(runs.usual.sum()), np.flatnonzero(runs.usual)
        return
    own = set(map(id, profile.contexts))
    alike: dict[Inputs, dict[int, Context]] = defaultdict(dict)
    for index, context in enumerate(profile.capture.contexts if profile.capture else ()):
        if id(context) in own and not context.overflow:
            alike[Inputs(context.tag, context.shapes)][index] = context
    usual = runs.usual
    for inputs, contexts in alike.items():
        kept = np.isin(runs.context, list(contexts))
        timed = sum(map(histogram.succeeded_runs, contexts.values()))
        dropped = sum(context.dropped for context in contexts.values())
        hidden = timed - dropped - int((kept & ~runs.failed).sum())
        if (kept & usual).any() and is_fair_sample(timed, hidden):
            yield inputs, max(timed, 1), np.flatnonzero(kept & usual)


def _measure(profile: Profile, rows: list[Row], sets: list[Array]) -> Iterator[RowTime | None]:
    """These rows in each set of runs; None if they are in none of its runs."""
    self_ns = profile.self_by_run(*rows)
    run_of_event = profile.timeline.run[np.concatenate([row.events for row in rows])]
    counts = np.bincount(run_of_event, minlength=len(self_ns))
    whole_microseconds = any(row.whole_microseconds for row in rows)
    for runs in sets:
        ns, events = median(self_ns[runs]), max(1.0, float(counts[runs].mean()))
        if not counts[runs].any():
            yield None
        elif whole_microseconds:
            yield RowTime(max(ns, _UNDER_A_MICROSECOND_NS), events, ns <= 1000 * events)
        else:
            yield RowTime(max(ns, LEAST_NS), events, ns < 1000 * events)
