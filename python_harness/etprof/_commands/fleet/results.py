"""What `fleet` finds. Its JSON is these, field for field."""

from dataclasses import dataclass

#: What groups can be made by.
GROUPINGS = (
    "device", "manufacturer", "os_version", "abi", "soc", "ram_gb", "thermal_status",
    "battery_saver", "app", "app_version", "library_version", "executorch_version", "threads",
    "model", "method", "tag", "shapes",
)  # fmt: skip


@dataclass(frozen=True)
class Operator:
    """One event of one instruction, or, with no `instruction_id`, a whole kind or the run's own."""

    name: str
    instruction_id: int | None
    mean_ns: float  #: self time per run
    #: Of the group's mean run; in a gap, of that gap, so it can pass 1 if others got faster.
    share: float
    extra_ns: float | None  #: in a gap: over the baseline's mean for the same operator
    label: str  #: what to show for it


@dataclass(frozen=True)
class Gap:
    """Why a group's runs are longer than the baseline's.

    It is of means, which add up as percentiles do not, so far outliers are left out.
    """

    extra_ns: float
    matched_by: str  #: "instruction"; or "kind" if the two ran different model files
    operators: list[Operator]
    share: float  #: of the group's own mean run
    #: Only runs with the same tag and shapes were set against each other.
    same_inputs: bool
    #: It is between the runs that a threshold kept, outliers and all, and not the usual ones.
    slow_runs_only: bool
    runs_share: float = 1.0  #: of the group's runs, those with the inputs that it is of


@dataclass(frozen=True)
class Generations:
    """A language model's replies. Each figure is the median of those that succeeded."""

    count: int
    failed: int
    prompt_tokens: float | None
    generated_tokens: float | None
    ttft_ns: float | None
    ttft_p90_ns: float | None
    prefill_tokens_per_s: float | None
    decode_tokens_per_s: float | None


@dataclass(frozen=True)
class Group:
    label: str
    key: dict[str, str | int | None]
    model_id: str | None
    traces: int
    runs: int  #: that were kept and succeeded; the percentiles are of these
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
    #: These are of every run that was timed, kept or not. None if its traces cannot tell.
    all_runs: int | None
    all_failed_runs: int
    all_p50_ns: float | None
    all_p90_ns: float | None
    all_p99_ns: float | None
    all_max_ns: int | None
    slow_share: float | None  #: of all runs, those over the section's threshold
    cause: str | None  #: what makes it slower than the baseline
    generations: Generations | None


@dataclass(frozen=True)
class Section:
    """Groups that can be compared: one method of one model, captured with one threshold."""

    title: str
    model: str | None
    method: str | None
    slower_than_ns: int
    baseline: str | None  #: the label of the fastest group with enough runs
    groups: list[Group]  #: slowest first; then, by label, those that cannot be ranked
    omitted_groups: int
    notes: list[str]


@dataclass(frozen=True)
class Fleet:
    by: list[str]
    runs: int
    sections: list[Section]
