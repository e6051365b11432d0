"""A method's runs in groups, each with a profile of its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from etprof._analysis.stats import Stats, median, percentile, summarize, summarize_groups
from etprof._analysis.times.contexts import GroupKey, group_keys
from etprof._analysis.times.profile import Profile, Timeline
from etprof._trace.arrays import Array, factorize, group_order
from etprof._trace.facts import Context

LONGER, SHORTER = GroupKey(inputs="longer runs"), GroupKey(inputs="shorter runs")

#: Noise seldom makes three runs eight times as long as the short ones.
_SEVERAL, _FAR_LONGER = 3, 8


@dataclass(frozen=True, eq=False)
class RunGroup:
    key: GroupKey
    #: Indexes into `whole.runs`. There are none if the group's runs were only counted.
    runs: Array
    contexts: tuple[Context, ...]
    whole: Profile = field(repr=False)

    @cached_property
    def profile(self) -> Profile:
        """Of these runs alone, with its own rows. Loads, values and memory stay the method's."""
        whole = self.whole
        narrowed = whole if len(self.runs) == len(whole.runs) else _narrow(whole, self.runs)
        return (
            narrowed
            if narrowed.contexts == self.contexts
            else replace(narrowed, contexts=self.contexts)
        )

    @property
    def usual_runs(self) -> Array:
        """Its steady runs, or its first runs if it has no steady one."""
        usual: Array = self.runs[self.whole.runs.take(self.runs).usual]
        return usual

    @property
    def usual_times(self) -> Stats | None:
        return summarize(self.whole.runs.duration_ns[self.usual_runs])

    @property
    def total_ns(self) -> int:
        return int(self.whole.runs.duration_ns[self.runs].sum())


def split(profile: Profile, by_time: bool = False) -> list[RunGroup]:
    """The groups, the one whose kept runs took the most time first.

    `by_time` is for a model whose inputs vary in size. If the trace does not say what they were,
    runs that are far longer than the rest are then taken to have had larger ones.
    """
    everything = np.arange(len(profile.runs))
    if by_time and (longer := longer_runs(profile)).any():
        parts = {LONGER: everything[longer], SHORTER: everything[~longer]}
        groups = [RunGroup(key, runs, (), profile) for key, runs in parts.items()]
        return sorted(groups, key=_by_time)
    members: dict[GroupKey, list[Context]] = {}
    for key, context in zip(group_keys(profile.contexts), profile.contexts, strict=True):
        members.setdefault(key, []).append(context)
    members.setdefault(GroupKey(), [])
    code_of = {id(context): code for code, key in enumerate(members) for context in members[key]}
    unknown = list(members).index(GroupKey())
    stored = profile.capture.contexts if profile.capture else ()
    codes = np.array([*(code_of.get(id(context), unknown) for context in stored), unknown])
    order, bounds = group_order(codes[profile.runs.context], len(members))
    groups = [
        RunGroup(key, runs, tuple(contexts), profile)
        for (key, contexts), runs in zip(
            members.items(), np.split(order, bounds[1:-1]), strict=True
        )
        if contexts or len(runs)
    ]
    return sorted(groups, key=_by_time)


def furthest_above_usual(groups: Sequence[RunGroup]) -> int | None:
    """The index of the run that most exceeds its group's median. First runs come last."""
    excess: dict[int, tuple[bool, float]] = {}
    for group in groups:
        if len(group.runs):
            runs = group.whole.runs
            judged = group.usual_runs if len(group.usual_runs) else group.runs
            times = runs.duration_ns[judged]
            slowest = int(judged[times.argmax()])
            excess[slowest] = bool(runs.steady[slowest]), times.max() - median(times)
    return max(excess, key=excess.__getitem__, default=None)


def longer_runs(profile: Profile) -> Array:
    """Which runs stand far apart from the rest, where no tag or shape could tell why."""
    runs = profile.runs
    none = np.zeros(len(runs), np.bool_)
    times = runs.duration_ns[runs.steady]
    if len(times) < 2 * _SEVERAL or any(c.tag or c.shapes is not None for c in profile.contexts):
        return none
    far = times[times > _FAR_LONGER * percentile(times, 10)]
    # A run that is far from both kinds was more likely a short one that was held up.
    longer: Array = runs.duration_ns > median(far) / 2 if len(far) else none
    count = int(longer[runs.steady].sum())
    return longer if _SEVERAL <= count <= len(times) - _SEVERAL else none


def _by_time(group: RunGroup) -> tuple[int, int]:
    return -group.total_ns, -len(group.runs)


def _narrow(profile: Profile, chosen: Array) -> Profile:
    line = profile.timeline
    counts = np.diff(line.bounds)[chosen]
    bounds = np.append(0, np.cumsum(counts))
    run = np.repeat(np.arange(len(chosen)), counts)
    events = np.arange(bounds[-1]) + (line.bounds[chosen] - bounds[:-1])[run]
    kept, row = factorize(line.row[events])
    columns = (line.start_ns, line.duration_ns, line.self_ns, line.depth)
    timeline = Timeline(bounds, run, row, *(column[events] for column in columns))
    order, ends = group_order(row, len(kept))
    times = summarize_groups(timeline.duration_ns[order], ends)
    self_times = np.bincount(row, timeline.self_ns, len(kept)).astype(np.int64).tolist()
    rows = [
        replace(
            profile.rows[old],
            index=new,
            time=times[new],
            self_ns=self_times[new],
            events=order[ends[new] : ends[new + 1]],
        )
        for new, old in enumerate(kept.tolist())
    ]
    runs = profile.runs.take(chosen)
    return replace(profile, runs=runs, rows=rows, timeline=timeline, unfinished_runs=0)
