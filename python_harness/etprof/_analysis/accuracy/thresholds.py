"""The bounds that users set on accuracy, and whether outputs meet them."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from etprof._analysis.accuracy.agreement import (
    CLOSE_DB,
    CLOSE_IDS,
    MAX_SQNR_DB,
    Accuracy,
    Agreement,
)
from etprof._analysis.accuracy.metric import Metric
from etprof._analysis.accuracy.scores import Answers
from etprof._analysis.accuracy.wording import (
    describe,
    describe_worst,
    divergence,
    place,
    why_no_verdict,
)

#: The margin given to a miss that has no size, such as an id that differs. It makes `tune` try
#: again with half the noise.
_HALF_THE_NOISE_DB = -3.0


class _Check(NamedTuple):
    #: How much the noise may grow before the bound is missed. It is negative for a miss.
    margin_db: float
    miss: str


@dataclass(frozen=True)
class Thresholds:
    """The first three must hold in each run, and the others over all runs. Shares are percent."""

    min_sqnr: float | None = None
    min_cosine: float | None = None
    max_error: float | None = None
    min_top1: float | None = None
    min_top5: float | None = None
    max_kl: float | None = None
    metric: Metric | None = None
    min_metric: float | None = None

    def __bool__(self) -> bool:
        return self._on_values or self._on_answers or self.min_metric is not None

    def misses(self, accuracy: Accuracy) -> list[str]:
        """A sentence for each bound that is missed, or that cannot be checked."""
        return [check.miss for check in self._checks(accuracy) if check.margin_db < 0]

    def failures(self, accuracy: Accuracy) -> list[str]:
        """As `misses`. With no bound at all, the outputs must have been compared and be close."""
        if self:
            return self.misses(accuracy)
        if accuracy.verdict is None:
            return [why_no_verdict(accuracy)]
        if accuracy.verdict == "disagree":
            return [f"the outputs disagree: {describe_worst(accuracy)}"]
        return []

    def margin_db(self, accuracy: Accuracy) -> float:
        """Roughly how much the noise may grow. It is negative exactly if there is a miss."""
        return min((check.margin_db for check in self._checks(accuracy)), default=MAX_SQNR_DB)

    def misses_of_answers(self, answers: Answers) -> list[str]:
        """Each sentence lacks its subject, such as "the model"."""
        return [check.miss for check in self._answer_checks(answers) if check.margin_db < 0]

    def describe(self) -> str:
        name = self.metric.function if self.metric else "metric"
        bounds = [
            words.format(value)
            for value, words in (
                (self.min_metric, f"{name} of at least {{:g}}"),
                (self.min_top1, "top-1 of at least {:g}%"),
                (self.min_top5, "top-5 of at least {:g}%"),
                (self.max_kl, "KL of at most {:g}"),
                (self.min_sqnr, "an SQNR of at least {:g} dB"),
                (self.min_cosine, "a cosine of at least {:g}"),
                (self.max_error, "an error of at most {:g}"),
            )
            if value is not None
        ]
        return " and ".join(filter(None, [", ".join(bounds[:-1]), *bounds[-1:]]))

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def _on_values(self) -> bool:
        return (self.min_sqnr, self.min_cosine, self.max_error) != (None, None, None)

    @property
    def _on_answers(self) -> bool:
        return (self.min_top1, self.min_top5, self.max_kl) != (None, None, None)

    def _checks(self, accuracy: Accuracy) -> Iterator[_Check]:
        if not self:
            return
        if accuracy.is_empty or accuracy.never_finite:
            yield _Check(-MAX_SQNR_DB, why_no_verdict(accuracy))
            return
        if self.min_metric is not None:
            yield _metric_check(accuracy, self.min_metric)
        # A bound on answers says that there are scores, even if none were recognised.
        scores = (accuracy.answers or accuracy.ranked) if self._on_answers else {}
        outputs = [each for each in accuracy.by_output() if each.is_compared]
        for output in outputs:
            for margin_db, miss in self._output_checks(accuracy, output, scores.get(output.output)):
                yield _Check(margin_db, f"{output.name} {miss}")
        for bound, name, can_check in (
            (self.min_top1, "top-1", scores or any(each.holds_ids for each in outputs)),
            (
                self.min_top5,
                "top-5",
                any(e.top5 is not None for e in outputs if e.output in scores),
            ),
            (self.max_kl, "KL", scores),
        ):
            if bound is not None and not can_check:
                yield _Check(-MAX_SQNR_DB, f"no output holds scores, so {name} cannot be checked")

    def _output_checks(
        self, accuracy: Accuracy, output: Agreement, answers: Answers | None
    ) -> Iterator[_Check]:
        has_metric = self.min_metric is not None and output.written_input is None
        if has_metric and not (self._on_values or answers):
            return
        described = f"{describe(output)}{_on(accuracy, output)}"
        if output.holds_ids:
            if self.min_top1 is not None:
                yield _share_check(output.differing, output.elements, self.min_top1, "top-1")
            elif output.differing > (0 if self._on_values else CLOSE_IDS * output.elements):
                yield _Check(_HALF_THE_NOISE_DB, described)
        elif output.mismatch or (output.max_error is None and output.differing):
            yield _Check(-MAX_SQNR_DB, described)
        elif answers or self._on_values:
            yield from self._answer_checks(answers) if answers else ()
            yield from self._value_checks(accuracy, output)
        else:
            reason = f"no bound covers it, so it must keep {CLOSE_DB:g} dB"
            yield _Check(output.score_db - CLOSE_DB, f"{described}; {reason}")

    def _value_checks(self, accuracy: Accuracy, output: Agreement) -> Iterator[_Check]:
        runs = [each for each in accuracy.of_output(output.output) if each.is_compared]
        if self.min_sqnr is not None:
            part = f" in {output.part}" if output.part else ""
            sqnr = f"{output.score_db:.1f} dB{part}{_on(accuracy, output)}"
            miss = f"has an SQNR of {sqnr}, under {self.min_sqnr:g} dB"
            yield _Check(output.score_db - self.min_sqnr, miss)
        if self.min_cosine is not None:
            worst = min(runs, key=_cosine)
            cosine = f"{_cosine(worst):.6g}{_on(accuracy, worst)}"
            miss = f"has a cosine of {cosine}, under {self.min_cosine:g}"
            yield _Check(_ratio_db(1 - self.min_cosine, 1 - _cosine(worst)), miss)
        if self.max_error is not None and output.max_error is not None:
            worst = max(runs, key=lambda each: each.max_error or 0)
            error = f"{output.max_error:.3g}{_on(accuracy, worst)}"
            miss = f"has an error of {error}, over {self.max_error:g}"
            yield _Check(2 * _ratio_db(self.max_error, output.max_error), miss)

    def _answer_checks(self, answers: Answers) -> Iterator[_Check]:
        for name, share, least in (
            ("top-1", answers.top1, self.min_top1),
            ("top-5", answers.top5, self.min_top5),
        ):
            if least is not None:
                yield _share_check(round((1 - share) * answers.count), answers.count, least, name)
        if self.max_kl is not None:
            miss = f"has a KL divergence of {divergence(answers.kl)}, over {self.max_kl:g}"
            yield _Check(_ratio_db(self.max_kl, answers.kl), miss)


def _share_check(changed: int, count: int, least_percent: float, name: str) -> _Check:
    """The margin assumes that the count of changed answers grows as the noise's amplitude does."""
    allowed = round(count * (100 - least_percent) / 100, 9)
    share = f"{1 - changed / count:.1%}, under {least_percent:g}%"
    miss = f"agrees in {name} for {share} ({changed:,} of {count:,} changed)"
    return _Check(2 * _ratio_db(allowed + 0.5, changed + 0.5), miss)


