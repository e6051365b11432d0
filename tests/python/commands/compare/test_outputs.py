"""Whether two models still give the same answers."""

import json
from pathlib import Path

import numpy as np

from support.in_process import run_etprof, unwrapped
from support.paths import MODELS

AT_ONCE = "--time-limit", 0, "--runtime", "native"
CONVNET = MODELS / "convnet_cpu.pte"


def test_outputs_that_disagree_on_real_inputs_fail_any_gate(compare):
    words = np.frombuffer(CONVNET.read_bytes(), "<u4").copy()
    words[-4000::2] = 0  # the weights come last
    Path("zeroed.pte").write_bytes(words.tobytes())
    sides = CONVNET, "zeroed.pte", "--inputs", CONVNET.with_suffix(".npz"), *AT_ONCE
    gate = "--fail-above", 10**6
    result = run_etprof("compare", *sides, *gate)
    assert result.returncode == 1
    assert result.stdout.startswith("The outputs DISAGREE")
    assert "Gate FAILED: the outputs disagree" in unwrapped(result.stdout)
    assert compare(*sides, *gate, "--outputs-differ")["exit_code"] == 0
    assert compare(*sides)["exit_code"] == 0
    found = compare(*sides, "--min-sqnr", "25dB")
    assert (found["exit_code"], found["gate"]["min_sqnr_db"]) == (1, 25)
    [output] = found["accuracy"]["outputs"]
    assert found["accuracy"]["sqnr_db"] == output["sqnr_db"] < 20
    assert 0 < output["cosine"] < 1


def test_two_backends_agree_on_a_folder_of_samples_and_sizes_are_compared(compare):
    Path("samples").mkdir()
    usual = np.load(MODELS / "encoder_cpu.npz")["input0"]
    for name, scale in ("a", 1), ("b", 0.5), ("c", 2):
        np.save(f"samples/{name}.npy", scale * usual)
    sides = MODELS / "encoder_cpu.pte", MODELS / "encoder_xnnpack.pte"
    options = "--inputs", "samples", "--min-sqnr", 60, "--before-threads", 1, "--after-threads", 2
    found = compare(*sides, *options, *AT_ONCE)
    assert (found["exit_code"], found["accuracy"]["samples"]) == (0, 3)
    assert 60 < found["accuracy"]["sqnr_db"] < 300
    assert found["accuracy"]["worst_sample"] in ("a.npy", "b.npy", "c.npy")
    assert "different thread counts: 1 before, 2 after" in json.dumps(found["notes"])
    figures = {figure["name"]: figure for figure in found["figures"]}
    assert [figures["file_bytes"][side] for side in ("before", "after")] == [
        model.stat().st_size for model in sides
    ]
    assert 0 < figures["loaded_bytes"]["after"] <= figures["peak_bytes"]["after"] < 50 << 20
    assert figures["load_ns"]["before"] > 0 < figures["load_ns"]["after"]


def test_a_gate_on_ones_says_that_it_leaves_the_outputs_out():
    sides = MODELS / "chain400.pte", MODELS / "add.pte"
    result = run_etprof("compare", *sides, "--fail-above", 1000, "--time-limit", 0)
    assert result.returncode == 0
    assert "The outputs are not gated." in unwrapped(result.stdout)
