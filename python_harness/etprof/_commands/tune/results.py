"""What a tuning was asked for, and what it found."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from etprof._analysis.accuracy.agreement import Accuracy
from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._analysis.verdicts.results import Comparison
from etprof._pytorch.facts import Weights
from etprof._pytorch.recipe import Recipe, is_quantised

Outcome = Literal["kept", "not faster", "inaccurate", "failed"]


@dataclass(frozen=True)
class Goal:
    #: Any bound allows quantisation.
    thresholds: Thresholds
    max_size_bytes: int | None = None
    #: The user says that real inputs look like noise.
    random_inputs: bool = False

    def fits(self, size_bytes: int) -> bool:
        return self.max_size_bytes is None or size_bytes <= self.max_size_bytes


@dataclass(frozen=True)
class Step:
    """Rewrites that were tried together. A figure is None if the step ended before it was known."""

    name: str
    outcome: Outcome
    calls: Recipe  #: what it adds to the recipe
    finding: str | None = None  #: the rule of the costliest finding that it answers
    reason: str = ""  #: why it was dropped, or kept without being faster
    comparison: Comparison | None = None  #: with the best model before it
    accuracy: Accuracy | None = None
    size_bytes: int | None = None

    @property
    def left_out(self) -> tuple[str, ...]:
        """The layers that it would not quantise."""
        return tuple(name for call in self.calls for name in call.skip)


@dataclass(frozen=True)
class Tuning:
    device: str
    goal: Goal
    samples: tuple[Path, ...]
    plain_accuracy: Accuracy
    plain_size_bytes: int
    steps: tuple[Step, ...]
    recipe: Recipe
    #: With the plain lowering. None if nothing was kept, so that there is only one model.
    comparison: Comparison | None
    accuracy: Accuracy  #: against eager PyTorch, on every sample
    #: The samples that gave no range and ranked no layer, and the accuracy on them alone.
    held_out: tuple[Path, ...]
    held_out_accuracy: Accuracy | None
    size_bytes: int
    weights: Weights
    has_record: bool
    #: What the search noticed about the model and its samples.
    notes: tuple[str, ...]
    plain_lowering_s: float
    total_s: float

    @property
    def is_quantised(self) -> bool:
        return is_quantised(self.recipe)

    @property
    def misses(self) -> list[str]:
        """The bounds on accuracy that even the plain lowering does not meet."""
        return self.goal.thresholds.misses(self.accuracy)

    @property
    def fails(self) -> bool:
        return bool(self.misses) or not self.goal.fits(self.size_bytes)


def speedup(percent: float) -> float:
    """From a change in time, as `compare` gives it."""
    return 100 / (100 + percent)
