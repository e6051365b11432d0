"""Recognising class scores. An embedding or a box has the same shape, so the values must tell."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from etprof._analysis.accuracy.scores import Array, ScoreKind, log_probabilities

#: A last axis this long, under one for positions, is a vocabulary and not a hidden state.
_LEAST_VOCABULARY = 5000
#: Half precision and a quantised softmax both miss a sum of 1 by a little.
_SUM_TOLERANCE = 0.02
_LARGEST_LOGIT = 100
#: Logits prefer some classes: their softmax has at most this share of the largest entropy.
_MOST_ENTROPY = 0.8
#: From this many rows on, logits are expected to give more than one answer.
_ROWS_THAT_VARY = 8
_ROWS_LOOKED_AT = 64


@dataclass(frozen=True)
class ScoreTraits:
    """What one run's reference looks like, if its last axis is read as classes."""

    kind: ScoreKind
    classes: int
    is_normalised: bool  #: its rows are probabilities, or their logarithms
    may_be_hidden_state: bool
    lowest: float
    highest: float
    entropy: float  #: as a share of the largest that so many classes can have
    answers: tuple[int, ...]


def score_traits(reference: Array) -> ScoreTraits | None:
    """None unless it is [classes], [batch, classes] or [batch, positions, classes]."""
    if not (reference.size and 1 <= reference.ndim <= 3) or np.iscomplexobj(reference):
        return None
    classes = reference.shape[-1]
    rows = reference.reshape(-1, classes)
    rows = rows[np.isfinite(rows.max(axis=1))]
    if classes < 2 or not len(rows):
        return None
    rows = rows[:: math.ceil(len(rows) / _ROWS_LOOKED_AT)].astype(np.float64)
    lowest, highest = float(rows.min()), float(rows.max())
    are_probabilities = lowest >= 0 and highest <= 1 and _sum_to_one(rows)
    kind: ScoreKind = "probabilities" if are_probabilities else "logits"
    logs = log_probabilities(rows, kind)
    has_positions = reference.ndim == 3 and reference.shape[1] > 1
    return ScoreTraits(
        kind,
        classes,
        is_normalised=are_probabilities or (highest <= 0 and _sum_to_one(np.exp(rows))),
        may_be_hidden_state=has_positions and classes < _LEAST_VOCABULARY,
        lowest=lowest,
        highest=highest,
        entropy=float(-(np.exp(logs) * logs).sum(axis=1).mean()) / math.log(classes),
        answers=tuple(rows.argmax(axis=1).tolist()),
    )


def look_like_logits(runs: Sequence[ScoreTraits]) -> bool:
    answers = [answer for run in runs for answer in run.answers]
    return (
        not any(run.may_be_hidden_state for run in runs)
        and min(run.lowest for run in runs) < 0
        and max(run.highest for run in runs) <= _LARGEST_LOGIT
        and float(np.mean([run.entropy for run in runs])) <= _MOST_ENTROPY
        # An embedding often has one dimension that is always the largest.
        and (len(answers) < _ROWS_THAT_VARY or len(set(answers)) > 1)
    )


def _sum_to_one(rows: Array) -> bool:
    return bool((np.abs(rows.sum(axis=1) - 1) <= _SUM_TOLERANCE).all())
