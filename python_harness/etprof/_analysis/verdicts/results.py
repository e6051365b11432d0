"""What a comparison found. Every output format is drawn from this."""

from dataclasses import dataclass
from typing import Literal

from etprof._analysis.accuracy.agreement import Accuracy
from etprof._analysis.verdicts.intervals import Change
from etprof._analysis.verdicts.judgement import Evidence
from etprof._analysis.verdicts.rules import Rules, Verdict
from etprof._analysis.verdicts.samples import Kind
from etprof._base.kinds import readable_name

Ending = Literal["clear", "time limit", "process limit"]

#: With this much more of its runs failing, a side's times no longer stand for it.
_MORE_FAILURES = 0.01


@dataclass(frozen=True)
class SideSummary:
    name: str
    kind: Kind
    processes: int
    runs: int  #: that the times are of, kept or not
    median_ns: float
    samples_ns: tuple[float, ...]  #: each process's usual run
    failed_runs: int
    replies: int  #: of a language model
    #: The times are of slow runs that a threshold chose, so the usual time is lower.
    slow_only: bool

    @property
    def failed_share(self) -> float:
        return self.failed_runs / max(self.failed_runs + self.runs, 1)


@dataclass(frozen=True)
class RowChange:
    layer: str | None
    kind: str
    before_ns: float | None
    after_ns: float | None
    change: Change | None  #: None for a row that only one side has, or has with these inputs
    verdict: Verdict | Literal["new", "gone", "too short", "other inputs"]
    fails: bool
    inputs: str | None  #: its runs' tag and shapes, if the sides ran several

    @property
    def label(self) -> str:
        """What to show for its kind."""
        return readable_name(self.kind)

    @property
    def added_ns(self) -> float:
        return (self.after_ns or 0) - (self.before_ns or 0)


@dataclass(frozen=True)
class GroupSide:
    runs: int
    p50_ns: float


@dataclass(frozen=True)
class GroupChange:
    tag: str | None
    shapes: str | None
    before: GroupSide | None
    after: GroupSide | None
    change: Change | None
    verdict: Verdict | None

    @property
    def sides(self) -> tuple[GroupSide | None, GroupSide | None]:
        return self.before, self.after


@dataclass(frozen=True)
class FigureChange:
    name: str
    before: float | None
    after: float | None
    change: Change | None = None  #: of time, also for a rate: positive is slower
    verdict: Verdict | None = None
    fails: bool = False
    unclear: bool = False  #: the gate applies to it, and cannot tell

    @property
    def percent(self) -> float | None:
        """How much the figure itself grew, for one that has no `change`."""
        return 100 * (self.after / self.before - 1) if self.before and self.after else None


@dataclass(frozen=True)
class Replies:
    """What two language models were asked for."""

    prompt_tokens: int
    generated_tokens: int
    depth: int
    same_tokens: int  #: before their greedy replies part


@dataclass(frozen=True)
class Comparison:
    before: SideSummary
    after: SideSummary
    rules: Rules
    per: Literal["run", "token"]  #: what the sides' times are of
    evidence: Evidence
    row_evidence: Evidence  #: many rows need more processes than the whole run does
    confidence: float | None  #: of the whole run's interval; None under the floor
    ending: Ending | None  #: why the turns ended, if the sides took turns
    change: Change
    verdict: Verdict
    gated: bool  #: there is a gate on time, and the run is long enough for it
    inputs_differ: bool
    groups: tuple[GroupChange, ...]
    figures: tuple[FigureChange, ...]
    matched_by: Literal["layer and kind", "kind"]
    rows: tuple[RowChange, ...]  #: the largest difference first
    warnings: tuple[str, ...]  #: what changes the meaning of the verdict
    notes: tuple[str, ...]
    #: For two models: the outputs of the one after, against those of the one before.
    accuracy: Accuracy | None = None
    replies: Replies | None = None

    @property
    def sides(self) -> tuple[SideSummary, SideSummary]:
        return self.before, self.after

    @property
    def added_ns(self) -> float:
        return self.after.median_ns - self.before.median_ns

    @property
    def is_bound_only(self) -> bool:
        """A side's usual time is unknown, so `change.percent` is no estimate."""
        return self.before.slow_only or self.after.slow_only

    @property
    def run_fails(self) -> bool:
        return self.gated and self.rules.fails(self.change)

    @property
    def is_too_slow(self) -> bool:
        return self.run_fails or any(row.fails for row in self.rows) or self._rate_fails

    @property
    def fails_more_often(self) -> bool:
        return self.after.failed_share > self.before.failed_share + _MORE_FAILURES

    @property
    def cannot_tell(self) -> bool:
        """The gate on time found no slowdown, but cannot rule one out."""
        if self.rules.fail_above is None or self.is_too_slow:
            return False
        unclear = self.rules.cannot_tell(self.change) or any(f.unclear for f in self.figures)
        return unclear or not self.gated or self.fails_more_often

    @property
    def misses(self) -> list[str]:
        """A sentence for each output that is less accurate than the rules allow."""
        return self.rules.thresholds.misses(self.accuracy) if self.accuracy else []

    @property
    def fails(self) -> bool:
        undecided = self.rules.fail_unclear and self.cannot_tell
        return self.is_too_slow or undecided or bool(self.misses)

    @property
    def _rate_fails(self) -> bool:
        return any(figure.fails for figure in self.figures)
