"""How well a language model predicts a text, and how far its predictions are from another's."""

import math
from dataclasses import dataclass, fields

import numpy as np

from etprof._analysis.accuracy.scores import Z_95, Answers, ScoreSums
from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._analysis.accuracy.wording import describe_answers
from etprof._trace.arrays import Array

Interval = tuple[float, float]

#: Neighbouring tokens are alike, so intervals are taken from the spread between passages.
_LEAST_PASSAGE_TOKENS = 32
#: Beyond this many, passages are joined in pairs, so that memory does not grow with the text.
_MOST_PASSAGES = 512
#: Fewer passages give no interval.
_LEAST_PASSAGES = 8
#: A perplexity is cut off at e to this power, which a float can still hold.
_LARGEST_LOG = 700.0


@dataclass(frozen=True)
class Divergence:
    """From a reference, over the same tokens. The intervals are of 95%."""

    answers: Answers
    reference_perplexity: float
    perplexity_change: float  #: As a fraction of the reference's. Higher is worse.
    perplexity_change_interval: Interval | None

    @property
    def kl(self) -> float:
        return self.answers.kl

    @property
    def kl_interval(self) -> Interval | None:
        return self.answers.kl_interval

    @property
    def top1(self) -> float:
        return self.answers.top1


@dataclass(frozen=True)
class TextScore:
    tokens: int  #: How many were scored.
    windows: int
    window_tokens: int  #: The longest window's.
    perplexity: float
    perplexity_interval: Interval | None  #: Of 95%, for other text of the same kind.
    against: Divergence | None


@dataclass(frozen=True)
class TextFigures:
    """A score as JSON has it. Without a reference, the figures that need one are None."""

    tokens: int
    windows: int
    window_tokens: int
    perplexity: float
    perplexity_interval: Interval | None
    reference_perplexity: float | None
    perplexity_change: float | None
    perplexity_change_interval: Interval | None
    kl: float | None
    kl_interval: Interval | None
    top1: float | None
    top1_interval: Interval | None
    top5: float | None

    @classmethod
    def of(cls, score: TextScore) -> "TextFigures":
        against = score.against
        known = {**vars(score), **({**vars(against), **vars(against.answers)} if against else {})}
        return cls(*(known.get(field.name) for field in fields(cls)))  # type: ignore[arg-type]


def misses(
    score: TextScore, thresholds: Thresholds, max_perplexity_rise: float | None
) -> list[str]:
    """A sentence for each bound that is missed. With no bound, the models must not disagree."""
    against = score.against
    assert against
    if not thresholds and max_perplexity_rise is None and against.answers.verdict == "disagree":
        return [f"the models disagree on the text: {describe_answers(against.answers, 'token')}"]
    found = [f"the model {miss}" for miss in thresholds.misses_of_answers(against.answers)]
    if max_perplexity_rise is not None and 100 * against.perplexity_change > max_perplexity_rise:
        rise = f"{against.perplexity_change:.2%}"
        found.append(f"the perplexity rose by {rise}, over {max_perplexity_rise:g}%")
    return found


@dataclass(frozen=True)
class _Passage:
    tokens: int
    loss: float  #: The sum of the negative log-probabilities.
    reference_loss: float = 0.0
    sums: ScoreSums = ScoreSums()  # noqa: RUF009 (it is frozen)

    def __add__(self, other: "_Passage") -> "_Passage":
        return _Passage(
            self.tokens + other.tokens,
            self.loss + other.loss,
            self.reference_loss + other.reference_loss,
            self.sums + other.sums,
        )


class TextTotals:
    """Adds up a text's scores, a window at a time."""

    def __init__(self) -> None:
        self.windows = 0
        self._window_tokens = 0
        self._passages: list[_Passage] = []
        self._passage_tokens = _LEAST_PASSAGE_TOKENS

    def add(self, window_tokens: int, scores: Array) -> None:
        """`scores` has a row for each scored token, with the columns of the Score step."""
        self.windows += 1
        self._window_tokens = max(self._window_tokens, window_tokens)
        passages = self._passages
        for start in range(0, len(scores), _LEAST_PASSAGE_TOKENS):
            part = _passage(scores[start : start + _LEAST_PASSAGE_TOKENS])
            if passages and passages[-1].tokens < self._passage_tokens:
                passages[-1] += part
                continue
            if len(passages) == _MOST_PASSAGES:
                passages[:] = map(_Passage.__add__, passages[::2], passages[1::2])
                self._passage_tokens *= 2
            passages.append(part)

    def result(self) -> TextScore:
        """At least one token must have been added."""
        passages = self._passages
        counts = np.array([each.tokens for each in passages])
        losses = np.array([each.loss for each in passages])
        perplexity, interval = _exp_of_mean(losses, counts)
        against = None
        if passages[0].sums.count:
            reference = np.array([each.reference_loss for each in passages])
            ratio, ratios = _exp_of_mean(losses - reference, counts)
            against = Divergence(
                Answers.of([each.sums for each in passages]),
                _exp_of_mean(reference, counts)[0],
                ratio - 1,
                ratios and (ratios[0] - 1, ratios[1] - 1),
            )
        tokens = int(counts.sum())
        return TextScore(tokens, self.windows, self._window_tokens, perplexity, interval, against)


def _passage(scores: Array) -> _Passage:
    count, loss = len(scores), -float(scores[:, 0].sum())
    if scores.shape[1] == 1:
        return _Passage(count, loss)
    kl, rank = np.maximum(scores[:, 2], 0), scores[:, 3]  # Rounding can take a KL just below 0.
    changed, outside_top5 = int((rank >= 1).sum()), int((rank >= 5).sum())
    sums = ScoreSums(count, changed, outside_top5, float(kl.sum()), float(kl @ kl))
    return _Passage(count, loss, -float(scores[:, 1].sum()), sums)


def _exp_of_mean(sums: Array, counts: Array) -> tuple[float, Interval | None]:
    """The exponential of the mean for a token, and its interval, from each passage's sum."""

    def exp(power: float) -> float:
        return math.exp(min(power, _LARGEST_LOG))

    mean, passages = float(sums.sum() / counts.sum()), len(counts)
    if passages < _LEAST_PASSAGES:
        return exp(mean), None
    deviations = sums - mean * counts
    error = math.sqrt(deviations @ deviations * passages / (passages - 1)) / float(counts.sum())
    # The second term approximates Student's t.
    half = (Z_95 + 2.4 / (passages - 1)) * error
    return exp(mean), (exp(mean - half), exp(mean + half))
