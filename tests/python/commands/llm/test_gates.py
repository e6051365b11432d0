"""A text in `compare` and in suites. The two Llamas are tiny, and have different weights."""

import json
from pathlib import Path

import pytest

from support.in_process import run_etprof, unwrapped
from support.llms import QUICK, TOY, as_words, llm_json, write_text, write_tokenizer
from support.paths import MODELS
from support.tools import assert_refused

PLAIN, SAME, OTHER = (MODELS / f"llama_{name}.pte" for name in ("plain", "custom", "quantised"))
TEXT = ["--text", "text.txt", "--tokenizer", "tokenizer.json"]
LLM = {"prompt_tokens": 4, "generated_tokens": 4, "text": "text.txt", "tokenizer": "."}


@pytest.fixture(autouse=True)
def text():
    write_tokenizer(96)
    write_text(300, 96)


def compare(after, *options):
    quick = ["--device", "host", "--time-limit", 0, "-p", 4, "-n", 4]
    return run_etprof("compare", PLAIN, after, *quick, *options)


def run_suite(*tests):
    named = [{"name": f"t{n}", "runs": 1, "llm": LLM, **test} for n, test in enumerate(tests)]
    Path("suite.yaml").write_text(json.dumps({"tests": named}, default=str))
    return run_etprof("run-device-tests", "--suite", "suite.yaml", *QUICK[:4], "--format", "json")


def test_the_figures_are_for_windows_that_fit_both_and_agree_with_each_models_own():
    result = compare(OTHER, *TEXT, "--format", "json")
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout)
    text = found["text"]
    alone = [*QUICK, *TEXT, "--window", 64, "--no-profile"]
    before, after = (llm_json(model, *alone)["perplexity"] for model in (PLAIN, OTHER))
    assert (text["tokens"], text["window_tokens"]) == (295, 64)
    assert (text["reference_perplexity"], text["perplexity"]) == pytest.approx((before, after))
    assert text["perplexity_change"] == pytest.approx(after / before - 1)
    assert 0.5 < text["kl_interval"][0] < text["kl"] < text["kl_interval"][1]
    assert text["top1"] < 0.5 and found["replies"]["generated_tokens"] == 4


@pytest.mark.parametrize(
    ("after", "bounds", "status", "words"),
    [
        (SAME, ["--max-kl", 1e-6, "--min-top1", 100], 0, "within their bounds"),
        (OTHER, ["--max-kl", 0.1], 1, "Gate FAILED: the model has a KL divergence of"),
        (OTHER, ["--min-top1", 90], 1, "Gate FAILED: the model agrees in top-1 for"),
        (OTHER, ["--fail-above", 1e5, "--pass-unclear"], 1, "the models disagree on the text"),
        (OTHER, ["--fail-above", 1e5, "--pass-unclear", "--outputs-differ"], 0, "Gate passed"),
    ],
)
def test_compare_gates_on_them(after, bounds, status, words):
    result = compare(after, *TEXT, *bounds)
    assert result.returncode == status, result.stdout + result.stderr
    assert words in unwrapped(result.stdout) and "KL divergence is" in unwrapped(result.stdout)


def test_a_rise_in_perplexity_fails_and_a_fall_does_not():
    [own] = llm_json(PLAIN, *QUICK, "--prompt-ids", 1, "-n", 60, "--no-profile")["results"]
    Path("text.txt").write_text(as_words([1, *own["tokens"]]))
    risen = compare(OTHER, *TEXT, "--max-perplexity-rise", "5%")
    assert risen.returncode == 1 and "the perplexity rose by" in unwrapped(risen.stdout)
    options = [*TEXT, "--device", "host", "--time-limit", 0, "--max-perplexity-rise", 0]
    assert run_etprof("compare", OTHER, PLAIN, *options).returncode == 0


@pytest.mark.parametrize(
    ("after", "options", "words"),
    [
        (OTHER, ["--max-kl", 1], ["need --text"]),
        (OTHER, ["--window", 8], ["--window does nothing without --text"]),
        (OTHER, [*TEXT, "--min-sqnr", 20], ["--min-sqnr does not go with"]),
        (OTHER, [*TEXT, "--window", 65], ["llama_quantised.pte", "past its context of 64"]),
        (OTHER, TEXT[:2], ["--text needs --tokenizer"]),
        (TOY, TEXT, ["has 96", "has 23", "cannot be compared"]),
    ],
)
def test_compare_refuses_what_it_cannot_score(after, options, words):
    assert_refused(compare(after, *options), *words)


def test_a_suite_gates_on_them(monkeypatch):
    monkeypatch.setattr("etprof._measure.comparing.compare._LEAST_FOR_A_GATE", 1)
    monkeypatch.setattr("etprof._measure.comparing.compare.HOST_TIME_LIMIT_S", 0)
    against = {"baseline": PLAIN, "fail_above": 1e5, "fail_unclear": False}
    result = run_suite(
        {"model": SAME, "max_perplexity": 1e8, "max_kl": 1e-6, **against},
        {"model": SAME, "max_perplexity": 2},
        {"model": OTHER, "max_kl": 0.1, **against},
    )
    assert result.returncode == 1, result.stderr
    same, over, other = json.loads(result.stdout)[0]["tests"]
    assert (same["problems"], same["text"]["top1"]) == ([], 1)
    assert over["text"]["perplexity"] == same["text"]["perplexity"] and over["text"]["kl"] is None
    assert "is over the limit of 2" in over["problems"][0]
    assert "has a KL divergence of" in other["problems"][0] and other["text"]["kl"] > 0.5


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"max_kl": 1}, "max_kl does nothing without baseline"),
        ({"max_kl": 1, "baseline": PLAIN, "llm": {"depth": 0}}, "without a text under llm"),
        ({"max_perplexity": 9, "llm": {"depth": 0}}, "without a text under llm"),
        ({"llm": {"window": 8}}, "window does nothing without a text"),
        ({"llm": LLM | {"text": "absent.txt"}}, "absent.txt"),
    ],
)
def test_a_suite_refuses_keys_that_would_check_nothing(keys, words):
    assert_refused(run_suite({"model": SAME, **keys}), words)
