"""What `fleet` finds. Its JSON is these, field for field."""

from dataclasses import dataclass

#: What groups can be made by.
GROUPINGS = (
    "device", "manufacturer", "os_version", "abi", "app", "app_version",
    "library_version", "executorch_version", "threads", "model", "method",
)  # fmt: skip


@dataclass(frozen=True)
class Operator:
    """One event of one instruction, or, with no `instruction_id`, a whole kind or the run's own."""

    name: str
    instruction_id: int | None
    mean_ns: float  #: self time per run
    #: Of the group's mean run; in a gap, of that gap, so it can pass 1 if others got faster.
    share: float
    extra_ns: float | None = None  #: in a gap: over the baseline's mean for the same operator


@dataclass(frozen=True)
class Gap:
    """Why a group's mean run is longer than the baseline's. Means add up; percentiles do not."""

    extra_ns: float
    matched_by: str  #: "instruction"; or "kind" if the two ran different model files
    operators: list[Operator]


@dataclass(frozen=True)
class Group:
    label: str
    key: dict[str, str | int | None]
    model_id: str | None
    traces: int
    runs: int  #: that succeeded; the percentiles are of these
    failed_runs: int
    dropped_runs: int
    min_sample_rate: float
    max_sample_rate: float
    p50_ns: float | None
    p90_ns: float | None
    p99_ns: float | None
    max_ns: int | None
    operators: list[Operator]  #: its slowest
    gap: Gap | None


@dataclass(frozen=True)
class Section:
    """Groups that can be compared: one method of one model, captured with one threshold."""

    title: str
    model: str | None
    method: str | None
    slower_than_ns: int
    baseline: str | None  #: the label of the fastest group with operators and enough runs
    groups: list[Group]  #: slowest first
    omitted_groups: int
    notes: list[str]


@dataclass(frozen=True)
class Fleet:
    by: list[str]
    runs: int
    sections: list[Section]
