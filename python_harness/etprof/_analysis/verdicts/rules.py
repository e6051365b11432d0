"""When a change counts, and when there is enough evidence to stop."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._analysis.verdicts.intervals import Change, least_paired_risk, paired_change

#: The most often that a whole comparison may call a model changed against itself.
RISK = 0.05

#: The numbers of pairs at which the evidence is looked at. Looking after every pair would find
#: a difference sooner or later where there is none.
LOOKS = (9, 12, 16, 22, 30, 42, 60, 85, 120)

#: Each look has an equal share of the risk, and so has a last one when time runs out.
RISK_PER_LOOK = RISK / (len(LOOKS) + 1)

#: Smaller changes come and go with where the weights happen to lie in memory.
NEGLIGIBLE_PERCENT = 3.0

#: Single processes of one model have been seen to differ by this much.
DEFAULT_FLOOR_PERCENT = 35.0

Verdict = Literal["slower", "faster", "same", "unclear"]


@dataclass(frozen=True)
class Rules:
    fail_above: float | None = None  #: percent
    per_layer: bool = False  #: the gate applies to each row too
    floor: float = DEFAULT_FLOOR_PERCENT
    fail_unclear: bool = False  #: a gate that cannot tell fails
    thresholds: Thresholds = field(default_factory=Thresholds)  #: for two models' outputs
    least_pairs: int = 1  #: these run even past the time limit

    @property
    def row_floor(self) -> float:
        """Small operators vary far more: by 112% between two traces whose runs differ by 29%."""
        return 4 * self.floor

    def verdict(self, change: Change) -> Verdict:
        negligible = NEGLIGIBLE_PERCENT
        if self.fail_above is not None:
            negligible = min(negligible, self.fail_above)
        if change.low > 0 and change.percent > negligible:
            return "slower"
        if change.high < 0 and change.percent < -negligible:
            return "faster"
        return "same" if -negligible <= change.low and change.high <= negligible else "unclear"

    def fails(self, change: Change) -> bool:
        """A gate fails on a slowdown that is both beyond noise and above the limit."""
        return self.fail_above is not None and change.low > 0 and change.percent > self.fail_above

    def cannot_tell(self, change: Change) -> bool:
        """The gate does not fail, yet the slowdown may be above its limit."""
        if self.fail_above is None or self.fails(change):
            return False
        return change.high > self.fail_above and not _is_narrow(change)

    def is_enough(self, before: Sequence[float], after: Sequence[float], rows: int = 1) -> bool:
        """Whether these pairs of processes answer the question, and can judge so many rows."""
        if len(before) not in LOOKS or least_paired_risk(len(before)) > row_risk(rows):
            return False
        change = paired_change(before, after, RISK_PER_LOOK)
        if self.fail_above is None:
            return self.verdict(change) != "unclear"
        return _is_narrow(change) or not change.low <= self.fail_above <= change.high


def _is_narrow(change: Change) -> bool:
    return change.high - change.low < NEGLIGIBLE_PERCENT


def row_risk(rows: int) -> float:
    """The rows share a risk, or some of a large model's would always seem to have changed."""
    return RISK / max(rows, 1)


def paired_risk(pairs: int) -> float:
    """The risk left for the verdict: all of it if time ran out before the first look."""
    return RISK if pairs < LOOKS[0] else RISK_PER_LOOK
