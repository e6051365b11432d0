"""From two sides' samples to a comparison."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from etprof._analysis.stats import median
from etprof._analysis.times.generations import usual_speed
from etprof._analysis.verdicts import caveats
from etprof._analysis.verdicts.deaths import SHARED_RISK, judge_launches
from etprof._analysis.verdicts.figures import FIGURES
from etprof._analysis.verdicts.judge_slices import judge_slices
from etprof._analysis.verdicts.judgement import Judgement, SliceChange
from etprof._analysis.verdicts.results import Comparison, Ending, FigureChange, SideSummary
from etprof._analysis.verdicts.rows import judge_rows
from etprof._analysis.verdicts.samples import Sample, Samples
from etprof._analysis.verdicts.significance import Rules
from etprof._analysis.verdicts.slices import Slice, Summaries
from etprof._analysis.verdicts.slicing import Slicer
from etprof._base.errors import EtprofError
from etprof._trace import histogram

_DECODE, _PREFILL = "decode_tokens_per_s", "prefill_tokens_per_s"

_Sliced = tuple[list[Slice], Summaries, Summaries]


def judge(before: Samples, after: Samples, rules: Rules, ending: Ending | None) -> Comparison:
    """`ending` is given if the sides took turns, so that their samples are pairs."""
    sides, paired = (before, after), ending is not None
    evidence = _Evidence(before.each, after.each, rules, paired)
    slicer = evidence.slicer
    deaths = judge_launches([side.launches for side in sides], slicer.slice_of_phone, rules)
    judgement = evidence.judge(SHARED_RISK if deaths else None)
    if "model" in (before.kind, after.kind):
        # We choose how often a model runs each size, so that says nothing about its use.
        judgement = replace(judgement, mix=())
    if not all(slicer.sides):
        # A side kept only slow runs. The warnings say so, which explains more than a list would.
        judgement = replace(judgement, unmatched=())
    overall = judgement.whole(_DECODE if evidence.per_token else "p50_ns")
    old, new = (_summarise(side, evidence.per_token) for side in sides)
    if overall and len({part.slice for part in judgement.slices}) + len(judgement.unmatched) > 1:
        usual = [
            1e9 / s.value if evidence.per_token else s.value
            for s in (overall.before, overall.after)
        ]
        old, new = replace(old, median_ns=usual[0]), replace(new, median_ns=usual[1])
    rows = judge_rows(slicer, judgement, len(before.each) if paired else None)
    return Comparison(
        old,
        new,
        judgement,
        overall,
        per="token" if evidence.per_token else "run",
        row_evidence=rows.evidence,
        ending=ending,
        unlike=slicer.unlike,
        figures=tuple(_figures(sides, evidence, judgement)),
        matched_by="layer and kind" if rows.by_layer else "kind",
        rows=rows.changes,
        warnings=tuple(caveats.warnings(before, after, slicer)),
        notes=tuple(caveats.notes(before, after)),
        deaths=deaths,
    )


def judge_turns(before: Sequence[Sample], after: Sequence[Sample], rules: Rules) -> Judgement:
    """The verdict alone, on the pairs of processes that have run so far."""
    return _Evidence(before, after, rules, paired=True).judge()


class _Evidence:
    """Two sides' samples in slices, ready to be judged by any figure."""

    def __init__(
        self, before: Sequence[Sample], after: Sequence[Sample], rules: Rules, paired: bool
    ) -> None:
        self.rules, self.paired = rules, paired
        # A reply takes as long as it has tokens, so replies are compared by the time for one.
        self.per_token = all(any(map(_decode_rate, side)) for side in (before, after))
        old, new = (
            [s for s in side if self.per_token or not s.slow_only] for side in (before, after)
        )
        self.slicer = Slicer(old, new, self.per_token)
        self.times = self.slicer.summaries(self.slicer.times)
        is_rounded = any(runs.rounded for sample in (*old, *new) for runs in sample.by_inputs)
        self._resolution = histogram.ERROR if is_rounded and not self.per_token else 0

    def judge(self, risk: float | None = None) -> Judgement:
        """By the figures that a gate applies to. Give `risk` if there is a second verdict."""
        has_prefill = all(_PREFILL in side.figures for side in self.times[1:])
        names = (_DECODE, _PREFILL if has_prefill else "ttft_ns") if self.per_token else ("p50_ns",)
        slices, *sides = self.times
        old, new = (
            replace(s, figures={n: s.figures[n] for n in names if n in s.figures}) for s in sides
        )
        return judge_slices(
            slices, old, new, self.rules, paired=self.paired, resolution=self._resolution, risk=risk
        )

    def judge_alone(self, name: str, sliced: _Sliced, paired: bool) -> SliceChange | None:
        """A figure that is shown beside the verdict, and is no part of it."""
        slices, *sides = sliced
        if not all(name in side.figures for side in sides):
            return None
        old, new = (
            replace(side, failed=np.zeros_like(side.failed), figures={name: side.figures[name]})
            for side in sides
        )
        rules, resolution = replace(self.rules, fail_above=None), self._resolution
        return judge_slices(slices, old, new, rules, paired=paired, resolution=resolution).whole(
            name
        )


def _figures(
    sides: Sequence[Samples], evidence: _Evidence, judgement: Judgement
) -> Iterator[FigureChange]:
    """The figures other than the usual run. One that was measured only once has no interval."""
    for name in FIGURES:
        # Two models that take turns give one time a process, which has no 90th percentile.
        if name == "p50_ns" or (name == "p90_ns" and evidence.paired):
            continue
        if name == "load_ns":
            loads = evidence.slicer.summaries(evidence.slicer.loads)
            whole = evidence.judge_alone(name, loads, paired=False)
        else:
            whole = judgement.whole(name) or evidence.judge_alone(
                name, evidence.times, evidence.paired
            )
        if whole:
            outcomes = {p.outcome for p in (*judgement.slices, whole) if p.figure == name}
            values = whole.before.value, whole.after.value
            gate = "failed" in outcomes, "unclear" in outcomes
            yield FigureChange(name, *values, whole.change, whole.verdict, *gate)
        elif (once := [_measured_once(side, name) for side in sides]) != [None, None]:
            yield FigureChange(name, once[0], once[1])


def _measured_once(side: Samples, name: str) -> float | None:
    values = [sample.figures[name] for sample in side.each if name in sample.figures]
    return median(values) if values else side.figures.get(name)


def _decode_rate(sample: Sample) -> float | None:
    return sample.figures.get(_DECODE) or usual_speed(sample.generations).decode_tokens_per_s


def _summarise(side: Samples, per_token: bool) -> SideSummary:
    if per_token:
        used = [(s, 1e9 / rate) for s in side.each if (rate := _decode_rate(s))]
    else:
        used = [(sample, sample.total_ns) for sample in side.each if sample.total_ns]
        used = [(sample, ns) for sample, ns in used if not sample.slow_only] or used
    if not used:
        raise EtprofError(
            f"{side.name}: holds a language model's replies and no runs, and the other side has "
            "no reply of two tokens or more. Give two sides of one kind."
        )
    times = tuple(ns for _, ns in used)
    return SideSummary(
        side.name,
        side.kind,
        processes=len(used),
        runs=sum(sample.runs for sample, _ in used),
        median_ns=median(times),
        samples_ns=times,
        failed_runs=sum(sample.failed_runs for sample in side.each),
        replies=sum(not reply.failed for sample, _ in used for reply in sample.generations),
        slow_only=used[0][0].slow_only and not per_token,
    )
