"""What `fleet --by` finds. Its JSON is these, field for field."""

from dataclasses import dataclass

from etprof._analysis.verdicts.intervals import Change
from etprof._commands.fleet.querying.gaps import Gap, Operator


@dataclass(frozen=True)
class Generations:
    """A language model's replies. Each figure is the median of those that finished."""

    count: int
    failed: int
    cancelled: int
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
    processes: int
    #: Runs inside which their process died, but for deaths that are known to be harmless.
    died_runs: int
    #: Like the `all_` percentiles, but with the same weight for every process.
    usual_p50_ns: float | None
    usual_p90_ns: float | None
    usual_p99_ns: float | None
    #: The label of the group that it is set against. It is None for a baseline.
    baseline: str | None
    #: Of its usual run against the baseline's, like for like. None if they ran nothing alike.
    change: Change | None
    verdict: str | None
    worse: list[str]  #: a sentence for each slice in which it is worse than the baseline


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
    #: These are of all groups, shown or not.
    all_runs: int
    all_failed_runs: int
    died_runs: int
    lost_runs: dict[str, int]  #: that phones could not upload, by reason
    notes: list[str]
