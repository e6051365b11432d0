"""From two sides' samples to a comparison."""

from collections.abc import Sequence
from dataclasses import replace

from etprof._analysis.stats import median
from etprof._analysis.verdicts import caveats
from etprof._analysis.verdicts.breakdowns import LEAST_NS
from etprof._analysis.verdicts.estimator import Estimator
from etprof._analysis.verdicts.figures import judge_figures
from etprof._analysis.verdicts.inputs import Matcher
from etprof._analysis.verdicts.intervals import Change
from etprof._analysis.verdicts.results import Comparison, Ending, SideSummary
from etprof._analysis.verdicts.rows import judge_rows
from etprof._analysis.verdicts.rules import RISK, Rules, paired_risk
from etprof._analysis.verdicts.samples import Sample, Samples
from etprof._base.errors import EtprofError
from etprof._trace import histogram

_MICROSECOND_NS = 1000
_DECODE = "decode_tokens_per_s"


def judge(before: Samples, after: Samples, rules: Rules, ending: Ending | None) -> Comparison:
    """`ending` is given if the sides took turns, so that their samples are pairs."""
    sides = before, after
    # A reply takes as long as it has tokens, so replies are compared by the time for one.
    per_token = all(any(_DECODE in sample.figures for sample in side.each) for side in sides)
    old, new = (_usable(side, per_token) for side in sides)
    pairs = None if ending is None else len(old)
    estimator = Estimator(pairs, paired_risk(pairs) if pairs else RISK, rules.floor)
    evidence = estimator.evidence(len(old), len(new))
    change = _change(old, new, estimator)
    matcher = Matcher(before.each, after.each)
    rows = judge_rows(old, new, matcher, rules, pairs)
    summaries = _summarise(before, old), _summarise(after, new)
    is_long = max(side.median_ns for side in summaries) >= _MICROSECOND_NS
    return Comparison(
        *summaries,
        rules=rules,
        per="token" if per_token else "run",
        evidence=evidence,
        row_evidence=rows.evidence,
        confidence=None if evidence == "floor" else 1 - estimator.risk,
        ending=ending,
        change=change,
        verdict=rules.verdict(change),
        gated=rules.fail_above is not None and is_long,
        inputs_differ=matcher.inputs_differ,
        groups=tuple(matcher.groups(rules, estimator)) if ending is None else (),
        figures=tuple(judge_figures(before, after, rules, estimator)),
        matched_by="layer and kind" if rows.by_layer else "kind",
        rows=rows.changes,
        warnings=tuple(caveats.warnings(before, after, matcher)),
        notes=tuple(caveats.notes(before, after)),
    )


def _usable(side: Samples, per_token: bool) -> list[Sample]:
    """Those that have a time. Mere upper bounds are used only where there is nothing better."""
    if per_token:
        return [_per_token(sample) for sample in side.each if _DECODE in sample.figures]
    timed = [sample for sample in side.each if sample.total_ns is not None]
    if not timed:
        raise EtprofError(
            f"{side.name}: holds a language model's replies and no runs, and the other side has "
            "no reply of two tokens or more. Give two sides of one kind."
        )
    return [sample for sample in timed if not sample.slow_only] or timed


def _per_token(sample: Sample) -> Sample:
    ns = 1e9 / sample.figures[_DECODE]
    return replace(sample, total_ns=ns, span_ns=None, rounded=False, slow_only=False)


def _totals(samples: Sequence[Sample]) -> tuple[float, ...]:
    return tuple(sample.total_ns or LEAST_NS for sample in samples)


def _change(old: Sequence[Sample], new: Sequence[Sample], estimator: Estimator) -> Change:
    change = estimator.change(_totals(old), _totals(new))
    if estimator.evidence(len(old), len(new)) == "floor":
        # Enough processes show this chance themselves.
        (old_low, old_high), (new_low, new_high) = _span(old), _span(new)
        change = change.including(new_low / old_high, new_high / old_low)
    if any(sample.rounded for sample in (*old, *new)):
        change = change.widened(histogram.ERROR)
    if old[0].slow_only:
        change = change.including(max(_totals(new)) / LEAST_NS)
    if new[0].slow_only:
        change = change.including(0)
    return change


def _span(samples: Sequence[Sample]) -> tuple[float, float]:
    ends = [*_totals(samples), *(ns for sample in samples for ns in sample.span_ns or ())]
    return min(ends), max(ends)


def _summarise(side: Samples, used: Sequence[Sample]) -> SideSummary:
    totals = _totals(used)
    return SideSummary(
        side.name,
        side.kind,
        processes=len(used),
        runs=sum(sample.runs for sample in used),
        median_ns=median(totals),
        samples_ns=totals,
        failed_runs=sum(sample.failed_runs for sample in side.each),
        replies=sum(not reply.failed for sample in used for reply in sample.generations),
        slow_only=used[0].slow_only,
    )
