"""A comparison in sentences, the same in every format."""

import math
from collections.abc import Iterator

from etprof._analysis.accuracy import wording as outputs
from etprof._analysis.layers.results import ROOT
from etprof._analysis.stats import median
from etprof._analysis.verdicts.judgement import FAILURES, SliceChange
from etprof._analysis.verdicts.results import Comparison, RowChange, SideSummary
from etprof._analysis.verdicts.significance import NEGLIGIBLE_PERCENT, Rules
from etprof._analysis.verdicts.slices import WHOLE
from etprof._base.units import duration, plural
from etprof._document.judgement import (
    DOUBT_OF_DEATHS,
    UNKNOWN_SIZES,
    amounts,
    describe,
    doubt,
    figure_title,
    more_deaths,
    remarks,
    scope,
    slice_name,
    worse,
)
from etprof._document.llm_quality import comparison_sentence

_VERDICTS = {"slower": "Slower", "faster": "Faster", "same": "No change", "unclear": "Cannot tell"}
_UNLIKE = {"tag": "under another tag", "sizes": "on other inputs", "phone": "on another device"}
_ENDINGS = {
    "clear": "until {} was clear",
    "time limit": "until the time limit, which compare's --time-limit can raise",
    "process limit": "up to the limit of processes; a quieter device narrows the interval",
}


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
    """The worst slice if any got worse, and else the overall change."""
    overall, parts = comparison.overall, comparison.judgement.slices
    if deaths := more_deaths(comparison.deaths):
        return f"Worse. {deaths[0]}"
    if parts and parts[0].verdict == "slower":
        worst = next(iter(comparison.judgement.worse), parts[0])
        if worst.figure == FAILURES:
            return f"Worse. {describe(worst)}"
        others = (part for part in parts if overall and part.figure != overall.figure)
        if has_slices(comparison) or any(part.verdict == "slower" for part in others):
            return f"Slower. {describe(worst)}"
    if any(side.slow_only for side in comparison.sides):
        return "No verdict: only slow runs were kept, and the others were not counted."
    if overall is None or comparison.judgement.is_blind:
        return f"Cannot tell: {doubt(comparison.judgement)}."
    unlike = "".join(f", {_UNLIKE[part]}" for part in comparison.unlike)
    verdict, rules = _VERDICTS[comparison.verdict], comparison.rules
    is_shown = rules.fail_above is not None and not (comparison.cannot_tell or comparison.is_worse)
    if comparison.verdict == "unclear" and is_shown and not rules.limit_is_floor:
        verdict = "Within the limit"
    return f"{verdict}{unlike}: {_with_interval(overall)}."


def under_headline(comparison: Comparison) -> list[str]:
    """The other slices that got worse, and then the overall change."""
    first = headline(comparison)
    named = []
    if first.startswith(("Worse.", "Slower.")):
        named = [*more_deaths(comparison.deaths), *worse(comparison.judgement)]
    sentences = [each for each in named if not first.endswith(each)]
    if comparison.overall and (overall := _with_interval(comparison.overall)) not in first:
        if has_slices(comparison):
            sentences.append(f"Overall, with the mix of slices held fixed: {overall}.")
        else:
            sentences.append(f"The time for a {comparison.per}: {overall}.")
    return sentences


def has_slices(comparison: Comparison) -> bool:
    judgement = comparison.judgement
    return len({part.slice for part in judgement.slices}) + len(judgement.unmatched) > 1


def _with_interval(part: SliceChange) -> str:
    middle, interval = amounts(part.change)
    level = part.confidence and f"{math.floor(1000 * part.confidence + 1e-6) / 10:g}% interval"
    return f"{middle} ({level or 'allowing for noise,'} {interval})"


def warnings(comparison: Comparison) -> list[str]:
    """What changes the meaning of the verdict."""
    are_traces = any(side.kind != "model" for side in comparison.sides)
    lacks_sizes = not (comparison.judgement.sizes_known or "sizes" in comparison.unlike)
    unknown = are_traces and lacks_sizes and comparison.per == "run" and comparison.overall
    return [*comparison.warnings, *remarks(comparison.judgement), *[UNKNOWN_SIZES] * bool(unknown)]


def too_few_processes(rules: Rules) -> str:
    """Why a limit is refused. The caller says how to go on in its own options."""
    return (
        f"a limit of {rules.fail_above:g}% cannot be shown with so few processes, since two "
        f"processes of one model may differ by {rules.floor:g}%. It needs two models, or traces "
        "from four or more processes a side"
    )


def added(ns: float) -> str:
    return ("+" if ns > 0 else "-" if ns < 0 else "") + duration(abs(ns))


