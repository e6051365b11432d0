"""The measures of how well outputs agree."""

import numpy as np
import pytest

from etprof._analysis.accuracy.agreement import MAX_SQNR_DB, accuracy, agreement, sqnr_db

RAMP = np.arange(1.0, 11.0, dtype=np.float32)


@pytest.mark.parametrize("scale", [1.0, 1e200, 1e-200])
def test_an_error_of_a_tenth_is_20_db_at_any_scale(scale):
    reference = scale * np.array([[3.0, 4.0]])
    found = agreement(reference, 1.1 * reference)
    assert (found.sqnr_db, found.cosine) == pytest.approx((20, 1))
    assert found.max_error / scale == pytest.approx(0.4)
    assert sqnr_db(reference, 1.1 * reference) == found.sqnr_db


@pytest.mark.parametrize(
    ("reference", "actual", "score"),
    [
        (RAMP, RAMP, MAX_SQNR_DB),
        (RAMP[:0], RAMP[:0], MAX_SQNR_DB),
        (RAMP, 0 * RAMP, 0),
        (0 * RAMP, RAMP, -MAX_SQNR_DB),
        ([-np.inf, np.nan, 1], [-np.inf, np.nan, 1.01], 40),
        ([1.0, 2], [1, np.nan], -MAX_SQNR_DB),
        ([np.inf, 2], [-np.inf, 2], -MAX_SQNR_DB),
        (RAMP, RAMP[None], -MAX_SQNR_DB),
        ([5000, 7], [5001, 7], -MAX_SQNR_DB),
        ([True], [True], MAX_SQNR_DB),
        (np.uint8([100]), np.uint8([99]), 40),
        ([3 + 4j], [3 + 4.5j], 20),
        (2.0, 2.2, 20),
    ],
)
def test_unusual_outputs(reference, actual, score):
    assert agreement(np.asarray(reference), np.asarray(actual)).score_db == pytest.approx(score)


def test_top_1_and_top_5_count_rows():
    second, last = np.append(RAMP[:-2], [10, 9]), RAMP[::-1]
    found = agreement(np.stack([RAMP] * 4), np.stack([RAMP, second, last, 0 * RAMP]))
    assert (found.top1, found.top5) == (0.25, 0.5)


@pytest.mark.parametrize(
    ("shape", "meant"),
    [
        ((1, 1000), (1, 1)),
        ((4, 2), (1, None)),
        ((1, 3, 32000), (1, 1)),
        ((1, 128, 384), (1, 1)),
        ((1, 8, 42, 42), (None, None)),
        ((4, 1), (None, None)),
    ],
)
def test_only_what_can_be_scores_is_ranked(shape, meant):
    values = np.random.default_rng(0).random(shape)
    found = agreement(values, values)
    assert (found.top1, found.top5) == meant


def test_the_worst_sample_and_output_decide():
    found = accuracy(
        [
            ("cat", [RAMP, RAMP, None], [1.01 * RAMP, RAMP, None]),
            ("dog", [RAMP, RAMP, None], [RAMP, -RAMP, None]),
        ]
    )
    assert (found.samples, found.worst.sample, found.worst.output) == (2, "dog", 1)
    assert found.sqnr_db == pytest.approx(-6.02, abs=0.01)
    first, second, _ = found.by_output()
    assert (first.sample, round(first.sqnr_db), first.top1) == ("cat", 40, 1)
    assert (second.cosine, second.max_error, second.top1) == pytest.approx((-1, 20, 0.5))


def test_a_missing_output_is_a_mismatch():
    assert "one side only" in accuracy([("", [RAMP, RAMP], [RAMP])]).worst.mismatch
