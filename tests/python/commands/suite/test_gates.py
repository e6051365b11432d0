"""Budgets, and thresholds of accuracy."""

import re
from pathlib import Path

import numpy as np
import pytest

from etprof import read
from etprof._analysis.accuracy.agreement import accuracy
from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._commands.suite import results
from etprof._commands.suite.budgets import Budgets, overruns
from support.in_process import unwrapped
from support.paths import MODELS, TRACES
from support.sized_samples import three_sizes
from support.tools import assert_refused
from support.traces import op, run, write_trace

NATIVE = ["--runtime", "native"]
CONVNET = {"model": MODELS / "convnet_xnnpack.pte", "runs": 3}
ADD = {"model": MODELS / "add.pte", "runs": 3}
LLM = {"model": MODELS / "llama_plain.pte", "runs": 1}
SCORES = np.arange(10.0)


def problems(result):
    return [test["problems"] for test in result.summary["tests"]]


def test_each_budget_fires_only_when_it_is_passed(run_suite):
    what = {
        "budget_ms": "the median",
        "budget_p90_ms": "the 90th percentile",
        "budget_load_ms": "the load",
        "budget_memory_mib": "the peak memory",
        "budget_size_mib": "the size of the files",
    }
    tight, loose = dict.fromkeys(what, 1e-4), dict.fromkeys(what, 1e5)
    result = run_suite(
        {**CONVNET, **tight, "name": "tight"},
        {**CONVNET, **tight, "devices": {"HO*": loose, "Pixel 8": tight}},
        options=NATIVE,
    )
    missed, kept = problems(result)
    assert ([problem.split(",")[0] for problem in missed], kept) == (list(what.values()), [])
    summary = result.summary["tests"][1]
    assert (summary["budgets"], summary["budget_ms"]) == (loose, 1e5)
    assert summary["file_bytes"] == CONVNET["model"].stat().st_size
    assert "peak memory" in result.stdout


def test_each_budget_of_a_language_model_fires_only_when_it_is_passed(run_suite):
    def budgets(most_ms, least_rate):
        rates = dict.fromkeys(("min_prefill_tokens_per_s", "min_decode_tokens_per_s"), least_rate)
        return {"budget_load_ms": most_ms, "budget_ttft_ms": most_ms, **rates}

    llm = {**LLM, "llm": {"prompt_tokens": 6, "generated_tokens": 3}}
    result = run_suite(
        {**llm, **budgets(1e-4, 1e9), "name": "tight"},
        {**llm, **budgets(1e5, 0.01)},
        options=NATIVE,
    )
    missed, kept = problems(result)
    said = ["the load", "the time to the first token", "the prefill", "the decode"]
    assert ([problem.split(",")[0] for problem in missed], kept) == (said, [])
    measured = result.summary["tests"][1]["llm"]
    assert (measured["prompt_tokens"], measured["generated_tokens"]) == (6, 3)
    assert measured["prefill_tokens_per_s"] == pytest.approx(6e9 / measured["ttft_ns"])
    assert Path("etprof-results/host/llama_plain.html").exists()


def test_a_budget_is_held_against_its_own_figure_and_unit():
    timing = results.Timing(1, 0, 3_000_000, 0, 0, True, 9, 0, 1_000_000, 2_000_000, 9**9)
    limits = {"budget_ms": 1, "budget_p90_ms": 2, "budget_load_ms": 3, "budget_size_mib": 4}
    result = results.TestResult("", "", timing=timing, file_bytes=4 << 20, budgets=limits)
    assert list(overruns(result)) == []
    result.budgets = {key: 0.999 * limit for key, limit in limits.items()}
    assert len(list(overruns(result))) == 4
    result.budgets = {"budget_memory_mib": 1000}
    assert "could not be measured" in next(overruns(result))


def test_a_later_device_overrides_an_earlier_one():
    by_device = {
        "pixel *": {"budget_ms": 2},
        "Pixel 6": {"budget_ms": 3},
        "[::1]:*": {"budget_ms": 4},
    }
    budgets = Budgets({"budget_ms": 1, "budget_load_ms": 9}, by_device)
    found = [budgets.on([name]) for name in ("host", "Pixel 8", "Pixel 6", "[::1]:5555")]
    assert found == [{"budget_ms": ms, "budget_load_ms": 9} for ms in (1, 2, 3, 4)]


@pytest.mark.parametrize(
    ("key", "kept", "missed", "words"),
    [
        ("min_sqnr", 21, 22, "an SQNR of 21.5 dB on swapped, under 22 dB"),
        ("min_cosine", 0.99, 0.999, "a cosine of 0.996491 on swapped"),
        ("max_error", 1, 0.9, "an error of 1 on swapped, over 0.9"),
        ("min_top1", 50, 51, "top-1 for 50.0%, under 51%"),
    ],
)
def test_each_threshold_names_the_sample_that_misses_it(key, kept, missed, words):
    swapped = SCORES[[*range(8), 9, 8]]
    found = accuracy([("close", [SCORES], [1.01 * SCORES]), ("swapped", [SCORES], [swapped])])
    assert Thresholds(**{key: kept, "min_top5": 100}).misses(found) == []
    [miss] = Thresholds(**{key: missed}).misses(found)
    assert words in miss


@pytest.mark.parametrize(
    ("reference", "actual", "words"),
    [
        (SCORES, SCORES[::-1], "top-5 for 0.0%"),
        (SCORES, SCORES * np.nan, "NaN"),
        (SCORES, SCORES[1:], "has shape [9]"),
        (np.array([7, 8]), np.array([7, 9]), "differs in 1 of 2 elements"),
        (SCORES[:1], SCORES[:1], "no output holds scores"),
        (None, None, "no output holds numbers"),
    ],
)
def test_what_a_threshold_cannot_measure_does_not_pass(reference, actual, words):
    assert words in Thresholds(min_top5=1).misses(accuracy([("", [reference], [actual])]))[0]


