"""What a comparison found. Every output format is drawn from this."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from etprof._analysis import llm_quality
from etprof._analysis.accuracy.agreement import Accuracy
from etprof._analysis.verdicts.deaths import may_have_risen
from etprof._analysis.verdicts.intervals import Change
from etprof._analysis.verdicts.judgement import FAILURES, Evidence, Judgement, SliceChange
from etprof._analysis.verdicts.samples import Kind
from etprof._analysis.verdicts.significance import Rules, Verdict
from etprof._base.kinds import readable_name

Ending = Literal["clear", "time limit", "process limit"]

_MICROSECOND_NS = 1000


@dataclass(frozen=True)
class SideSummary:
    name: str
    kind: Kind
    processes: int
    runs: int  #: how many were timed, whether or not they were kept
    median_ns: float  #: over several slices, their geometric mean with the mix held fixed
    samples_ns: tuple[float, ...]  #: each process's usual run
    failed_runs: int
    replies: int  #: of a language model
    #: Its traces kept only slow runs and did not count the others, so there is no verdict.
    slow_only: bool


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
    same_tokens: int  #: how many tokens their greedy replies share before they differ


@dataclass(frozen=True)
class Comparison:
    before: SideSummary
    after: SideSummary
    judgement: Judgement
    #: The usual run, or a token, with the mix held fixed. None if no timed runs are alike.
    overall: SliceChange | None
    per: Literal["run", "token"]  #: what the sides' times are of
    row_evidence: Evidence  #: many rows need more processes than the whole run does
    ending: Ending | None  #: why the turns ended, if the sides took turns
    unlike: Mapping[str, tuple[str, str]]  #: see `Slicer.unlike`
    figures: tuple[FigureChange, ...]
    matched_by: Literal["layer and kind", "kind"]
    rows: tuple[RowChange, ...]  #: the largest difference first
    warnings: tuple[str, ...]  #: what changes the meaning of the verdict
    notes: tuple[str, ...]
    #: For two models: the outputs of the one after, against those of the one before.
    accuracy: Accuracy | None = None
    #: Both models ran the same inputs from the user, so their outputs should agree.
    real_inputs: bool = False
    replies: Replies | None = None
    #: For two language models: what the one after predicts, against the one before.
    text: llm_quality.TextScore | None = None
    #: Its failures are processes that died inside a run. None if that was not judged.
    deaths: Judgement | None = None

    @property
    def rules(self) -> Rules:
        return self.judgement.rules

    @property
    def sides(self) -> tuple[SideSummary, SideSummary]:
        return self.before, self.after

    @property
    def change(self) -> Change:
        """Two models that took turns always have one."""
        assert self.overall is not None
        return self.overall.change

    @property
    def verdict(self) -> Verdict:
        return (
            "slower" if self.deaths and self.deaths.verdict == "slower" else self.judgement.verdict
        )

    @property
    def evidence(self) -> Evidence:
        return self.overall.evidence if self.overall else "floor"

    @property
    def added_ns(self) -> float:
        return self.after.median_ns - self.before.median_ns

    @property
    def inputs_differ(self) -> bool:
        parts = {*self.unlike, *(each.part for each in self.judgement.mix)}
        return bool(parts - {"phone"})

    @property
    def is_too_short(self) -> bool:
        """The clock's own cost is a large part of such runs, so no gate applies to their time."""
        longest = [side.value for p in self.judgement.slices for side in (p.before, p.after)]
        return self.per == "run" and 0 < max(longest, default=0) < _MICROSECOND_NS

    @property
    def unjudged_sizes(self) -> list[str]:
        """The input sizes that the model ran at, but that the other side's traces lack."""
        models = {
            n
            for n, side in zip(("before", "after"), self.sides, strict=True)
            if side.kind == "model"
        }
        return [each.slice.sizes or "" for each in self.judgement.unmatched if each.side in models]

    @property
    def failing(self) -> list[SliceChange]:
        """The parts that are worse than the limit allows, or else the whole if it is."""
        failed = self.judgement.having("failed")
        parts = [part for part in failed if part in self.judgement.worse] or failed
        return [part for part in parts if part.figure == FAILURES or not self.is_too_short]

    @property
    def is_worse(self) -> bool:
        return bool(self.failing) or self.has_more_deaths or any(row.fails for row in self.rows)

    @property
    def has_more_deaths(self) -> bool:
        return self.deaths is not None and self.deaths.is_worse

    @property
    def lacks_rows(self) -> bool:
        """The gate applies to each row, but no row was measured on like inputs on both sides."""
        return self.rules.per_layer and not any(row.change for row in self.rows)

    @property
    def cannot_tell(self) -> bool:
        """The gate on time found no slowdown, but cannot rule one out."""
        if self.rules.fail_above is None or self.is_worse:
            return False
        return self.judgement.cannot_tell or self.is_blind or may_have_risen(self.deaths)

    @property
    def is_blind(self) -> bool:
        """More processes would not help: the sides are unlike, or lack what the gate needs."""
        return self.is_too_short or self.are_unlike or self.lacks_rows

    @property
    def are_unlike(self) -> bool:
        """The runs of the first side cannot stand for those of the second."""
        return bool(self.unlike or self.unjudged_sizes or self.judgement.is_blind)

    @property
    def is_under_the_floor(self) -> bool:
        """The gate cannot tell for want of processes, and for no other reason."""
        return self.cannot_tell and self.evidence == "floor" and not self.is_blind

    @property
    def misses(self) -> list[str]:
        """A sentence for each output that is less accurate than a gate allows."""
        rules = self.rules
        is_real = self.real_inputs or self.text is not None
        must_agree = rules.fail_above is not None and is_real and not rules.outputs_differ
        is_gated = must_agree or rules.bounds_outputs
        if self.text and is_gated:
            return llm_quality.misses(self.text, rules.thresholds, rules.max_perplexity_rise)
        return rules.thresholds.failures(self.accuracy) if self.accuracy and is_gated else []

    @property
    def fails_for_doubt(self) -> bool:
        """A gate at the floor excuses noise, but not a baseline that ran something else."""
        is_excused = self.rules.limit_is_floor and not self.are_unlike
        return self.cannot_tell and self.rules.fail_unclear and not is_excused

    @property
    def fails(self) -> bool:
        return self.is_worse or self.fails_for_doubt or bool(self.misses)
