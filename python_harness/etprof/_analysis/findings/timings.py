"""What the rules look at."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from etprof._analysis.layers.results import Origin
from etprof._analysis.stats import median
from etprof._analysis.times.profile import Profile, Row
from etprof._trace.arrays import Array

if TYPE_CHECKING:
    from etprof._model.llm import Llm
    from etprof._model.program import CompiledMethod, Program

#: A fault that costs less than this in a run is not worth anyone's time.
FLOOR_MS = 0.01
FLOOR_BYTES = 32 << 10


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


@dataclass(frozen=True, eq=False)
class StepTimings:
    profile: Profile
    origins: Sequence[Origin]
    usual_ns: Sequence[int]  #: of each row
    #: All the method's runs, of which `profile` may have only one group.
    whole: Profile
    program: Program | None = None
    model: CompiledMethod | None = None
    llm: Llm | None = None

    @cached_property
    def usual(self) -> Array:
        return self.profile.runs.usual

    @cached_property
    def run_ms(self) -> float:
        return median(self.profile.runs.duration_ns[self.usual]) / 1e6

    @cached_property
    def cpu_ms(self) -> float | None:
        """The calling thread's CPU time, where it would equal the run's if nothing interfered."""
        cpu = self.profile.runs.cpu_ns[self.usual]
        return median(cpu) / 1e6 if self.profile.stays_on_its_thread and (cpu >= 0).all() else None

    @cached_property
    def steps(self) -> list[Step]:
        """In the order they ran."""
        return [Step(row, self.origins[row.index]) for row in self.profile.rows if row.does_work]

    @cached_property
    def partitions(self) -> int:
        return sum(row.role == "delegate" for row in self.profile.rows)

    @cached_property
    def cache_length(self) -> int:
        """The positions in the model's KV cache; 0 if it has none, or is not known."""
        if self.model is None:
            return 0
        from etprof._model.arenas import state_of

        shapes = [value.tensor.shape for value in state_of(self.model) if value.tensor]
        sizes = {size for shape in shapes if len(shape) == 4 for size in shape}
        declared = self.llm.context if self.llm else None
        return declared if declared and declared in sizes else max(sizes, default=0)

    def ms(self, steps: Iterable[Step]) -> float:
        """The time of these steps together, in a usual run. A list shows the same."""
        return sum(self.usual_ns[step.row.index] for step in steps) / 1e6

    @cached_property
    def _usual_ms(self) -> float:
        return sum(self.usual_ns) / 1e6

    def matters(self, ms: float, share: float) -> bool:
        # On a busy device long operators are preempted in every run, and would dwarf short ones.
        return ms >= max(FLOOR_MS, share * min(self._usual_ms, self.cpu_ms or self._usual_ms))

    def cost(self, ms: float) -> str:
        return f"{millis(ms)} ({ms / self._usual_ms:.0%} of a usual run)"


def millis(ms: float) -> str:
    value, unit = (ms, "ms") if ms >= 1 else (1000 * ms, "µs")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def rows_of(steps: Iterable[Step]) -> tuple[int, ...]:
    return tuple(step.row.index for step in steps)


def slowest_place(steps: Sequence[Step]) -> str:
    """A sentence, after a space, on where the slowest step is; empty without an ETRecord."""
    origin = max(steps, key=lambda step: step.row.self_ns).origin
    place = ", ".join(filter(None, (origin.layer, origin.source)))
    return f" {'It' if len(steps) == 1 else 'The slowest'} is at {place}." if place else ""
