"""When a change counts, and when there is enough evidence to stop."""

from dataclasses import dataclass, field, replace
from typing import Literal

from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._analysis.verdicts.intervals import Change, least_paired_risk

#: The most often that a whole comparison may call a model changed against itself.
RISK = 0.05

#: The numbers of pairs after which an interim check may end the turns. A check after every pair
#: would sooner or later find a difference where there is none.
CHECKS = (9, 12, 16, 22, 30, 42, 60, 85, 120)

#: Each check has an equal share of the risk, and so has a last one when time runs out.
RISK_PER_CHECK = RISK / (len(CHECKS) + 1)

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
    fail_unclear: bool = True  #: a gate that cannot tell fails
    thresholds: Thresholds = field(default_factory=Thresholds)  #: for two models' outputs
    least_pairs: int = 1  #: these run even past the time limit
    outputs_differ: bool = False  #: the models are meant to give other outputs
    limit_is_floor: bool = False  #: see `at_the_floor`
    max_perplexity_rise: float | None = None  #: percent, for two language models with a text

    @property
    def bounds_outputs(self) -> bool:
        return bool(self.thresholds) or self.max_perplexity_rise is not None

    @property
    def row_floor(self) -> float:
        """Small operators vary far more than runs: by 112% in two traces that differ by 29%."""
        return 4 * self.floor

    def verdict(self, change: Change) -> Verdict:
        negligible = NEGLIGIBLE_PERCENT
        if self.fail_above is not None:
            negligible = min(negligible, self.fail_above)
        if change.low > 0 and change.percent > negligible:
            return "slower"
        if change.high < 0 and change.percent < -negligible:
            return "faster"
        # A gate's limit says how much of a change matters, so an interval within it is "same".
        reach = self.fail_above if self.fail_above and not self.limit_is_floor else 0
        reach = max(reach, negligible)
        is_small = abs(change.percent) <= negligible
        return "same" if is_small and -reach <= change.low and change.high <= reach else "unclear"

    def fails(self, change: Change) -> bool:
        """A gate fails on a slowdown that is both beyond noise and above the limit."""
        return self.fail_above is not None and change.low > 0 and change.percent > self.fail_above

    def cannot_tell(self, change: Change) -> bool:
        """The gate does not fail, yet the slowdown may be above its limit."""
        is_above = self.fail_above is not None and change.high > self.fail_above
        return is_above and not self.fails(change)

    @property
    def needs_several_processes(self) -> bool:
        """With so few processes that the floor is used, even an unchanged model would fail."""
        return self.fail_unclear and self.fail_above is not None and self.fail_above <= self.floor

    def at_the_floor(self) -> "Rules":
        """The gate for too few processes where the user set no limit: a slowdown fails only beyond
        the noise floor, and doubt that comes from noise fails nothing."""
        return replace(self, fail_above=self.floor, limit_is_floor=True)


def row_risk(rows: int) -> float:
    """The rows share a risk, or some of a large model's would always seem to have changed."""
    return RISK / max(rows, 1)


def paired_risk(pairs: int, parts: int) -> float:
    """The risk for a verdict on sides that took turns, which so many parts will share.

    It is all of `RISK` if the pairs are too few for any interim check to have ended the turns.
    """
    return RISK if least_paired_risk(pairs) > RISK_PER_CHECK / parts else RISK_PER_CHECK