def test_a_folder_of_samples_names_the_worst_and_says_how_wrong(run_suite):
    Path("samples").mkdir()
    for name, value, error in ("a", 1, 1), ("b", 2, 1.25), ("c", 3, 1.01):
        square = np.full((2, 2), value, np.float32)
        np.savez(f"samples/{name}.npz", input0=square, input1=square, output0=2 * square * error)
    test = {**ADD, "inputs": "samples", "expected": "samples"}
    result = run_suite(
        {**test, "name": "exact"},
        {**test, "name": "tight", "min_sqnr": 20},
        {**test, "min_sqnr": 13},
        options=NATIVE,
    )
    [exact], [tight], loose = problems(result)
    assert re.match("2 of 3 samples are wrong, and the worst is b.npz: .* SQNR of 14.0 dB", exact)
    assert (tight, loose) == ("output 0 has an SQNR of 14.0 dB on b.npz, under 20 dB", [])
    assert "the worst of 3 samples is b.npz" in unwrapped(result.stdout)
    [output] = result.summary["tests"][2]["accuracy"]
    assert (output["sample"], output["max_error"]) == ("b.npz", 1)


def test_samples_must_pair_up_and_their_names_be_spelt_right(run_suite, nothing_runs):
    square = np.ones((2, 2))
    for folder, names in ("in", "ab"), ("out", "ac"):
        Path(folder).mkdir()
        for name in names:
            np.savez(f"{folder}/{name}.npz", input0=square, input1=square, output0=square)
    assert_refused(run_suite({**ADD, "inputs": "in", "expected": "out"}), "out", "'b'")
    np.savez("in/b.npz", input0=square, input1=square, output0=square, ouput1=square)
    assert_refused(run_suite({**ADD, "inputs": "in", "expected": "in"}), "b.npz", "'ouput1'")


def test_without_expected_outputs_thresholds_hold_against_a_baseline_model(run_suite, monkeypatch):
    monkeypatch.setattr("etprof._measure.comparing.compare.HOST_TIME_LIMIT_S", 0)
    test = {**CONVNET, "baseline": MODELS / "convnet_cpu.pte", "fail_above": 1e6}
    result = run_suite(
        {**test, "min_sqnr": 299, "name": "exact"}, {**test, "min_sqnr": 60}, options=NATIVE
    )
    [exact], loose = problems(result)
    assert ("Gate FAILED: output 0 has an SQNR of" in exact, loose) == (True, [])


def test_budgets_hold_for_every_size_and_the_trace_is_a_baseline_for_each(run_suite):
    test = {"model": MODELS / "long60.pte", "inputs": str(three_sizes()), "runs": 3}
    result = run_suite({**test, "budget_ms": 1e-4})
    [missed], [summary] = problems(result), result.summary["tests"]
    sizes = ["[8,16]", "[64,16]", "[256,16]"]
    assert [problem.split(", ")[0] for problem in missed] == [f"the median at {s}" for s in sizes]
    assert [(each["sizes"], each["timing"]["runs"]) for each in summary["sizes"]] == [
        (s, 3) for s in sizes
    ]
    assert summary["timing"] == summary["sizes"][-1]["timing"]
    contexts = read("etprof-results/host/long60.etdump").capture.contexts
    assert {context.shapes for context in contexts} == {((n, 16),) for n in (8, 64, 256)}


def test_a_model_with_the_wrong_weights_fails_against_its_baseline(run_suite):
    words = np.frombuffer((MODELS / "convnet_cpu.pte").read_bytes(), "<u4").copy()
    words[-4000::2] = 0  # the weights come last
    Path("zeroed.pte").write_bytes(words.tobytes())
    test = {"model": "zeroed.pte", "inputs": MODELS / "convnet_cpu.npz", "runs": 3}
    test |= {"baseline": MODELS / "convnet_cpu.pte", "fail_above": 1e6}
    [wrong], meant = problems(run_suite(test, {**test, "name": "meant", "outputs_differ": True}))
    assert ("the outputs disagree" in wrong, "`outputs_differ: true`" in wrong, meant) == (
        True,
        True,
        [],
    )


def test_a_limit_that_one_trace_could_never_show_is_refused(run_suite, nothing_runs):
    test = {**ADD, "baseline": TRACES / "runtime" / "add.etdump"}
    for keys in {"fail_above": 10}, {"fail_unclear": True}:
        assert_refused(run_suite({**test, **keys}), "tests[0].baseline", "four or more processes")


def test_a_baseline_trace_of_unlike_runs_cannot_pass_unless_the_suite_says_so(run_suite):
    slow = run(op("add", 10**9), sequence=1)
    other_phone = write_trace(Path("phone.etdump"), slow, labels={"device": "Old phone"})
    short = run(op("mm", 10**9), sequence=1, shapes=((8, 16),))
    one_size = write_trace(Path("short.etdump"), short, labels={"device": "host"})
    long = {"model": MODELS / "long10.pte", "inputs": three_sizes(), "runs": 3}
    result = run_suite(
        {**ADD, "baseline": other_phone},
        {**long, "baseline": one_size},
        {**ADD, "baseline": other_phone, "fail_unclear": False, "name": "allowed"},
        options=NATIVE,
    )
    [phone], [sizes], allowed = problems(result)
    assert "Gate FAILED, since it cannot tell: the second side ran on another device" in phone
    assert "Gate FAILED, since it cannot tell: the traces hold no runs like the model's" in sizes
    assert allowed == []
