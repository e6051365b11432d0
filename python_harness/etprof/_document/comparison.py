"""A comparison in sentences, the same in every format."""

import math

from etprof._analysis.accuracy.agreement import MAX_SQNR_DB, Accuracy
from etprof._analysis.accuracy.thresholds import describe_worst
from etprof._analysis.layers.results import ROOT
from etprof._analysis.stats import median
from etprof._analysis.verdicts.figures import FIGURES
from etprof._analysis.verdicts.intervals import Change
from etprof._analysis.verdicts.results import Comparison, RowChange, SideSummary
from etprof._analysis.verdicts.rules import NEGLIGIBLE_PERCENT
from etprof._base.units import duration, plural

#: Below this the error is over a tenth of the signal. Sound int8 models lie above it.
_DISAGREE_DB = 20
#: Above this the difference is rounding.
_AGREE_DB = 60

_VERDICTS = {"slower": "Slower", "faster": "Faster", "same": "No change", "unclear": "Cannot tell"}
_ENDINGS = {
    "clear": "until {} was clear",
    "time limit": "until the time limit, which compare's --time-limit can raise",
    "process limit": "up to the limit of processes; a quieter device narrows the interval",
}


def amounts(change: Change) -> tuple[str, str]:
    """The change and its interval in one notation: percentages, or factors if it is large."""
    show = _percentage if -80 < change.percent < 400 else _factor
    return show(change.percent), f"{show(change.low)} to {show(change.high)}"


def _percentage(percent: float) -> str:
    return f"{round(percent, 1) + 0.0:+,.1f}%"


def _factor(percent: float) -> str:
    ratio = max(1 + percent / 100, 1e-15)
    sign, factor = ("÷", 1 / ratio) if ratio < 1 else ("×", ratio)
    return f"{sign}{factor:,.{0 if factor >= 9.95 else 1}f}"


def amount(summary: SideSummary) -> str:
    counts = [plural(summary.processes, "process", "processes")]
    if summary.runs:
        counts.append(plural(summary.runs, "run"))
    if summary.replies:
        counts.append(plural(summary.replies, "reply", "replies"))
    if summary.failed_runs:
        counts.append(f"{summary.failed_runs:,} more that failed")
    return ", ".join(counts)


def headline(comparison: Comparison) -> str:
    change, confidence = comparison.change, comparison.confidence
    verdict = _VERDICTS[comparison.verdict]
    middle, interval = amounts(change)
    if comparison.is_bound_only:
        if comparison.verdict == "unclear":
            return f"{verdict}: only slow runs were kept."
        return f"{verdict}: {middle} or more, since one side kept only its slow runs."
    kind = f"{100 * confidence:g}% interval" if confidence else "allowing for noise,"
    return f"{verdict}: {middle} ({kind} {interval})."


def added(ns: float) -> str:
    return ("+" if ns > 0 else "-" if ns < 0 else "") + duration(abs(ns))


def outputs_disagree(comparison: Comparison) -> bool:
    return comparison.accuracy is not None and comparison.accuracy.sqnr_db < _DISAGREE_DB


def answers(comparison: Comparison) -> list[str]:
    """Whether two models still give the same answers."""
    if replies := comparison.replies:
        prompt = f"To a random prompt of {plural(replies.prompt_tokens, 'token')}"
        tokens = plural(replies.generated_tokens, "token")
        if replies.same_tokens == replies.generated_tokens:
            return [f"{prompt}, both reply with the same {tokens}."]
        same = replies.same_tokens
        where = f"part after {same:,}" if same else "differ from the first"
        return [f"{prompt}, the replies of {tokens} {where}."]
    return [_outputs(comparison.accuracy)] if comparison.accuracy else []


def _outputs(accuracy: Accuracy) -> str:
    if accuracy.is_empty:
        return "The outputs hold no numbers, so they were not compared."
    if accuracy.sqnr_db >= MAX_SQNR_DB:
        samples = f" on {accuracy.samples:,} samples" if accuracy.samples > 1 else ""
        return f"The outputs are identical{samples}."
    how = "agree" if accuracy.sqnr_db >= _AGREE_DB else "are close"
    how = "DISAGREE" if accuracy.sqnr_db < _DISAGREE_DB else how
    return f"The outputs {how}: {describe_worst(accuracy)}."