def _metric_check(accuracy: Accuracy, least: float) -> _Check:
    score = accuracy.metric
    if score is None:
        return _Check(-MAX_SQNR_DB, "the metric was not computed, so it cannot be checked")
    miss = f"the metric {score.metric.function} is {score.value:.4g}, under {least:g}"
    if not math.isfinite(score.value):
        # A metric such as PSNR is infinite for equal outputs, and that meets any bound.
        margin_db = MAX_SQNR_DB if score.value > 0 else -MAX_SQNR_DB
        return _Check(margin_db, f"the metric {score.metric.function} is {score.value}")
    if not least < score.reference < math.inf:
        # The reference's own score gives no scale, so the size of the margin is unknown.
        margin_db = 0.0 if score.value >= least else _HALF_THE_NOISE_DB
        return _Check(margin_db, f"{miss}, and the reference's is {score.reference:.4g}")
    return _Check(2 * _ratio_db(score.reference - least, score.reference - score.value), miss)


def _ratio_db(allowed: float, found: float) -> float:
    if found <= 0:
        return MAX_SQNR_DB
    ratio = allowed / found
    return 10 * math.log10(ratio) if ratio > 0 else -MAX_SQNR_DB


def _on(accuracy: Accuracy, run: Agreement) -> str:
    return f" on {place(run)}" if accuracy.runs > 1 else ""


def _cosine(agreement: Agreement) -> float:
    """Zeros have no direction: they are like other zeros and unlike all else."""
    if not agreement.differing:
        return 1.0
    return agreement.cosine or 0.0
