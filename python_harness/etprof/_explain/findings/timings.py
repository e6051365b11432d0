"""What the rules look at."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from etprof._analysis.profile import Profile, Row
from etprof._analysis.stats import median
from etprof._explain.results import Origin

if TYPE_CHECKING:
    from etprof._model.program import CompiledMethod

#: A fault that costs less than this in a run is not worth anyone's time.
FLOOR_MS = 0.01


class Step(NamedTuple):
    """An operator that did work: one of ExecuTorch's kernels, or an event inside a delegate."""

    row: Row
    origin: Origin

    @property
    def kind(self) -> str:
        return self.origin.kind

    @property
    def delegated(self) -> bool:
        return self.row.role == "kernel"


class StepTimings:
    def __init__(
        self, profile: Profile, origins: Sequence[Origin], model: CompiledMethod | None
    ) -> None:
        self.profile, self.model = profile, model
        runs = profile.runs
        self.usual = runs.usual
        self.run_ms = median(runs.duration_ns[self.usual]) / 1e6
        #: In the order they ran.
        self.steps = [Step(row, origins[row.index]) for row in profile.rows if row.does_work]
        self.partitions = sum(row.role == "delegate" for row in profile.rows)

    def ms(self, steps: Iterable[Step]) -> float:
        """The time of these steps together, in the median run."""
        return median(self.profile.self_by_run(*(step.row for step in steps))[self.usual]) / 1e6

    def matters(self, ms: float, share: float) -> bool:
        return ms >= max(FLOOR_MS, share * self.run_ms) and self.run_ms > 0

    def cost(self, ms: float) -> str:
        return f"{millis(ms)} of the run's {millis(self.run_ms)} ({ms / self.run_ms:.0%})"


def millis(ms: float) -> str:
    value, unit = (ms, "ms") if ms >= 1 else (1000 * ms, "µs")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def slowest_place(steps: Sequence[Step]) -> str:
    """A sentence, after a space, on where the slowest step is; empty without an ETRecord."""
    origin = max(steps, key=lambda step: step.row.self_ns).origin
    place = ", ".join(filter(None, (origin.layer, origin.source)))
    return f" {'It' if len(steps) == 1 else 'The slowest'} is at {place}." if place else ""
