"""What a benchmark is given, what it gives back, and how it compares two things fairly."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median, quantiles
from typing import TypeVar

from etprof._base.project import SOURCES

T = TypeVar("T")


@dataclass(frozen=True)
class Settings:
    #: Holds resnet18_xnnpack and minilm_xnnpack, as .pte and .npz.
    real_models: Path | None = None
    #: A Python with PyTorch and ExecuTorch, for Inspector.
    torch_python: Path | None = None
    #: Few rounds and small inputs: shows that the benchmark works, not what it finds.
    quick: bool = False

    @property
    def rounds(self) -> int:
        return 5 if self.quick else 201


@dataclass(frozen=True)
class Figure:
    """One line of the table."""

    #: Stable, such as "on.encoder_xnnpack".
    key: str
    what: str
    against: str
    #: None if it was not measured; `note` then says what is needed.
    value: float | None
    #: "×" for a ratio.
    unit: str = "×"
    at_most: float | None = None
    at_least: float | None = None
    #: The first and third quartile over the rounds.
    spread: tuple[float, float] | None = None
    note: str = ""
    #: The absolute numbers behind the value, each with its unit in its name.
    details: Mapping[str, float] = field(default_factory=dict)

    @property
    def holds(self) -> bool | None:
        """None if there is no value or no target."""
        if self.value is None or (self.at_most is None and self.at_least is None):
            return None
        return (self.at_most is None or self.value <= self.at_most) and (
            self.at_least is None or self.value >= self.at_least
        )


def small_model(name: str) -> Path:
    """A .pte of the test suite. Its inputs are in the .npz beside it."""
    return SOURCES / "tests" / "models" / f"{name}.pte"


def interleave(subjects: Mapping[str, Callable[[], T]], rounds: int) -> dict[str, list[T]]:
    """Measure every subject once a round, rotating the order, so that drift hits all alike."""
    names = list(subjects)
    results: dict[str, list[T]] = {name: [] for name in names}
    for turn in range(rounds):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            results[name].append(subjects[name]())
    return results


def added(times: Mapping[str, Sequence[float]], subject: str, base: str) -> list[float]:
    return [a - b for a, b in zip(times[subject], times[base], strict=True)]


def ratios(ours: Sequence[float], peer: Sequence[float]) -> list[float]:
    return [a / b for a, b in zip(ours, peer, strict=True)]


def middle(values: Sequence[float]) -> tuple[float, tuple[float, float]]:
    """A `Figure`'s value and spread, from at least two rounds."""
    low, _, high = quantiles(values, n=4, method="inclusive")
    return median(values), (low, high)
