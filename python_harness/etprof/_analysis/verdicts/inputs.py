"""What the two sides ran on, so that like is set against like."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from etprof._analysis.stats import median
from etprof._analysis.times.contexts import GroupKey, group_keys
from etprof._analysis.times.counted import count_runs
from etprof._analysis.times.mixes import mixes_differ
from etprof._analysis.verdicts.breakdowns import Inputs
from etprof._analysis.verdicts.estimator import Estimator
from etprof._analysis.verdicts.results import GroupChange, GroupSide
from etprof._analysis.verdicts.rules import Rules
from etprof._analysis.verdicts.samples import Sample
from etprof._trace import Context, histogram

_MOST_GROUPS = 12


class Matcher:
    """Tags count only if both sides have some, and likewise shapes."""

    def __init__(self, before: Sequence[Sample], after: Sequence[Sample]) -> None:
        self._sides = before, after
        contexts = [[c for sample in side for c in sample.contexts] for side in self._sides]
        self._by_tag = all(any(c.tag for c in side) for side in contexts)
        self._by_shapes = all(any(c.shapes is not None for c in side) for side in contexts)
        #: Each side's runs by their inputs.
        self.mixes = [_mix(side) for side in contexts]
        distinct = list({self.shared(inputs) for mix in self.mixes for inputs in mix})
        keys = group_keys([Context(tag=each.tag, shapes=each.shapes) for each in distinct])
        self._groups = dict(zip(distinct, keys, strict=True))

    def shared(self, inputs: Inputs) -> Inputs:
        return Inputs(
            inputs.tag if self._by_tag else "", inputs.shapes if self._by_shapes else None
        )

    def group(self, inputs: Inputs) -> GroupKey:
        return self._groups.get(self.shared(inputs), GroupKey())

    @property
    def inputs_differ(self) -> bool:
        return mixes_differ(*self.mixes)

    def groups(self, rules: Rules, estimator: Estimator) -> list[GroupChange]:
        """Those that took most time first; none if all runs are of one group."""
        before, after = map(self._by_group, self._sides)
        keys = list(before | after)
        if len(keys) < 2:
            return []
        estimator = replace(estimator, risk=estimator.risk / len(keys))
        changes = []
        for key in keys:
            change = None
            if before[key] and after[key]:
                medians = ([ns for _, ns in side[key]] for side in (before, after))
                change = estimator.change(*medians).widened(histogram.ERROR)
            verdict = rules.verdict(change) if change else None
            sides = _summarise(before[key]), _summarise(after[key])
            changes.append(
                GroupChange(key.tag or None, key.inputs or None, *sides, change, verdict)
            )
        changes.sort(key=lambda group: -sum(s.runs * s.p50_ns for s in group.sides if s))
        return changes[:_MOST_GROUPS]

    def _by_group(self, side: Sequence[Sample]) -> dict[GroupKey, list[tuple[int, float]]]:
        """For each process that has the group: its runs and their median."""
        found: dict[GroupKey, list[tuple[int, float]]] = defaultdict(list)
        for sample in side:
            members: dict[GroupKey, list[Context]] = defaultdict(list)
            for context in sample.contexts:
                members[self.group(Inputs(context.tag, context.shapes))].append(context)
            for key, contexts in members.items():
                if (counted := count_runs(contexts)) and counted.steady:
                    found[key].append((counted.steady.count, max(counted.steady.p50, 1)))
        return found


def _mix(contexts: Sequence[Context]) -> Counter[Inputs]:
    mix: Counter[Inputs] = Counter()
    for context in contexts:
        mix[Inputs(context.tag, context.shapes)] += histogram.succeeded_runs(context)
    return mix


def _summarise(processes: list[tuple[int, float]]) -> GroupSide | None:
    if not processes:
        return None
    return GroupSide(sum(runs for runs, _ in processes), median([ns for _, ns in processes]))
