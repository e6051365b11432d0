"""Where a language model's prompts and steps spend their time, and how a step grows."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from etprof._analysis.explain import language_model
from etprof._analysis.layers.results import Explanation, LayerTime
from etprof._analysis.layers.rollups import block_patterns, by_layer
from etprof._analysis.llm_steps import DECODE, PREFILL, PROBE, LlmSteps, read_steps
from etprof._analysis.stats import median, percentile
from etprof._analysis.times.profile import Profile
from etprof._model.files import ModelFiles

#: The chart sums under this name the kinds that have no line of their own.
OTHER = "other"

_MAX_POINTS, _MAX_LINES = 48, 4


@dataclass(frozen=True)
class Phase:
    """The prefill or the decode. Times are totals over its usual runs."""

    name: str  #: PREFILL or DECODE
    runs: int
    tokens: int | None  #: None if the trace has no shapes
    total_ns: int
    p50_ns: float
    kinds: dict[str, int]  #: slowest first
    #: As `Explanation.layers`, with repeated blocks summed under a name such as "layers.*.mlp".
    layers: tuple[LayerTime, ...]
    placed_share: float | None

    @property
    def tokens_per_s(self) -> float | None:
        return 1e9 * self.tokens / self.total_ns if self.tokens and self.total_ns else None


@dataclass(frozen=True)
class StepCost:
    """The median decode step among those near one position."""

    position: int
    steps: int
    p50_ns: float
    quartiles_ns: tuple[float, float]
    kinds: dict[str, float]  #: The same few at each position, and OTHER.


@dataclass(frozen=True)
class LlmTimes:
    phases: tuple[Phase, ...]
    by_position: tuple[StepCost, ...]  #: empty unless steps at several positions are known
    positions_counted: bool  #: see LlmSteps.counted
    #: How many blocks the pattern in a layer's name stands for.
    copies: dict[str, int]


def llm_times(profile: Profile, explanation: Explanation, files: ModelFiles) -> LlmTimes | None:
    """None unless the runs are a language model's. `explanation` is that of the whole profile."""
    steps = read_steps(profile, language_model(profile, files))
    if steps is None or profile.time_unit != "ns":
        return None
    patterns = block_patterns(layer.name for layer in explanation.layers)
    phases = tuple(
        _phase(name, profile, explanation, steps, patterns)
        for name in (PREFILL, DECODE)
        if profile.runs.usual_among(steps.phase == name).any()
    )
    by_position = _by_position(profile, explanation, steps)
    repeated = dict(Counter(patterns.values()))
    return LlmTimes(phases, by_position, steps.counted, repeated) if phases or by_position else None


def _phase(
    name: str, profile: Profile, explanation: Explanation, steps: LlmSteps, patterns: dict[str, str]
) -> Phase:
    chosen, line = profile.runs.usual_among(steps.phase == name), profile.timeline
    by_row = np.bincount(line.row, line.self_ns * chosen[line.run], len(profile.rows))
    times = list(zip(by_row.astype(np.int64).tolist(), explanation.origins, strict=True))
    kinds: Counter[str] = Counter()
    for time, origin in times:
        kinds[origin.kind] += time
    durations, tokens = profile.runs.duration_ns[chosen], steps.tokens[chosen]
    total = int(durations.sum())
    layers: tuple[LayerTime, ...] = ()
    placed = None
    if explanation.layers:
        modules = {patterns.get(la.name, la.name): la.module for la in explanation.layers}
        summed = [(t, replace(o, layer=patterns.get(o.layer or "", o.layer))) for t, o in times]
        layers = by_layer(summed, {name: module for name, module in modules.items() if module})
        placed = sum(time for time, origin in times if origin.layer) / (total or 1)
    count = len(durations) if name == DECODE else int(tokens.sum()) if tokens.all() else None
    slowest = {kind: time for kind, time in kinds.most_common() if time}
    return Phase(name, len(durations), count, total, median(durations), slowest, layers, placed)


def _by_position(
    profile: Profile, explanation: Explanation, steps: LlmSteps
) -> tuple[StepCost, ...]:
    is_step = (steps.phase == DECODE) | (steps.phase == PROBE)
    runs = np.flatnonzero(is_step & (steps.position >= 0) & profile.runs.steady)
    positions = steps.position[runs]
    if len(set(positions.tolist())) < 2:
        return ()
    low, high = int(positions.min()), int(positions.max())
    bucket = (positions - low) // ((high - low) // _MAX_POINTS + 1)
    near = [runs[bucket == number] for number in sorted(set(bucket.tolist()))]
    rows_by_kind: dict[str, list[int]] = {}
    for row, origin in zip(profile.rows, explanation.origins, strict=True):
        rows_by_kind.setdefault(origin.kind, []).append(row.index)
    times = {
        kind: profile.self_by_run(*(profile.rows[index] for index in rows))
        for kind, rows in rows_by_kind.items()
    }
    # Kinds are ranked by their peak, so that one which is large only late also gets a line.
    heights = {kind: max(median(time[group]) for group in near) for kind, time in times.items()}
    shown = sorted(heights, key=lambda kind: -heights[kind])[:_MAX_LINES]
    lines = {kind: times[kind] for kind in shown} if profile.has_operators else {}
    durations = profile.runs.duration_ns
    if len(times) > _MAX_LINES:
        lines[OTHER] = durations - sum(lines.values())
    return tuple(
        StepCost(
            round(median(steps.position[group])),
            len(group),
            median(durations[group]),
            (percentile(durations[group], 25), percentile(durations[group], 75)),
            {kind: median(time[group]) for kind, time in lines.items()},
        )
        for group in near
    )
