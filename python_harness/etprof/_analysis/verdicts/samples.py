"""One process's evidence, and all that is known of one side."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from etprof._analysis.explain import explain
from etprof._analysis.stats import median, percentile
from etprof._analysis.times.generations import usual_speed
from etprof._analysis.times.profile import Profile
from etprof._analysis.verdicts.breakdowns import LEAST_NS, Breakdown, break_down
from etprof._model.files import ModelFiles
from etprof._trace import Capture, Context, Generation, histogram
from etprof._trace.arrays import Array

Kind = Literal["model", "trace", "folder"]

#: In standard deviations: how far the median of some runs may lie from that of all.
_MEDIAN_DEVIATIONS = 3


@dataclass(frozen=True)
class Sample:
    #: The usual run, over all that were timed. None if no run succeeded.
    total_ns: float | None
    runs: int
    failed_runs: int = 0
    #: Where the usual run may lie, if chance chose the runs or their inputs.
    span_ns: tuple[float, float] | None = None
    #: It is read from a histogram.
    rounded: bool = False
    #: Its trace kept the slow runs and did not count the others, so it is only an upper bound.
    slow_only: bool = False
    #: It has no run but the first after a load.
    cold: bool = False
    preempted: bool = False
    #: Runs that were lost to the size limit and that no count holds.
    lost_runs: int = 0
    #: Other things that were measured, by the names in `figures.py`.
    figures: Mapping[str, float] = field(default_factory=dict)
    #: What it was measured on, such as "devices": "Pixel 8".
    conditions: Mapping[str, str] = field(default_factory=dict)
    contexts: Sequence[Context] = ()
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


@dataclass(frozen=True)
class Piece:
    """What a comparison needs of one trace. A process may have left several."""

    capture: Capture | None
    steady_ns: Array
    first_ns: Array
    load_ns: Sequence[int]
    sample: Sample  #: all but its times

    @property
    def size(self) -> int:
        """How many runs and replies it accounts for."""
        kept = len(self.steady_ns) + len(self.first_ns) + self.sample.lost_runs
        counted = sum(map(histogram.timed_runs, self.sample.contexts))
        return (counted or kept + self.sample.failed_runs) + len(self.sample.generations)


def make_piece(profile: Profile, files: ModelFiles | None) -> Piece:
    runs, capture = profile.runs, profile.capture
    explanation = explain(profile, files)
    labels = capture.labels if capture else {}
    conditions = {
        "devices": labels.get("device"),
        "runtimes": labels.get("runtime", "an app's" if "app" in labels else None),
        "thread counts": profile.method and profile.method.threads,
        "profiling levels": capture and capture.level,
    }
    counted = bool(profile.contexts)
    sample = Sample(
        total_ns=None,
        runs=0,
        failed_runs=sum(c.failed for c in profile.contexts) if counted else profile.failed_runs,
        slow_only=bool(capture and capture.slower_than_ns and len(runs) and not counted),
        preempted=any(finding.rule == "preempted" for finding in explanation.findings),
        lost_runs=_lost_runs(capture) if capture else 0,
        conditions={what: str(value) for what, value in conditions.items() if value},
        contexts=profile.contexts,
        breakdowns=break_down(profile, explanation.origins),
        generations=profile.generations,
    )
    first_ns = runs.duration_ns[runs.first & ~runs.failed]
    return Piece(capture, runs.duration_ns[runs.steady], first_ns, profile.load_ns, sample)


def _lost_runs(capture: Capture) -> int:
    return capture.uncounted_runs or (0 if capture.contexts else capture.dropped_runs)


def make_sample(pieces: Sequence[Piece]) -> Sample:
    """Of one process's traces, which share no run."""
    parts = [piece.sample for piece in pieces]
    contexts = [context for part in parts for context in part.contexts]
    generations = [generation for part in parts for generation in part.generations]
    figures = {name: value for name, value in vars(usual_speed(generations)).items() if value}
    if loads := [ns for piece in pieces for ns in piece.load_ns]:
        figures["load_ns"] = max(median(loads), LEAST_NS)
    sample = Sample(
        total_ns=None,
        runs=0,
        failed_runs=sum(part.failed_runs for part in parts),
        slow_only=any(part.slow_only for part in parts),
        preempted=2 * sum(part.preempted for part in parts) > len(parts),
        lost_runs=sum(part.lost_runs for part in parts),
        figures=figures,
        conditions=parts[0].conditions,
        contexts=contexts,
        breakdowns=[breakdown for part in parts for breakdown in part.breakdowns],
        generations=generations,
    )
    times, counts, rounded = _steady_times(pieces, contexts)
    cold = not counts.any()
    if cold:
        times, counts, rounded = _first_times(pieces, contexts)
    if not (runs := int(counts.sum())):
        return sample

    def at(percent: float) -> float:
        return max(percentile(times, min(max(percent, 0), 100), counts), LEAST_NS)

    is_sampled = any(piece.capture and piece.capture.sample_rate < 1 for piece in pieces)
    is_mixed = len({(context.tag, context.shapes) for context in contexts}) > 1
    reach = _MEDIAN_DEVIATIONS * 50 / math.sqrt(runs)
    return replace(
        sample,
        total_ns=at(50),
        runs=runs,
        span_ns=(at(50 - reach), at(50 + reach)) if is_sampled or is_mixed else None,
        rounded=rounded,
        cold=cold,
        figures=figures if sample.slow_only else {**figures, "p90_ns": at(90)},
    )


def _steady_times(pieces: Sequence[Piece], contexts: list[Context]) -> tuple[Array, Array, bool]:
    """Rising times, how many runs took each, and whether they come from the histograms."""
    kept = np.sort(np.concatenate([piece.steady_ns for piece in pieces]))
    if sum(sum(context.counts) for context in contexts) > len(kept):
        return *histogram.pooled(contexts), True
    return kept, np.ones(len(kept), np.int64), False


def _first_times(pieces: Sequence[Piece], contexts: list[Context]) -> tuple[Array, Array, bool]:
    kept = np.sort(np.concatenate([piece.first_ns for piece in pieces]))
    means = sorted(
        (c.first_total_ns / c.first_runs, c.first_runs) for c in contexts if c.first_runs
    )
    if sum(runs for _, runs in means) > len(kept):
        return np.array([ns for ns, _ in means]), np.array([runs for _, runs in means]), False
    return kept, np.ones(len(kept), np.int64), False