def gate(comparison: Comparison) -> list[str]:
    failures = [f"Gate FAILED: {miss}." for miss in comparison.misses[:5]]
    limit = comparison.rules.fail_above
    if limit is None:
        is_gated = bool(comparison.rules.thresholds)
        return failures or ["Gate passed: the outputs are close enough."] * is_gated
    culprits = ["the run"] if comparison.run_fails and comparison.per == "run" else []
    culprits += [FIGURES[each.name].title.lower() for each in comparison.figures if each.fails]
    culprits += [f"{layer(row)} {row.label}".strip() for row in comparison.rows if row.fails]
    if culprits:
        listed = ", ".join(culprits[:5]) + (", ..." if len(culprits) > 5 else "")
        return [f"Gate FAILED: over {limit:g}% slower, and beyond noise: {listed}.", *failures]
    if comparison.cannot_tell and comparison.rules.fail_unclear:
        return [f"Gate FAILED, since it cannot tell: {_doubt(comparison, limit)}.", *failures]
    if failures:
        return failures
    unchecked = outputs_disagree(comparison) and not comparison.rules.thresholds
    scope = ["The gate is on time alone. For one on the outputs, add --min-sqnr."] * unchecked
    if not comparison.cannot_tell:
        return [f"Gate passed: no slowdown above {limit:g}% was found.", *scope]
    is_blind = comparison.is_bound_only or comparison.fails_more_often
    outcome = "Gate not judged" if is_blind else "Gate passed"
    return [f"{outcome}: {_doubt(comparison, limit)}. With --fail-unclear, that fails.", *scope]


def _doubt(comparison: Comparison, limit: float) -> str:
    if comparison.is_bound_only:
        return "a side's usual time is unknown"
    if comparison.fails_more_often:
        before, after = (f"{side.failed_share:.1%}" for side in comparison.sides)
        return f"{after} of the runs failed, against {before} before"
    if not comparison.gated:
        return "runs of under a microsecond are too short to judge"
    if comparison.change.percent > limit:
        return f"the change is above {limit:g}%, but may be noise"
    return f"no slowdown above {limit:g}% was found, but noise could hide one"


def evidence(comparison: Comparison) -> list[str]:
    """What the verdict rests on."""
    if comparison.is_bound_only:
        return []
    sentences = []
    if comparison.ending:
        question = "the answer" if comparison.rules.fail_above is None else "the gate's answer"
        sentences.append(f"The models took turns {_ENDINGS[comparison.ending].format(question)}.")
        if comparison.rows:
            sentences.append("Runs were timed with profiling off, and the rows with it on.")
    if comparison.evidence == "independent":
        sentences.append(
            "Each process counts once. The sides did not take turns, so whatever else "
            "changed between them, such as heat or load, is in the result too."
        )
    if comparison.evidence == "floor":
        row_floor = (
            f", and {_floor(comparison.rules.row_floor)} for a row" if comparison.rows else ""
        )
        sentences.append(
            "There are too few processes to measure the noise between them, which the runs of one "
            "process do not show. So only changes beyond a floor of "
            f"{_floor(comparison.rules.floor)} are judged{row_floor}."
        )
        sentences += _common_shift(comparison)
        if not comparison.ending:
            sentences.append("To see smaller ones, give two models, or four or more traces a side.")
    elif comparison.row_evidence == "floor" and comparison.rows:
        sentences.append(
            f"There are too few processes to judge {len(comparison.rows):,} rows by their own "
            f"noise, so a row's change counts only beyond {_floor(comparison.rules.row_floor)}."
        )
    if comparison.verdict == "same":
        sentences.append(f"Changes of under {NEGLIGIBLE_PERCENT:g}% count as none.")
    return sentences


def _floor(percent: float) -> str:
    """One factor is a larger percentage upwards than downwards."""
    return f"+{percent:g}% or -{100 - 100 / (1 + percent / 100):.0f}%"


def matching(comparison: Comparison) -> str:
    if not comparison.rows and comparison.per == "token":
        return "There are no rows for replies. `etprof llm` shows where a model spends its time."
    if not comparison.rows:
        return "There are no rows: a side has whole runs only, or kept only its slow runs."
    if any(row.verdict == "other inputs" for row in comparison.rows):
        return "The sides kept no runs with the same inputs, so these rows are not judged."
    if comparison.matched_by == "kind":
        return "By kind of operator. Layers need each side's model and ETRecord."
    return "By layer and kind of operator."


def layer(row: RowChange) -> str:
    return "" if row.layer is None else row.layer or ROOT


def _common_shift(comparison: Comparison) -> list[str]:
    """A slower process slows every operator alike, and a changed model seldom does."""
    shifts = [
        math.log1p(row.change.percent / 100)
        for row in comparison.rows
        if row.change and row.change.percent > -100 and row.verdict != "too short"
    ]
    if comparison.verdict != "unclear" or len(shifts) < 5:
        return []
    usual = median(shifts)
    if median([abs(shift - usual) for shift in shifts]) > abs(usual) / 2 or abs(usual) < 0.05:
        return []
    return [
        f"Most operators moved together, by about {math.expm1(usual):+.1%}, "
        "as they do between two processes of one model."
    ]
