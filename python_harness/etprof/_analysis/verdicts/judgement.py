"""What the rule concluded about two sides."""

from dataclasses import dataclass
from typing import Literal

from etprof._analysis.verdicts.intervals import Change
from etprof._analysis.verdicts.significance import Rules, Verdict
from etprof._analysis.verdicts.slices import WHOLE, Slice

#: paired: the models took turns. independent: two sets of processes. floor: too few of them.
Evidence = Literal["paired", "independent", "floor"]

#: What a gate makes of one change. "thin" is a part of traces from the field with too few
#: processes to place it on either side of the limit. It fails nothing.
Outcome = Literal["passed", "failed", "unclear", "thin"]

#: The name of the figure that is the share of the runs that failed.
FAILURES = "failure_rate"


@dataclass(frozen=True)
class SliceSide:
    processes: int
    runs: int
    failed: int
    #: The figure in a usual process. For failures it is the mean share, from 0 to 1.
    value: float


@dataclass(frozen=True)
class SliceChange:
    """How one figure changed in a slice, in several with their mix held fixed, or in the whole."""

    slice: Slice
    figure: str
    before: SliceSide
    after: SliceSide
    #: In percent of time, also for a rate, so that positive is worse. For failures, in points.
    change: Change
    evidence: Evidence
    confidence: float | None  #: of the interval. The floor has none.
    verdict: Verdict  #: "slower" also stands for more failures
    outcome: Outcome  #: never "failed" or "unclear" without a limit


@dataclass(frozen=True)
class Unmatched:
    """A slice that only one side ran."""

    slice: Slice
    side: Literal["before", "after"]
    processes: int
    runs: int
    failed: int
    p50_ns: float | None  #: the geometric mean over its processes, if it has such a figure


@dataclass(frozen=True)
class MixChange:
    """How much more or less of the use went to a kind of phone, a method, a tag or some sizes."""

    part: str  #: a field of `Slice`
    name: str
    before: float  #: a share from 0 to 1, in which each process counts once
    after: float


@dataclass(frozen=True)
class Judgement:
    rules: Rules
    #: Each figure over all slices, with their mix held fixed. Empty if no slice has both sides.
    overall: tuple[SliceChange, ...]
    #: Each figure in each slice, the worst first. It also has a kind of phone, a method or some
    #: inputs as a whole, where those got worse and single slices do not explain it.
    slices: tuple[SliceChange, ...]
    #: What to name: the parts above the limit, or with no limit those that are slower. Worst first.
    worse: tuple[SliceChange, ...]
    unmatched: tuple[Unmatched, ...]  #: most runs first
    #: The share of each side's runs that had no counterpart.
    unmatched_shares: tuple[float, float]
    #: Most processes of the second side ran what the first did not, so the rest say too little.
    mostly_unmatched: bool
    #: The second side's runs with no counterpart fail so often that they would matter.
    unmatched_fail: bool
    #: If the runs of a model or a tag seem to go by a new name, which keeps them from being judged:
    #: the largest such slice, before and after.
    renamed: tuple[Slice, Slice] | None
    mix: tuple[MixChange, ...]  #: the largest first; empty if the mix stayed about the same
    sizes_known: bool

    def whole(self, figure: str) -> SliceChange | None:
        return next((each for each in self.overall if each.figure == figure), None)

    def having(self, outcome: Outcome) -> list[SliceChange]:
        return [each for each in (*self.slices, *self.overall) if each.outcome == outcome]

    @property
    def thin(self) -> list[Slice]:
        return list(
            dict.fromkeys(each.slice for each in self.having("thin") if each.slice != WHOLE)
        )

    @property
    def is_worse(self) -> bool:
        """The whole or a part is worse than the limit allows."""
        return bool(self.having("failed"))

    @property
    def cannot_tell(self) -> bool:
        """There is a limit, and the evidence shows neither that it is kept nor that it is not."""
        if self.rules.fail_above is None or self.is_worse:
            return False
        return self.is_blind or bool(self.having("unclear"))

    @property
    def is_blind(self) -> bool:
        """The runs that have a counterpart cannot speak for the second side."""
        is_timed = any(each.figure != FAILURES for each in self.overall)
        return not is_timed or self.mostly_unmatched or self.unmatched_fail or bool(self.renamed)

    @property
    def fails(self) -> bool:
        return self.is_worse or (self.cannot_tell and self.rules.fail_unclear)

    @property
    def is_settled(self) -> bool:
        """More processes are not needed: each part is clearly on one side of the limit."""
        parts, limit = (*self.slices, *self.overall), self.rules.fail_above
        if any(part.evidence == "floor" for part in parts):
            return False
        if limit is None:
            return all(part.verdict != "unclear" for part in parts)
        is_above = any(part.change.low > limit for part in parts)
        return is_above or all(part.change.high <= limit for part in parts)

    @property
    def verdict(self) -> Verdict:
        """A side that is worse anywhere is slower, whatever it gained elsewhere."""
        if any(each.verdict == "slower" for each in (*self.slices, *self.overall)):
            return "slower"
        times = (each.verdict for each in self.overall if each.figure != FAILURES)
        return "unclear" if self.is_blind else next(times)
