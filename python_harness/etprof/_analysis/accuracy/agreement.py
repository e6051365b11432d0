"""How well two sets of outputs agree. It imports NumPy alone, so any environment can load it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
#: The outputs of one run. None stands for an output that holds no numbers.
OutputArrays = list[Array | None]

#: Stands for identical outputs, and its negative for no likeness at all. JSON has no infinity.
MAX_SQNR_DB = 300.0

#: A last axis this long, under one for positions, is a vocabulary and not a hidden state.
_LEAST_VOCABULARY = 5000


@dataclass(frozen=True)
class Agreement:
    """One output against its reference. A figure is None where it has no meaning."""

    output: int
    sample: str
    #: Why the two cannot be set side by side, such as different shapes.
    mismatch: str | None = None
    elements: int = 0
    differing: int = 0  #: elements that are not exactly equal
    #: Signal to noise. None for ids and flags, where a near miss is as wrong as a far one.
    sqnr_db: float | None = None
    cosine: float | None = None
    max_error: float | None = None  #: None too if only one side has a NaN or an infinity
    #: For scores: the share of rows in which the reference's best is the best, or in the best 5.
    top1: float | None = None
    top5: float | None = None

    @property
    def score_db(self) -> float:
        """The SQNR; what has none is either identical or wrong."""
        if self.sqnr_db is not None:
            return self.sqnr_db
        return -MAX_SQNR_DB if self.mismatch or self.differing else MAX_SQNR_DB


@dataclass(frozen=True)
class Accuracy:
    """Every output of every sample."""

    each: tuple[Agreement, ...]

    @property
    def worst(self) -> Agreement:
        return min(self.each, key=lambda agreement: agreement.score_db)

    @property
    def sqnr_db(self) -> float:
        """Of the worst output of the worst sample, which is what a bound is held against."""
        return self.worst.score_db

    @property
    def is_empty(self) -> bool:
        """No output held a number, so nothing was compared."""
        return not any(each.elements or each.mismatch for each in self.each)

    @property
    def samples(self) -> int:
        return len({agreement.sample for agreement in self.each})

    def by_output(self) -> list[Agreement]:
        """For each output, each figure at its worst, under the name of the sample with the lowest
        SQNR. Counts, top-1 and top-5 are over all samples."""
        outputs: dict[int, list[Agreement]] = {}
        for agreement in self.each:
            outputs.setdefault(agreement.output, []).append(agreement)
        return [_over_samples(samples) for _, samples in sorted(outputs.items())]


def sqnr_db(reference: Array, actual: Array) -> float:
    """10 log10 of the reference's power over the error's, for two arrays of one shape."""
    wanted, got, comparable = _finite_parts(reference, actual)
    return _sqnr_db(wanted, got) if comparable else -MAX_SQNR_DB


def accuracy(
    samples: Iterable[tuple[str, Sequence[Array | None], Sequence[Array | None]]],
) -> Accuracy:
    """Each sample is a name, the reference's outputs and the actual ones. None is no number."""
    return Accuracy(
        tuple(
            agreement(_at(references, index), _at(actuals, index), index, name)
            for name, references, actuals in samples
            for index in range(max(len(references), len(actuals), 1))
        )
    )


def agreement(
    reference: Array | None, actual: Array | None, output: int = 0, sample: str = ""
) -> Agreement:
    if reference is None and actual is None:
        return Agreement(output, sample)
    if reference is None or actual is None:
        return Agreement(output, sample, "is a tensor or a number on one side only")
    if reference.shape != actual.shape:
        shapes = f"has shape {list(actual.shape)}, not {list(reference.shape)}"
        return Agreement(output, sample, shapes)
    differing = int(((reference != actual) & ~(np.isnan(reference) & np.isnan(actual))).sum())
    if _holds_ids(reference) or _holds_ids(actual):
        return Agreement(output, sample, None, reference.size, differing)
    wanted, got, comparable = _finite_parts(reference, actual)
    if not comparable:
        return Agreement(output, sample, None, reference.size, differing, -MAX_SQNR_DB)
    return Agreement(
        output,
        sample,
        elements=reference.size,
        differing=differing,
        sqnr_db=_sqnr_db(wanted, got),
        cosine=_cosine(wanted, got),
        max_error=float(np.abs(got - wanted).max(initial=0)),
        top1=_top(reference, actual, 1),
        top5=_top(reference, actual, 5),
    )


