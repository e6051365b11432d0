"""One output of one run against its reference, reduced to a few numbers."""

from dataclasses import dataclass, field

import numpy as np

from etprof._analysis.accuracy.classes import ScoreTraits, score_traits
from etprof._analysis.accuracy.scales import AxisLevels, axis_levels, level
from etprof._analysis.accuracy.scores import Array, ScoreSums, compare_scores

#: Masks are commonly -10,000 or lower, and may have been added to a score.
_MASK = -9000


@dataclass(frozen=True)
class Levels:
    """Of the elements that are finite on both sides, and not masked."""

    signal: float
    noise: float
    cosine: float | None
    max_error: float
    rank: int
    by_axis: dict[int, AxisLevels]
    is_in_unit_range: bool  #: the reference lies between 0 and 1


@dataclass(frozen=True)
class Difference:
    mismatch: str | None = None
    elements: int = 0
    differing: int = 0
    not_compared: int = 0
    holds_ids: bool = False
    #: None for ids, if no element is finite, or if only one side has a NaN or an infinity.
    levels: Levels | None = None
    traits: ScoreTraits | None = None
    sums: ScoreSums = field(default_factory=ScoreSums)


def difference(reference: Array | None, actual: Array | None) -> Difference:
    if reference is None and actual is None:
        return Difference()
    if reference is None or actual is None:
        return Difference("is a tensor or a number on one side only")
    if reference.shape != actual.shape:
        return Difference(f"has shape {list(actual.shape)}, not {list(reference.shape)}")
    differs = (reference != actual) & ~(np.isnan(reference) & np.isnan(actual))
    elements, differing = reference.size, int(differs.sum())
    if _holds_ids(reference) or _holds_ids(actual):
        return Difference(None, elements, differing, holds_ids=True)
    finite = np.isfinite(reference) & np.isfinite(actual)
    not_compared = int((~finite & ~differs).sum())
    if (~finite & differs).any() or not finite.any():
        return Difference(None, elements, differing, not_compared)
    measured = finite & ~_masked(reference, actual, finite)
    traits = None if np.iscomplexobj(actual) else score_traits(reference)
    return Difference(
        None,
        elements,
        differing,
        not_compared,
        levels=_levels(np.where(measured, reference, 0), np.where(measured, actual, 0)),
        traits=traits,
        sums=compare_scores(reference, actual, traits.kind) if traits else ScoreSums(),
    )


def _holds_ids(array: Array) -> bool:
    """Narrow integers are pixels, sound or quantised values; wide ones are classes and tokens."""
    return array.dtype.kind == "b" or (array.dtype.kind in "iu" and array.dtype.itemsize > 2)


def _masked(reference: Array, actual: Array, finite: Array) -> Array:
    """Where both sides rule a score out with a huge negative number, which would drown the rest."""
    if reference.dtype.kind != "f" or actual.dtype.kind != "f":
        return np.zeros_like(finite)
    masked: Array = (reference < _MASK) & (actual < _MASK)
    rest = np.abs(reference[finite & ~masked]) if masked.any() else np.empty(0)
    return masked if rest.size and rest.max() < -_MASK / 10 else np.zeros_like(finite)


def _levels(reference: Array, actual: Array) -> Levels:
    if np.iscomplexobj(reference) or np.iscomplexobj(actual):
        reference, actual = (np.stack([a.real, a.imag], axis=-1) for a in (reference, actual))
    wanted, got = reference.astype(np.float64), actual.astype(np.float64)
    error = got - wanted
    signal, actual_level = float(level(wanted)), float(level(got))
    cosine = None
    if signal and actual_level:
        cosine = float(np.clip(np.mean((wanted / signal) * (got / actual_level)), -1, 1))
    return Levels(
        signal,
        float(level(error)),
        cosine,
        float(np.abs(error).max()),
        wanted.ndim,
        axis_levels(wanted, error),
        is_in_unit_range=bool(wanted.min() >= 0 and wanted.max() <= 1),
    )
