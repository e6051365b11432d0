"""Comparing models, which compare runs itself. bench/compare_trials.py measures the error rates."""

import itertools
import shutil
from pathlib import Path

import numpy as np
import pytest

from etprof._analysis.verdicts.breakdowns import Breakdown, Inputs, Key, RowTime
from etprof._analysis.verdicts.compare_samples import judge
from etprof._analysis.verdicts.samples import Sample, Samples
from etprof._analysis.verdicts.significance import CHECKS, Rules
from etprof._devices.host import HostDevice
from etprof._devices.interface import DeviceInfo
from etprof._measure.comparing.turns import take_turns, usual_ns
from etprof._measure.samples import sample_names
from etprof._measure.timed_sizes import timed_sizes
from etprof._measure.workload import load_workload
from support.in_process import run_etprof, unwrapped
from support.paths import MODELS
from support.sized_samples import three_sizes
from support.tools import assert_refused


def test_two_exports_with_one_file_name_take_turns_until_the_answer_is_clear(compare):
    for side, model in (("old", "add"), ("new", "chain400")):
        Path(side).mkdir()
        shutil.copy(MODELS / f"{model}.pte", f"{side}/model.pte")
    found = compare("old/model.pte", "new/model.pte", "--fail-above", 10, "--time-limit", 500)
    assert (found["exit_code"], found["verdict"]) == (1, "slower")
    assert (found["evidence"], found["ending"]) == ("paired", "clear")
    assert found["before"]["processes"] == found["after"]["processes"] in CHECKS
    assert 10 < found["change"]["low"] <= found["change"]["percent"] <= found["change"]["high"]
    assert found["by_name"]["sub"]["verdict"] == "new"


def test_out_of_time_it_falls_back_to_the_floor_and_layers_are_found(compare):
    model = MODELS / "layers_xnnpack.pte"
    found = compare(model, model, "--inputs", model.with_suffix(".npz"), "--time-limit", 0)
    assert (found["evidence"], found["ending"]) == ("floor", "time limit")
    assert (found["after"]["processes"], found["accuracy"]["sqnr_db"]) == (1, 300)
    assert found["device"] == {"name": "host", **vars(HostDevice().describe())}
    assert found["by_name"]["wide convolution"]["change"] is not None


def test_each_side_has_its_own_weights_and_a_failure_names_its_side():
    sides = MODELS / "linear_external.pte", MODELS / "split_xnnpack.pte", "--time-limit", 0
    before = ["--before-data", MODELS / "linear_external.ptd"]
    after = [f"--after-data={file}" for file in MODELS.glob("split_xnnpack_layer?.ptd")]
    result = run_etprof("compare", *sides, *before, *after)
    assert result.returncode == 0, result.stderr
    assert result.stderr.startswith("No phone is attached")
    assert "Run on host: " in result.stdout
    assert "The models took turns until the time limit" in unwrapped(result.stdout)
    result = run_etprof("compare", *sides, *before)
    assert_refused(result, "split_xnnpack.pte on host", ".ptd")
    assert "linear_external" not in result.stderr


def test_a_model_on_a_hot_device_against_a_trace_whose_export_lies_beside_it(compare, monkeypatch):
    hot = DeviceInfo("Pixel 8", "Android 14", "arm64-v8a", "severe")
    monkeypatch.setattr(HostDevice, "describe", lambda self: hot)
    at_once = ["--cool-down", 0]
    for suffix in (".pte", ".etrecord"):
        shutil.copy(MODELS / f"layers_xnnpack{suffix}", ".")
    assert run_etprof("profile", "layers_xnnpack.pte", "--runs", 5, *at_once).returncode == 0
    found = compare("layers_xnnpack.etdump", "layers_xnnpack.pte", "--time-limit", 0, *at_once)
    assert (found["before"]["kind"], found["after"]["kind"]) == ("trace", "model")
    assert (found["evidence"], found["matched_by"]) == ("floor", "layer and kind")
    assert "thermal state was severe" in found["notes"][-1]


def test_a_slowdown_on_only_the_long_sample_fails_the_gate(compare):
    sides = MODELS / "long10.pte", MODELS / "long60.pte"
    found = compare(*sides, "--inputs", three_sizes(), "--fail-above", 100)
    assert (found["exit_code"], found["accuracy"]["verdict"]) == (1, "identical")
    assert {each["sizes"] for each in found["slices"]} == {"[8,16]", "[64,16]", "[256,16]"}
    assert [each["sizes"] for each in found["worse"]] == ["[256,16]"]
    assert (found["rows"][0]["kind"], found["rows"][0]["inputs"]) == ("matmul", "[256,16]")


def test_many_sizes_are_timed_at_the_top_of_each_range():
    Path("samples").mkdir()
    for rows in range(2, 200, 3):
        np.save(f"samples/{rows}.npy", np.ones((rows, 16), np.float32))
    workload = load_workload(MODELS / "long10.pte", inputs=Path("samples"))
    timed = [size.of(workload).inputs_file.stem for size in timed_sizes(workload)]
    assert timed == ["2", "8", "14", "32", "62", "128", "197"]