def _at(outputs: Sequence[Array | None], index: int) -> Array | None:
    return outputs[index] if index < len(outputs) else None


def _holds_ids(array: Array) -> bool:
    """Narrow integers are pixels, sound or quantised values; wide ones are classes and tokens."""
    return array.dtype.kind == "b" or (array.dtype.kind in "iu" and array.dtype.itemsize > 2)


def _finite_parts(reference: Array, actual: Array) -> tuple[Array, Array, bool]:
    """The finite elements, and whether the others, such as a mask's -inf, are the same."""
    wide = np.complex128 if np.iscomplexobj(reference) or np.iscomplexobj(actual) else np.float64
    wanted, got = (np.asarray(each, wide).ravel().view(np.float64) for each in (reference, actual))
    finite = np.isfinite(wanted) & np.isfinite(got)
    if finite.all():
        return wanted, got, True
    same = np.array_equal(wanted[~finite], got[~finite], equal_nan=True)
    return wanted[finite], got[finite], bool(same)


def _norm(values: Array) -> float:
    """Scaled first, since the squares of very large or small values leave a float's range."""
    largest = float(np.abs(values).max(initial=0))
    return largest * float(np.linalg.norm(values / largest)) if largest else 0.0


def _sqnr_db(wanted: Array, got: Array) -> float:
    signal, noise = _norm(wanted), _norm(got - wanted)
    if not (signal and noise):
        return -MAX_SQNR_DB if noise else MAX_SQNR_DB
    return max(-MAX_SQNR_DB, min(MAX_SQNR_DB, 20 * (math.log10(signal) - math.log10(noise))))


def _cosine(wanted: Array, got: Array) -> float | None:
    first, second = _norm(wanted), _norm(got)
    if not (first and second):
        return None
    return max(-1.0, min(1.0, float((wanted / first) @ (got / second))))


def _top(reference: Array, actual: Array, places: int) -> float | None:
    """For [classes], [batch, classes] and [batch, positions, vocabulary]."""
    if not (reference.size and 1 <= reference.ndim <= 3) or np.iscomplexobj(reference):
        return None
    classes = reference.shape[-1]
    has_positions = reference.ndim == 3 and reference.shape[1] > 1
    if classes <= places or (has_positions and classes < _LEAST_VOCABULARY):
        return None
    wanted, got = reference.reshape(-1, classes), actual.reshape(-1, classes)
    best = wanted.argmax(axis=1)[:, None]
    score = np.take_along_axis(got, best, axis=1)
    # Of equal scores the first wins, as in argmax. So a constant output does not agree by ties.
    ahead = (got > score) | ((got == score) & (np.arange(classes) < best))
    return float((ahead.sum(axis=1) < places).mean())


def _over_samples(samples: list[Agreement]) -> Agreement:
    def known(name: str) -> list[float]:
        return [value for each in samples if (value := getattr(each, name)) is not None]

    def mean(name: str) -> float | None:
        return float(np.mean(values)) if (values := known(name)) else None

    worst = min(samples, key=lambda each: each.score_db)
    return Agreement(
        worst.output,
        worst.sample,
        worst.mismatch,
        sum(each.elements for each in samples),
        sum(each.differing for each in samples),
        worst.sqnr_db,
        min(known("cosine"), default=None),
        None if worst.max_error is None else max(known("max_error")),
        mean("top1"),
        mean("top5"),
    )
