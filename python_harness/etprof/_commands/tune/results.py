"""What a tuning found."""

from dataclasses import dataclass
from typing import Literal

from etprof._analysis.accuracy.agreement import Accuracy
from etprof._analysis.verdicts.results import Comparison
from etprof._pytorch.recipe import Recipe, is_quantised

Outcome = Literal["kept", "not faster", "inaccurate", "failed"]


@dataclass(frozen=True)
class Step:
    """One thing that was tried. A figure is None if the step ended before it was measured."""

    name: str
    outcome: Outcome
    calls: Recipe  #: what it adds to the recipe
    finding: str | None = None  #: the rule of the finding that picked it
    reason: str = ""  #: why it was dropped, or kept without being faster
    comparison: Comparison | None = None  #: with the best model before it
    sqnr_db: float | None = None
    size_bytes: int | None = None

    @property
    def left_out(self) -> tuple[str, ...]:
        """The layers that it would not quantise, the most harmful first."""
        return tuple(name for call in self.calls for name in call.skip)


@dataclass(frozen=True)
class Tuning:
    device: str
    min_sqnr_db: float | None
    plain_sqnr_db: float
    plain_size_bytes: int
    steps: tuple[Step, ...]
    recipe: Recipe
    #: With the plain lowering. None if nothing was kept, so that there is only one model.
    comparison: Comparison | None
    accuracy: Accuracy  #: against eager PyTorch, on every sample
    #: The samples that neither a calibration nor a choice of layers has seen.
    held_out: tuple[str, ...]
    refitted: int  #: samples that were held out until they missed the bound
    size_bytes: int
    plain_lowering_s: float
    total_s: float

    @property
    def is_quantised(self) -> bool:
        return is_quantised(self.recipe)

    @property
    def held_out_sqnr_db(self) -> float | None:
        scores = [each.score_db for each in self.accuracy.each if each.sample in self.held_out]
        return min(scores, default=None)

    @property
    def misses_bound(self) -> bool:
        return self.min_sqnr_db is not None and self.accuracy.sqnr_db < self.min_sqnr_db


def speedup(percent: float) -> float:
    """From a change in time, as `compare` gives it."""
    return 100 / (100 + percent)
