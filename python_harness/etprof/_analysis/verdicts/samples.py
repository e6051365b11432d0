"""What one process measured, and all that is known of one side of a comparison."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from etprof._analysis.explain import explain
from etprof._analysis.stats import median, percentile
from etprof._analysis.times.profile import Profile
from etprof._analysis.verdicts.breakdowns import LEAST_NS, Breakdown, Inputs, break_down
from etprof._analysis.verdicts.deaths import Launch
from etprof._analysis.verdicts.slices import phone_kind
from etprof._model.files import ModelFiles
from etprof._trace import Capture, Context, Generation, histogram
from etprof._trace.arrays import Array

Kind = Literal["model", "trace", "folder"]


@dataclass(frozen=True)
class Runs:
    """Some runs of one process that had the same inputs."""

    inputs: Inputs
    times: Array  #: of those that succeeded
    counts: Array  #: how many runs took each time
    failed: int = 0
    #: The times are read from a histogram.
    rounded: bool = False

    @classmethod
    def of(cls, inputs: Inputs, times: Array, failed: int = 0) -> "Runs":
        return cls(inputs, times, np.ones(len(times), np.int64), failed)


def percentiles_of(runs: Sequence[Runs], *percents: float) -> list[float]:
    """Of all these runs together. NaN if none succeeded."""
    times = np.concatenate([[], *(each.times for each in runs)])
    counts = np.concatenate([[], *(each.counts for each in runs)])
    if not counts.any():
        return [np.nan] * len(percents)
    order = np.argsort(times)
    times, counts = times[order], counts[order].astype(np.int64)
    return [max(percentile(times, min(max(p, 0), 100), counts), LEAST_NS) for p in percents]


@dataclass(frozen=True)
class Sample:
    """One process."""

    #: The usual run, over all that were timed. None if no run succeeded.
    total_ns: float | None
    runs: int
    failed_runs: int = 0
    #: Its runs by their inputs. Without these, `total_ns` and `figures` make one slice.
    by_inputs: Sequence[Runs] = ()
    phone: str = ""
    #: Only a random share of its runs were timed.
    sampled: bool = False
    #: Its trace kept the slow runs and did not count the others, so it gets no verdict.
    slow_only: bool = False
    #: It has no run but the first after a load.
    cold: bool = False
    preempted: bool = False
    #: Runs and replies dropped for lack of space. The histogram does not include them.
    lost_runs: int = 0
    #: Other things that were measured, by the names in `figures.py`.
    figures: Mapping[str, float] = field(default_factory=dict)
    #: What it was measured on, such as "runtimes": "java".
    conditions: Mapping[str, str] = field(default_factory=dict)
    breakdowns: Sequence[Breakdown] = ()
    generations: Sequence[Generation] = ()


@dataclass(frozen=True)
class Samples:
    """All that is known of one side."""

    name: str
    kind: Kind
    each: Sequence[Sample]
    traces: int = 0
    #: What was measured once, such as the size of the file.
    figures: Mapping[str, float] = field(default_factory=dict)
    #: The processes whose deaths would have been reported. Those that died may have no sample.
    launches: Sequence[Launch] = ()


@dataclass(frozen=True)
class TraceSummary:
    """What a comparison needs of one trace. A process may have left several."""

    capture: Capture | None
    steady: Sequence[Runs]  #: with the failures
    first: Sequence[Runs]  #: the first runs after loads
    load_ns: Sequence[int]
    sample: Sample  #: all but its times

    @property
    def size(self) -> int:
        """How many runs and replies it accounts for."""
        runs = sum(int(each.counts.sum()) + each.failed for each in (*self.steady, *self.first))
        return runs + self.sample.lost_runs + len(self.sample.generations)


def summarise_trace(profile: Profile, files: ModelFiles | None) -> TraceSummary:
    runs, capture = profile.runs, profile.capture
    explanation = explain(profile, files)
    labels = capture.labels if capture else {}
    conditions = {
        "runtimes": labels.get("runtime", "an app's" if "app" in labels else None),
        "thread counts": profile.method and profile.method.threads,
        "profiling levels": capture and capture.level,
    }
    sample = Sample(
        total_ns=None,
        runs=0,
        phone=phone_kind(labels),
        sampled=bool(capture and capture.sample_rate < 1),
        slow_only=bool(profile.only_slow_runs and len(runs) and not profile.contexts),
        preempted=any(finding.rule == "preempted" for finding in explanation.findings),
        lost_runs=_lost_runs(capture) if capture else 0,
        conditions={what: str(value) for what, value in conditions.items() if value},
        breakdowns=break_down(profile, explanation.origins),
        generations=profile.generations,
    )
    steady, first = zip(*_by_inputs(profile), strict=True)
    return TraceSummary(capture, steady, first, profile.load_ns, sample)


def _lost_runs(capture: Capture) -> int:
    """A trace with contexts still counts and times the runs that it dropped."""
    runs = capture.uncounted_runs or (0 if capture.contexts else capture.dropped_runs)
    return runs + capture.dropped_generations


def _by_inputs(profile: Profile) -> Iterator[tuple[Runs, Runs]]:
    """For each set of inputs: its steady runs, and its first ones."""
    runs = profile.runs
    is_first = runs.first & ~runs.failed
    if not (profile.capture and profile.contexts):
        steady = Runs.of(Inputs(), runs.duration_ns[runs.steady], profile.failed_runs)
        yield steady, Runs.of(Inputs(), runs.duration_ns[is_first])
        return
    own = set(map(id, profile.contexts))
    alike: dict[Inputs, dict[int, Context]] = defaultdict(dict)
    for index, context in enumerate(profile.capture.contexts):
        if id(context) in own:
            alike[Inputs(context.tag, context.shapes)][index] = context
    for inputs, by_index in alike.items():
        contexts, kept = by_index.values(), np.isin(runs.context, list(by_index))
        failed = sum(context.failed for context in contexts)
        steady = Runs.of(inputs, runs.duration_ns[kept & runs.steady], failed)
        if sum(sum(context.counts) for context in contexts) > len(steady.times):
            steady = Runs(inputs, *histogram.pooled(contexts), failed, rounded=True)
        first = Runs.of(inputs, runs.duration_ns[kept & is_first])
        if sum(context.first_runs for context in contexts) > len(first.times):
            means = [
                (c.first_total_ns / c.first_runs, c.first_runs) for c in contexts if c.first_runs
            ]
            first = Runs(inputs, *map(np.array, zip(*means, strict=True)))  # type: ignore[arg-type]
        yield steady, first


def make_sample(traces: Sequence[TraceSummary]) -> Sample:
    """Of one process's traces, which share no run."""
    parts = [trace.sample for trace in traces]
    by_inputs = [runs for trace in traces for runs in trace.steady]
    first = [runs for trace in traces for runs in trace.first if runs.counts.any()]
    cold = bool(first) and not any(runs.counts.any() for runs in by_inputs)
    by_inputs += first if cold else []
    runs = sum(int(each.counts.sum()) for each in by_inputs)
    loads = [ns for trace in traces for ns in trace.load_ns]
    return replace(
        parts[0],
        total_ns=percentiles_of(by_inputs, 50)[0] if runs else None,
        runs=runs,
        failed_runs=sum(each.failed for each in by_inputs),
        by_inputs=[each for each in by_inputs if each.failed or each.counts.any()],
        sampled=any(part.sampled for part in parts),
        slow_only=any(part.slow_only for part in parts),
        cold=cold,
        preempted=2 * sum(part.preempted for part in parts) > len(parts),
        lost_runs=sum(part.lost_runs for part in parts),
        figures={"load_ns": max(median(loads), LEAST_NS)} if loads else {},
        breakdowns=[breakdown for part in parts for breakdown in part.breakdowns],
        generations=[generation for part in parts for generation in part.generations],
    )