def answers(comparison: Comparison) -> list[str]:
    """Whether two models still give the same answers."""
    if comparison.text:
        return [comparison_sentence(comparison.text)]
    if replies := comparison.replies:
        prompt = f"To a random prompt of {plural(replies.prompt_tokens, 'token')}"
        tokens = plural(replies.generated_tokens, "token")
        if replies.same_tokens == replies.generated_tokens:
            return [f"{prompt}, both reply with the same {tokens}."]
        same = replies.same_tokens
        where = f"part after {same:,}" if same else "differ from the first"
        return [f"{prompt}, the replies of {tokens} {where}."]
    return [outputs.headline(comparison.accuracy)] if comparison.accuracy else []


def gate(comparison: Comparison) -> list[str]:
    failures = [f"Gate FAILED: {miss}." for miss in comparison.misses[:5]]
    rules, limit = comparison.rules, comparison.rules.fail_above
    if failures and not rules.bounds_outputs:
        failures.append("If the models are meant to differ, say so with --outputs-differ.")
    if limit is None:
        return failures or _outputs_kept(comparison)
    if comparison.is_worse:
        return [*_worse(comparison, limit), *failures]
    if comparison.fails_for_doubt:
        advice = "To let such a result pass, add --pass-unclear."
        return [f"Gate FAILED, since it cannot tell: {_doubt(comparison)}.", *failures, advice]
    if failures:
        return failures
    if rules.limit_is_floor and not comparison.is_blind:
        return [
            f"Gate passed: no slowdown beyond the noise floor of {limit:g}% was found. A smaller "
            "one cannot be seen against so few processes."
        ]
    if comparison.cannot_tell:
        return [f"Gate passed, although it cannot tell: {_doubt(comparison)}."]
    within = f"within {limit:g}%{scope(comparison.judgement)}"
    passed = [f"Gate passed: any slowdown is {within}."]
    if comparison.judgement.thin:
        passed = [f"Gate passed: the overall change is {within}, and no slice is worse."]
    judged = [row.change for row in comparison.rows if row.change and row.verdict != "too short"]
    if rules.per_layer and (noisy := sum(map(rules.cannot_tell, judged))):
        passed.append(f"{plural(noisy, 'row is', 'rows are')} too noisy to be judged alone.")
    return [*passed, *_outputs_kept(comparison)]


def _outputs_kept(comparison: Comparison) -> list[str]:
    thresholds, accuracy = comparison.rules.thresholds, comparison.accuracy
    if comparison.text and comparison.rules.bounds_outputs:
        return ["Gate passed: the predictions are within their bounds."]
    if not (thresholds and accuracy):
        is_gate = comparison.rules.fail_above is not None and not comparison.rules.outputs_differ
        if is_gate and accuracy and not comparison.real_inputs and accuracy.verdict != "identical":
            return ["The outputs are not gated. For that, give both models the same --inputs."]
        return []
    caution = (
        "That bound allows outputs that disagree. For class scores, --min-top1 or --max-kl follows "
        "the answers."
    )
    kept = f"Gate passed: the outputs keep {thresholds.describe()}."
    return [kept, *[caution] * (accuracy.verdict == "disagree")]


def _worse(comparison: Comparison, limit: float) -> Iterator[str]:
    culprits = []
    for part in comparison.failing:
        names = [slice_name(part.slice)] if has_slices(comparison) and part.slice != WHOLE else []
        if comparison.per == "token":
            names.append(figure_title(part.figure).lower())
        culprits += [" ".join(names) or "the run"] * (part.figure != FAILURES)
    culprits += [f"{layer(row)} {row.label}".strip() for row in comparison.rows if row.fails]
    if comparison.has_more_deaths:
        yield "Gate FAILED: more processes die inside a run, beyond noise."
    if any(part.figure == FAILURES for part in comparison.failing):
        yield "Gate FAILED: more runs fail, beyond noise."
    if culprits:
        listed = "; ".join(culprits[:5]) + ("; ..." if len(culprits) > 5 else "")
        noise = (
            "which is the noise floor" if comparison.rules.limit_is_floor else "and beyond noise"
        )
        yield f"Gate FAILED: over {limit:g}% slower, {noise}: {listed}."


def _doubt(comparison: Comparison) -> str:
    if any(side.slow_only for side in comparison.sides):
        return "a side's usual time is unknown"
    if comparison.unlike:
        return f"the second side ran {' and '.join(_UNLIKE[part] for part in comparison.unlike)}"
    if sizes := comparison.unjudged_sizes:
        return f"the traces hold no runs like the model's, on this device at {'; '.join(sizes)}"
    if comparison.is_too_short:
        return "runs of under a microsecond are too short to judge"
    if comparison.lacks_rows and not comparison.judgement.is_blind:
        return "the sides share no row for --per-layer to judge"
    return doubt(comparison.judgement) if comparison.judgement.cannot_tell else DOUBT_OF_DEATHS


def evidence(comparison: Comparison) -> list[str]:
    """What the verdict rests on."""
    if comparison.overall is None:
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
        sentences.append(f"A change of under {NEGLIGIBLE_PERCENT:g}% counts as none.")
    return sentences


def _floor(percent: float) -> str:
    """The floor is a factor, which is a larger percentage upwards than downwards."""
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
