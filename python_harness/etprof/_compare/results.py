"""What a comparison found. Every output format is drawn from this."""

from dataclasses import dataclass
from typing import Literal

from etprof._compare.intervals import Change
from etprof._compare.rules import Rules, Verdict
from etprof._devices.interface import DeviceInfo

#: paired: the models took turns. independent: two sets of processes. floor: too few of them.
Evidence = Literal["paired", "independent", "floor"]
Ending = Literal["clear", "time limit", "process limit"]
Kind = Literal["model", "trace", "folder"]


@dataclass(frozen=True)
class SideSummary:
    name: str
    kind: Kind
    processes: int
    runs: int
    median_ns: float
    samples_ns: tuple[float, ...]  #: each process's usual run


@dataclass(frozen=True)
class RowChange:
    layer: str | None
    kind: str
    before_ns: float | None
    after_ns: float | None
    change: Change | None  #: None for a row that only one side has
    verdict: Verdict | Literal["new", "gone", "too short"]
    fails: bool

    @property
    def added_ns(self) -> float:
        return (self.after_ns or 0) - (self.before_ns or 0)


@dataclass(frozen=True)
class Comparison:
    before: SideSummary
    after: SideSummary
    rules: Rules
    evidence: Evidence
    row_evidence: Evidence  #: many rows need more processes than the whole run does
    confidence: float | None  #: of the whole run's interval; None under the floor
    ending: Ending | None  #: why the turns ended, if the sides took turns
    change: Change
    verdict: Verdict
    gated: bool  #: there is a gate, and the run is long enough for it
    matched_by: Literal["layer and kind", "kind"]
    rows: tuple[RowChange, ...]  #: the largest difference first
    notes: tuple[str, ...]
    #: The name of the device that ran the models, if any ran, and its state afterwards.
    device: tuple[str, DeviceInfo] | None = None

    @property
    def run_fails(self) -> bool:
        return self.gated and self.rules.fails(self.change)

    @property
    def fails(self) -> bool:
        return self.run_fails or any(row.fails for row in self.rows)
