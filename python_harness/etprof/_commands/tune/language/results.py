"""What is asked of a language model's tuning, and what came of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._analysis.llm_quality import Divergence, TextScore
from etprof._measure.generation import Generated
from etprof._pytorch.language.formats import Layer

#: The real file and its simulation round their inputs alike, but not to the last bit. A KL
#: divergence above this many times the simulated one, plus the margin, means that one is wrong.
_MOST_OVER_SIMULATION, _MARGIN = 2.0, 0.02


@dataclass(frozen=True)
class Order:
    #: A Hugging Face name, a model's folder or a .pt2.
    source: Path
    text: Path
    model: Path
    tokenizer: Path | None
    context: int | None
    max_size: int | None
    thresholds: Thresholds
    threads: int

    @property
    def tokenizer_folder(self) -> Path:
        """Not tokenizer.json itself, which in the same folder may be another model's."""
        return self.model.with_suffix(".tokenizer")

    @property
    def work_folder(self) -> Path:
        return self.model.with_suffix(".tuning")


@dataclass(frozen=True)
class Lowered:
    """A file that is made, and not yet measured."""

    model: Path
    size_bytes: int
    layers: Sequence[Layer]
    bits: Mapping[str, int]
    #: The KL divergence that 4 bits would cause in each layer. Empty if there was no choice.
    harms: Mapping[str, float]
    simulated_kl: float
    #: The float model's predictions for the held-out text.
    reference: Path
    #: Why ExecuTorch's own runner could not run it, or "" if it could.
    runner_failure: str


@dataclass(frozen=True)
class LanguageTuning:
    order: Order
    lowered: Lowered
    tokenizer: Path
    context: int
    calibration_tokens: int
    device: str
    score: TextScore
    divergence: Divergence
    speed: Generated

    @property
    def failures(self) -> list[str]:
        misses = self.order.thresholds.misses_of_answers(self.divergence.answers)
        found = [f"The model {miss}." for miss in misses]
        simulated = self.lowered.simulated_kl
        if self.divergence.kl > _MOST_OVER_SIMULATION * simulated + _MARGIN:
            found.append(
                f"The file's KL divergence is far above its simulation's {simulated:.3f}, so "
                f"ExecuTorch does not compute on {self.device} what was exported."
            )
        if self.lowered.runner_failure:
            found.append(f"ExecuTorch's own runner cannot run it ({self.lowered.runner_failure}).")
        return found
