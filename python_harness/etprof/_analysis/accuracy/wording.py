"""Accuracy in sentences, the same in every command."""

from collections.abc import Iterator

from etprof._analysis.accuracy.agreement import MAX_SQNR_DB, Accuracy, Agreement
from etprof._analysis.accuracy.metric import MetricScore
from etprof._analysis.accuracy.scores import Answers
from etprof._base.units import plural

_VERBS = {"agree": "agree", "close": "are close", "disagree": "DISAGREE"}


def headline(accuracy: Accuracy) -> str:
    """The verdict, with the figures that decided it."""
    if accuracy.verdict is None:
        return f"No verdict on the outputs: {why_no_verdict(accuracy)}."
    if accuracy.verdict == "identical":
        compared = len({each.sample for each in accuracy.each if each.is_compared})
        return f"The outputs are identical{f' on {compared:,} samples' * (accuracy.samples > 1)}."
    return f"The outputs {_VERBS[accuracy.verdict]}: {describe_worst(accuracy)}."


def details(accuracy: Accuracy) -> list[str]:
    """The user's metric, how sure the figures are, and what was left out of them."""
    sentences = [f"{describe_metric(accuracy.metric)}."] if accuracy.metric else []
    if accuracy.verdict not in (None, "identical"):
        sentences.append(_how_sure(accuracy))
    if accuracy.verdict:
        sentences += _left_out(accuracy)
    return [*sentences, *accuracy.notes]


def brief(accuracy: Accuracy) -> str:
    """For a table's cell."""
    if accuracy.verdict in (None, "identical"):
        return accuracy.verdict or "not compared"
    if accuracy.metric:
        return f"{accuracy.metric.metric.function} {accuracy.metric.value:.4g}"
    output = deciding_output(accuracy)
    if answers := _answers_of(accuracy, output):
        return f"{answers.changed:,} of {answers.count:,} changed, KL {divergence(answers.kl)}"
    return decibels(output.score_db)


def why_no_verdict(accuracy: Accuracy) -> str:
    if outputs := accuracy.never_finite:
        return (
            f"{outputs[0].name} holds only NaN or infinity on both sides, so it was not compared. "
            "Check the inputs"
        )
    return "no output holds numbers, so nothing was compared"


def deciding_output(accuracy: Accuracy) -> Agreement:
    """The output that the verdict is of. Among equals, class scores go first."""
    outputs = accuracy.by_output()
    alike = [each for each in outputs if accuracy.verdict_of(each) == accuracy.verdict]
    return min(alike, key=lambda each: (each.output not in accuracy.class_scores, each.score_db))


def describe_worst(accuracy: Accuracy) -> str:
    if accuracy.verdict is None:
        return why_no_verdict(accuracy)
    output = deciding_output(accuracy)
    if output.differing and (answers := _answers_of(accuracy, output)):
        where = f"in {output.name}, " if len(accuracy.by_output()) > 1 else ""
        # The SQNR is told too where it made the verdict worse than the answers would.
        is_by_sqnr = accuracy.verdict != answers.verdict
        sqnr = f", but the SQNR falls to {decibels(output.score_db)}" * is_by_sqnr
        return f"{where}{describe_answers(answers)}{sqnr}"
    worst = ""
    if accuracy.runs > 1 and output.score_db < MAX_SQNR_DB:
        among = f" of {accuracy.samples:,} samples" if accuracy.samples > 1 else ""
        worst = f"; the worst{among} is {place(output)}"
    return f"{output.name} {describe(output)}{worst}"


def describe(agreement: Agreement) -> str:
    """What follows "output 0"."""
    if agreement.mismatch:
        return agreement.mismatch
    if not agreement.is_compared:
        return "holds only NaN or infinity" if agreement.elements else "holds no numbers"
    if not agreement.differing and agreement.score_db >= MAX_SQNR_DB:
        return "is identical"
    if agreement.sqnr_db is None:
        return f"differs in {agreement.differing:,} of {agreement.elements:,} elements"
    if agreement.max_error is None and agreement.sqnr_db <= -MAX_SQNR_DB:
        return "has NaN or infinity on one side only"
    figures = [f"an SQNR of {agreement.sqnr_db:.1f} dB"]
    if agreement.part:
        return f"has {figures[0]} in {agreement.part}"
    if agreement.cosine is not None:
        figures.append(f"cosine {agreement.cosine:.6g}")
    if agreement.max_error is not None:
        figures.append(f"largest error {agreement.max_error:.3g}")
    return f"has {', '.join(figures)}"


def describe_answers(answers: Answers, noun: str = "answer") -> str:
    changed = f"{answers.changed:,} of {plural(answers.count, noun)} changed"
    return (
        f"{changed} (top-1 {answers.top1:.1%}), and the KL divergence is {divergence(answers.kl)}"
    )


def describe_metric(score: MetricScore) -> str:
    interval = " (95% interval {:.4g} to {:.4g})".format(*score.interval) if score.interval else ""
    return (
        f"Your metric {score.metric.function} is {score.value:.4g}{interval}, "
        f"and {score.reference:.4g} for the reference"
    )


def place(agreement: Agreement) -> str:
    """The sample, and the run if it is a sequence."""
    return (
        agreement.sample if agreement.run is None else f"run {agreement.run} of {agreement.sample}"
    )


def decibels(value: float) -> str:
    if abs(value) >= MAX_SQNR_DB:
        return "identical" if value > 0 else "wrong"
    return f"{value:.1f} dB"


def divergence(kl: float) -> str:
    return f"{kl:.3g}" if kl >= 0.001 else f"{kl:.2g}"


def _answers_of(accuracy: Accuracy, output: Agreement) -> Answers | None:
    return accuracy.answers.get(output.output) if output.score_db > -MAX_SQNR_DB else None


def _how_sure(accuracy: Accuracy) -> str:
    if answers := _answers_of(accuracy, deciding_output(accuracy)):
        low, high = answers.top1_interval
        kl = ""
        if answers.kl_interval:
            kl = ", and KL between {} and {}".format(*map(divergence, answers.kl_interval))
        return (
            f"From {plural(answers.count, 'answer')}, top-1 on inputs like these lies between "
            f"{low:.1%} and {high:.1%}{kl}, with 95% confidence."
        )
    if accuracy.samples == 1:
        return "This rests on one sample, and other inputs may do worse."
    return (
        f"From {accuracy.samples:,} samples, expect about 1 in {accuracy.samples + 1:,} inputs "
        "like these to do worse."
    )


def _left_out(accuracy: Accuracy) -> Iterator[str]:
    for output in accuracy.by_output():
        blank = [e for e in accuracy.of_output(output.output) if e.elements and not e.is_compared]
        if blank:
            yield (
                f"In {plural(len(blank), 'run')} of {accuracy.runs:,}, such as {place(blank[0])}, "
                f"{output.name} holds only NaN or infinity on both sides, and was not compared."
            )
        elif output.not_compared:
            yield (
                f"{output.not_compared:,} of {output.elements:,} elements of {output.name} are NaN "
                "or infinite on both sides, and were not compared."
            )
