"""Class scores: how many answers changed, the KL divergence, and how sure both figures are."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Verdict = Literal["identical", "agree", "close", "disagree"]
ScoreKind = Literal["logits", "probabilities"]

#: Half the width of a 95% interval, in standard errors.
Z_95 = 1.96

#: Scores agree while they stay within both of these limits.
_AGREE_CHANGED, _AGREE_KL = 0.01, 0.01
#: They disagree beyond either of these.
_DISAGREE_CHANGED, _DISAGREE_KL = 0.1, 0.1
#: Under this divergence only near ties can change, so the count of changes says little.
_NEAR_TIES_KL = 0.001

#: A quantised softmax rounds small probabilities to zero, which would make the KL infinite.
_LEAST_PROBABILITY = 1e-6
#: Stands for a class that only one side rules out.
_LEAST_LOG_PROBABILITY = -700.0
#: Rows are compared in batches of about this many scores, to limit the memory for long texts.
_BATCH_SCORES = 1 << 21


@dataclass(frozen=True)
class ScoreSums:
    """Totals over rows of scores. They add up with `+`, so no scores need to be kept."""

    count: int = 0
    changed: int = 0  #: rows whose best class is not the reference's
    outside_top5: int = 0  #: rows whose best five classes lack the reference's best
    kl_sum: float = 0.0
    kl_square_sum: float = 0.0

    def __add__(self, other: "ScoreSums") -> "ScoreSums":
        return ScoreSums(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def top1(self) -> float:
        return 1 - self.changed / self.count

    @property
    def top5(self) -> float:
        return 1 - self.outside_top5 / self.count

    @property
    def kl(self) -> float:
        """The mean of KL(reference || actual), in nats."""
        return self.kl_sum / self.count


@dataclass(frozen=True)
class Answers:
    """One output's class scores over all samples. The intervals are of 95%."""

    count: int
    changed: int
    top1: float
    top1_interval: tuple[float, float]
    top5: float
    kl: float
    kl_interval: tuple[float, float] | None  #: None for a single answer

    @classmethod
    def of(cls, samples: Sequence[ScoreSums]) -> "Answers":
        """Each item is one sample, text or sequence. Together they hold at least one answer."""
        samples = [each for each in samples if each.count]
        total = sum(samples, ScoreSums())
        counts = [each.count for each in samples]
        changes = _independent_count(
            counts, [each.changed for each in samples], total.top1 * (1 - total.top1)
        )
        return cls(
            total.count,
            total.changed,
            total.top1,
            _wilson_interval(total.top1, changes),
            total.top5,
            total.kl,
            _kl_interval(total, counts, [each.kl_sum for each in samples]),
        )

    @property
    def verdict(self) -> Verdict:
        share = self.changed / self.count
        many_changed = share > _DISAGREE_CHANGED and self.changed > 1
        if self.kl > _DISAGREE_KL or (many_changed and self.kl > _NEAR_TIES_KL):
            return "disagree"
        return "agree" if share <= _AGREE_CHANGED and self.kl <= _AGREE_KL else "close"


def compare_scores(reference: Array, actual: Array, kind: ScoreKind = "logits") -> ScoreSums:
    """Both have one shape, with the classes last. A class may be ruled out with -inf.

    A row without an answer in the reference, such as one with a NaN, is not counted. If only the
    actual row lacks one, it counts as changed, and as far off as a row can be.
    """
    classes = reference.shape[-1]
    wanted, got = reference.reshape(-1, classes), actual.reshape(-1, classes)
    step = max(1, _BATCH_SCORES // classes)
    batches = (slice(start, start + step) for start in range(0, len(wanted), step))
    return sum((_compare_rows(wanted[rows], got[rows], kind) for rows in batches), ScoreSums())


def log_probabilities(rows: Array, kind: ScoreKind) -> Array:
    values = rows.astype(np.float64)
    if kind == "probabilities":
        values = np.log(np.maximum(values, _LEAST_PROBABILITY))
    values -= values.max(axis=1, keepdims=True)
    values -= np.log(np.exp(values).sum(axis=1, keepdims=True))
    return np.maximum(values, _LEAST_LOG_PROBABILITY, out=values)


def _compare_rows(wanted: Array, got: Array, kind: ScoreKind) -> ScoreSums:
    answered = np.isfinite(wanted.max(axis=1))
    usable = answered & np.isfinite(got.max(axis=1))
    lost = int(answered.sum() - usable.sum())
    wanted, got = wanted[usable], got[usable]
    best = wanted.argmax(axis=1)[:, None]
    score = np.take_along_axis(got, best, axis=1)
    # Of equal scores the first wins, as in argmax. So a constant output does not agree by ties.
    ahead = ((got > score) | ((got == score) & (np.arange(got.shape[1]) < best))).sum(axis=1)
    log_wanted, log_got = log_probabilities(wanted, kind), log_probabilities(got, kind)
    kl = np.maximum((np.exp(log_wanted) * (log_wanted - log_got)).sum(axis=1), 0)
    kl = np.append(kl, [-_LEAST_LOG_PROBABILITY] * lost)
    changed, outside_top5 = (int((ahead >= places).sum()) + lost for places in (1, 5))
    return ScoreSums(len(kl), changed, outside_top5, float(kl.sum()), float(kl @ kl))


def _independent_count(counts: Sequence[int], sums: Sequence[float], variance: float) -> float:
    """How many independent rows would tell as much. The rows of one sample tend to be alike."""
    total = sum(counts)
    if len(counts) < 2 or variance <= 0:
        return total
    deviations = np.array(sums) - np.array(counts) * (sum(sums) / total)
    variance_of_mean = float(deviations @ deviations) / total**2
    return min(total, variance / variance_of_mean) if variance_of_mean else total


def _wilson_interval(share: float, count: float) -> tuple[float, float]:
    pull = Z_95**2 / count
    middle = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(share, middle - half)), min(1.0, max(share, middle + half))


def _kl_interval(
    total: ScoreSums, counts: Sequence[int], sums: Sequence[float]
) -> tuple[float, float] | None:
    """It is symmetric in the logarithm, because a few rows hold most of the divergence."""
    if total.count < 2:
        return None
    if not total.kl:
        return 0.0, 0.0
    variance = max(total.kl_square_sum / total.count - total.kl**2, 0.0)
    degrees = max(_independent_count(counts, sums, variance) - 1, 1)
    # This approximates Student's t, which widens the interval for few rows.
    errors = Z_95 + 2.4 / degrees + 8 / degrees**3
    factor = math.exp(min(errors * math.sqrt(variance / degrees) / total.kl, 20))
    return total.kl / factor, total.kl * factor
