"""Scoring a text on the device, against what NumPy makes of the toy models' known logits."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from etprof._analysis.accuracy.scores import compare_scores
from etprof._analysis.llm_quality import TextTotals
from etprof._base.errors import EtprofError
from etprof._measure.generation import load_language_model
from etprof._measure.scoring import score_text
from support.llms import FORMS, TOY, toy_log_probabilities
from support.paths import MODELS

_random = np.random.default_rng(0)
WINDOWS = [_random.integers(23, size=length).tolist() for length in (32, 32, 11)]


def toy(form):
    return load_language_model(MODELS / f"llm_{form}.pte")


def known(second_half=False):
    """The toy's log-probabilities for each scored token, and those tokens."""
    firsts = [len(window) // 2 * second_half for window in WINDOWS]
    pairs = list(zip(WINDOWS, firsts, strict=True))
    rows = np.concatenate([toy_log_probabilities(window)[first:] for window, first in pairs])
    return rows, np.concatenate([window[first + 1 :] for window, first in pairs])


def perplexity(rows, tokens):
    return np.exp(-rows[np.arange(len(rows)), tokens].mean())


@pytest.mark.parametrize("form", [*FORMS, "recurrent"])
def test_every_form_of_program_scores_alike(form, host, tmp_path, monkeypatch):
    # Three rows at a time, so that a call has more rows than may be held.
    monkeypatch.setattr("etprof._measure.scoring._LOGITS_BYTES", 3 * 23 * 4)
    score = score_text(host, toy(form), WINDOWS, tmp_path, reference=toy("positions"))
    assert score.perplexity == pytest.approx(perplexity(*known()), rel=1e-6)
    assert (score.tokens, score.windows, score.window_tokens) == (72, 3, 32)
    assert (score.against.kl, score.against.top1, score.against.perplexity_change) == (0, 1, 0)


@pytest.mark.parametrize(("form", "dtype"), [("uncached_last", "f2"), ("wide", "f4")])
def test_second_halves_against_a_file_of_logits(form, dtype, host, tmp_path):
    rows, tokens = known(second_half=True)
    logits = (rows + 3 + 2 * np.random.default_rng(1).normal(size=rows.shape)).astype(dtype)
    logits[np.arange(len(rows)), (tokens + 1) % 23] = -np.inf
    np.save("reference.npy", logits)
    options = {"reference": Path("reference.npy"), "second_half": True}
    score = score_text(host, toy(form), WINDOWS, tmp_path, **options)
    expected, answers = compare_scores(logits, rows), score.against.answers
    assert (answers.count, answers.changed, answers.top5) == (35, expected.changed, expected.top5)
    assert 0 < expected.changed < 35 and answers.kl == pytest.approx(expected.kl, rel=1e-5)
    theirs = logits - np.log(np.exp(logits.astype(float)).sum(1, keepdims=True))
    change = perplexity(rows, tokens) / perplexity(theirs, tokens) - 1
    assert score.against.perplexity_change == pytest.approx(change, rel=1e-4)


def test_a_long_prefix_goes_in_pieces_to_a_model_with_only_its_last_logits(host, tmp_path):
    model, window = load_language_model(MODELS / "llama_plain.pte"), [*range(96)]
    whole, start = (score_text(host, model, [each], tmp_path) for each in (window, window[:49]))
    half = score_text(host, model, [window], tmp_path, second_half=True)
    rest = whole.tokens * np.log(whole.perplexity) - start.tokens * np.log(start.perplexity)
    assert (half.tokens, np.log(half.perplexity)) == (47, pytest.approx(rest / 47, rel=1e-5))


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (np.zeros((71, 23), "f4"), "Cannot read the reference from .*reference.npy"),
        (np.zeros((73, 23), "f4"), "has 73 rows, and the text has 72"),
        (np.zeros((72, 24), "f4"), "not rows of 23"),
        (np.full((72, 23), np.nan, "f4"), "reference.npy: its logits are NaN .* window 1"),
    ],
)
def test_a_reference_that_does_not_fit_gives_no_score(rows, words, host, tmp_path):
    np.save("reference.npy", rows)
    with pytest.raises(EtprofError, match=words):
        score_text(
            host, load_language_model(TOY), WINDOWS, tmp_path, reference=Path("reference.npy")
        )


def test_totals_take_no_more_memory_for_a_longer_text():
    totals, scores = TextTotals(), np.tile([-2.0, -1.0, 0.5, 1.0], (64, 1))

    def held_after(windows):
        for _ in range(windows):
            totals.add(65, scores)
        return tracemalloc.get_traced_memory()[1]

    tracemalloc.start()
    short, long = held_after(260), held_after(2000)
    tracemalloc.stop()
    score = totals.result()
    assert long < 1.3 * short
    assert (score.tokens, score.against.kl, score.against.top1) == (2260 * 64, 0.5, 0)
    assert score.against.perplexity_change == pytest.approx(np.e - 1)


def test_the_interval_of_perplexity_holds_the_truth_although_neighbours_are_alike():
    random, held = np.random.default_rng(2), 0
    for _ in range(200):
        totals = TextTotals()
        losses = 3 + random.normal(size=40).repeat(8) + random.normal(size=320)
        totals.add(321, -losses[:, None])
        low, high = totals.result().perplexity_interval
        held += low < np.exp(3) < high
    assert 180 <= held < 200