def test_the_later_runs_of_a_sequence_are_timed_too():
    for name, rows in ("a/0", 8), ("a/1", 256), ("b/0", 64):
        Path("talks", name).parent.mkdir(parents=True, exist_ok=True)
        np.save(f"talks/{name}.npy", np.ones((rows, 16), np.float32))
    workload = load_workload(MODELS / "long10.pte", inputs=Path("talks"))
    names = sample_names(workload)
    timed = [(size.of(workload).shapes, names[size.run]) for size in timed_sizes(workload)]
    assert timed == [(((8, 16),), "a"), (((64, 16),), "b"), (((256, 16),), "a")]


def test_a_gate_takes_the_processes_that_it_needs_however_slow_the_model(compare, monkeypatch):
    monkeypatch.setattr("etprof._measure.comparing.compare.HOST_TIME_LIMIT_S", 0)
    model = MODELS / "long10.pte"
    found = compare(model, model, "--fail-above", 1000)
    assert (found["evidence"], found["ending"], found["exit_code"]) == ("paired", "clear", 0)
    assert compare(model, model)["after"]["processes"] == 1


def test_preemption_does_not_favour_the_quicker_model():
    """Every 4 ms, the processor is taken away for as long again."""
    quick, slow = np.array([1, 1, 1, 5] * 10) * 1e6, np.array([8] * 10) * 1e6
    assert usual_ns(slow, quick) / usual_ns(quick, slow) == 4
    assert usual_ns(quick, quick) == 1e6


@pytest.mark.parametrize(("runs", "verdict"), [(2, "unclear"), (20, "slower")])
def test_one_pair_of_processes_judges_a_row_only_on_several_runs(runs, verdict):
    def side(ns):
        parts = {Key(None, "add"): RowTime(ns, 1, sub_microsecond=False)}
        breakdowns = [Breakdown(Inputs(), runs, runs * 1e9, {}, parts)]
        return Samples("", "model", [Sample(1e9, runs, breakdowns=breakdowns)])

    assert judge(side(1e5), side(35e5), Rules(), "time limit").rows[0].verdict == verdict


def made_up_turns(ratios, *, rows=1, seconds_each=1, limit_s=1000, **rules):
    parts = {Key(None, str(n)): RowTime(1000.0, 1, sub_microsecond=False) for n in range(rows)}
    ratio = itertools.cycle(ratios)

    def run_process():
        breakdowns = [Breakdown(Inputs(), 5, 5e6, {}, parts)]
        return [Sample(ns, 5, breakdowns=breakdowns) for ns in (1e6, 1e6 * next(ratio))]

    clock = itertools.count(step=seconds_each)
    turns = take_turns(run_process, Rules(**rules), limit_s, lambda: next(clock))
    return len(turns.after), turns.ending


@pytest.mark.parametrize(
    ("ratios", "options", "outcome"),
    [
        ([1.1, 1.12], {}, (9, "clear")),
        ([0.99, 1.01], {}, (9, "clear")),
        ([1.1, 1.12], {"rows": 100}, (12, "clear")),
        ([1.1, 1.12], {"rows": 1000}, (16, "clear")),
        ([1.06, 1.08, 1.07, 1.09, 1.11], {}, (9, "clear")),
        ([1.06, 1.08, 1.07, 1.09, 1.11], {"fail_above": 20}, (9, "clear")),
        ([1.05, 1.15, 1.07, 1.13, 1.101], {"fail_above": 10}, (CHECKS[-1], "process limit")),
        ([0.5, 2], {"seconds_each": 3, "limit_s": 20}, (6, "time limit")),
        ([0.5, 2], {"limit_s": 0, "least_pairs": 4}, (4, "time limit")),
        ([0.5, 2, 0.7, 1.4, 0.9, 1.1], {}, (CHECKS[-1], "process limit")),
    ],
)
def test_when_the_turns_end(ratios, options, outcome):
    assert made_up_turns(ratios, **options) == outcome


def test_two_language_models_are_judged_by_their_rates(compare):
    model = MODELS / "llama_plain.pte"
    options = "-p", 6, "-n", 4, "--time-limit", 0, "--runtime", "native"
    found = compare(model, model, *options, "--fail-above", 0, "--floor", 1000, "--fail-unclear")
    assert (found["per"], found["exit_code"], found["gate"]["cannot_tell"]) == ("token", 1, True)
    asked = {"prompt_tokens": 6, "generated_tokens": 4, "depth": 0}
    assert found["replies"] == {**asked, "same_tokens": 4}
    after = {figure["name"]: figure["after"] for figure in found["figures"]}
    assert after["decode_tokens_per_s"] == pytest.approx(1e9 / found["after"]["median_ns"])
    assert after["prefill_tokens_per_s"] == pytest.approx(6e9 / after["ttft_ns"])
    assert after["peak_bytes"] > 0
    assert_refused(run_etprof("compare", model, model, "--llm", "--min-sqnr", 9), "--min-sqnr")
    assert_refused(run_etprof("compare", model, MODELS / "add.pte", "--llm"), "add.pte")
