"""The operators that explain why some runs are slower than others."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from etprof._analysis.times.mixes import is_fair_sample
from etprof._analysis.verdicts.slices import Slice
from etprof._base.kinds import DELEGATE, FRAMEWORK, readable_name
from etprof._commands.fleet.querying.operators import KeptRuns, Operators, OperatorTime
from etprof._commands.fleet.querying.strata import Stratum

_MOST_OPERATORS = 5
_EXPLAINED = 0.98

_BETWEEN = "time between operators"
_INSIDE = "time in a delegate, outside its operators"

_BySlice = Mapping[Slice, Sequence[KeptRuns]]


@dataclass(frozen=True)
class Operator:
    """One event of one instruction, or, with no `instruction_id`, a whole kind or the run's own."""

    name: str
    instruction_id: int | None
    mean_ns: float  #: self time per run
    #: Of the group's mean run; in a gap, of that gap, so it can pass 1 if others got faster.
    share: float
    extra_ns: float | None  #: in a gap: over the baseline's mean for the same operator
    label: str  #: what to show for it


@dataclass(frozen=True)
class Gap:
    """Why a group's runs are longer than the baseline's.

    It is of means, because those add up and percentiles do not. Far outliers are left out.
    """

    extra_ns: float
    matched_by: str  #: "instruction"; or "kind" if the two ran different model files
    operators: list[Operator]
    share: float  #: of the group's own mean run
    #: Only runs of the same slices were set against each other.
    same_inputs: bool
    #: It is between the runs that a threshold kept, outliers included, and not the usual ones.
    slow_runs_only: bool
    runs_share: float = 1.0  #: of the group's runs, those in the slices that it is of


def slowest_operators(operators: Operators, keys: Iterable[int]) -> list[Operator]:
    """Over every kept run of the strata with these keys."""
    runs = {key: count for key in keys if (count := operators.kept[key].detailed_runs)}
    times = operators.means(dict.fromkeys(runs, 1 / max(sum(runs.values()), 1)), usual_only=False)
    total = sum(time.mean_ns for time in times) or 1
    slowest = sorted(times, key=lambda time: -time.mean_ns)[:_MOST_OPERATORS]
    return [
        Operator(t.name, t.instruction_id, t.mean_ns, t.mean_ns / total, None, _label(t))
        for t in slowest
    ]


class Gaps:
    """Between a group's strata and its baseline's. `slices` gives the slice of each key."""

    def __init__(
        self,
        operators: Operators,
        slices: Mapping[int, Slice],
        group: Sequence[Stratum],
        baseline: Sequence[Stratum],
    ) -> None:
        self._operators = operators
        # An instruction id means nothing in another file or method.
        self._same_code = len({(s.model_id, s.method) for s in (*group, *baseline)}) == 1
        self._sides: list[dict[Slice, list[KeptRuns]]] = [defaultdict(list), defaultdict(list)]
        for side, strata in zip(self._sides, (group, baseline), strict=True):
            for stratum in (each for each in strata if not each.of_replies):
                side[slices[stratum.key]].append(operators.kept[stratum.key])

    def in_usual_runs(self) -> Gap | None:
        """None if the group's are no longer, or if a threshold hid too many of them."""
        fair = [{s: runs for s, runs in side.items() if _is_fair(runs)} for side in self._sides]
        is_all_fair = all(
            is_fair_sample(_total(side), _total(side) - _total(own))
            for side, own in zip(self._sides, fair, strict=True)
        )
        if fair[0].keys() & fair[1].keys() or is_all_fair:
            return self._between(fair[0], fair[1], usual_only=True)
        return None

    def in_slow_runs(self) -> Gap | None:
        kept = [
            {s: runs for s, runs in side.items() if any(each.detailed_runs for each in runs)}
            for side in self._sides
        ]
        return self._between(kept[0], kept[1], usual_only=False)

    def _between(self, ours: _BySlice, theirs: _BySlice, usual_only: bool) -> Gap | None:
        if not (ours and theirs):
            return None
        shared = ours.keys() & theirs.keys()
        if shared:
            ours, theirs = ({s: side[s] for s in shared} for side in (ours, theirs))
        # Shared slices have the group's mix on both sides.
        times = self._means(ours, ours, usual_only)
        base_times = self._means(theirs, ours if shared else theirs, usual_only)
        total = sum(time.mean_ns for time in times.values())
        extra = total - sum(time.mean_ns for time in base_times.values())
        if extra < 1:
            return None
        return Gap(
            extra,
            "instruction" if self._same_code else "kind",
            _explaining(times, base_times, extra),
            extra / total,
            same_inputs=bool(shared),
            slow_runs_only=not usual_only,
            runs_share=_total(ours) / max(_total(self._sides[0]), 1) if usual_only else 1.0,
        )

    def _means(
        self, side: _BySlice, mix: _BySlice, usual_only: bool
    ) -> dict[Hashable, OperatorTime]:
        uses = {
            name: sum(each.all_runs if usual_only else each.detailed_runs for each in runs)
            for name, runs in mix.items()
        }
        weights: dict[int, float] = {}
        total = max(sum(uses.values()), 1)
        for name, runs in side.items():
            count = sum(each.usual_runs if usual_only else each.detailed_runs for each in runs)
            weights |= dict.fromkeys((each.key for each in runs), uses[name] / total / count)
        times = self._operators.means(weights, usual_only)
        if self._same_code:
            # Not by name: XNNPACK's names hold the microkernel, which varies with the CPU.
            return {(time.instruction_id, time.kind, time.ordinal): time for time in times}
        kinds: dict[Hashable, OperatorTime] = {}
        for time in times:
            so_far = kinds[time.kind].mean_ns if time.kind in kinds else 0
            kinds[time.kind] = replace(
                time, instruction_id=None, name=time.kind, mean_ns=so_far + time.mean_ns
            )
        return kinds


def _explaining(
    times: Mapping[Hashable, OperatorTime], base: Mapping[Hashable, OperatorTime], extra: float
) -> list[Operator]:
    operators = []
    for key, time in times.items():
        if (more := time.mean_ns - (base[key].mean_ns if key in base else 0)) > 0:
            figures = time.mean_ns, more / extra, more
            operators.append(Operator(time.name, time.instruction_id, *figures, _label(time)))
    operators.sort(key=lambda operator: -operator.share)
    # Once the gap is explained, the other operators' differences are chance.
    so_far = accumulate(operator.share for operator in operators)
    return operators[: min(1 + sum(share < _EXPLAINED for share in so_far), _MOST_OPERATORS)]


def _total(side: _BySlice) -> int:
    return sum(each.all_runs for runs in side.values() for each in runs)


def _is_fair(runs: Sequence[KeptRuns]) -> bool:
    """Whether a slice's kept runs show what its usual runs do."""
    all_runs, hidden = sum(each.all_runs for each in runs), sum(each.hidden_runs for each in runs)
    return any(each.usual_runs for each in runs) and is_fair_sample(all_runs, hidden)


def _label(time: OperatorTime) -> str:
    name = {FRAMEWORK: _BETWEEN, DELEGATE: _INSIDE}.get(time.kind) or readable_name(time.name)
    return name if time.instruction_id is None else f"{name} @{time.instruction_id}"
