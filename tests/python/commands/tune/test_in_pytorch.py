"""The commands on tiny exports, with the real PyTorch and the real runtime."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from commands.tune.tuning import ON_HOST, tune
from etprof._commands.tune import steps
from etprof._pytorch.link import PyTorchError
from support.formats import keys_in, stored_json
from support.in_process import run_etprof, unwrapped
from support.paths import MODELS
from support.tools import assert_refused


def test_the_rewrites_pass_their_own_tests(run_with_pytorch, tmp_path):
    # With a handler on its loggers, PyTorch traces far more slowly.
    options = ["-q", "-p", "no:cacheprovider", "-p", "no:logging", "--basetemp", tmp_path]
    run_with_pytorch("-m", "pytest", *options, "--disable-warnings", "tests/pytorch")


@pytest.fixture(scope="module")
def planted(pytorch, exports):
    options = ["-o", exports / "out" / "fast.pte", "--min-sqnr", 30, "--format", "json"]
    return json.loads(tune(exports / "planted.pt2", exports / "planted", *options).stdout)


def test_the_layer_with_outliers_is_left_in_float(planted, exports):
    [step] = [step for step in planted["steps"] if step["kept"]]
    assert (step["name"], step["left_out"]) == ("int8 linear layers", ["spiky"])
    assert planted["float_share"] == pytest.approx(1 / 3)
    assert planted["speedup"] == step["speedup"] == 2
    assert 30 < planted["sqnr_db"] <= planted["held_out"]["sqnr_db"] < 60
    assert [Path(sample).name for sample in planted["held_out"]["samples"]] == ["1.npz", "3.npz"]
    assert planted["size_bytes"] == (exports / "out" / "fast.pte").stat().st_size
    assert planted["size_bytes"] < 0.6 * planted["plain"]["size_bytes"]
    options = ["--runs", 3, "--top", 0, "-o", exports / "trace.etdump", *ON_HOST]
    report = run_etprof("profile", exports / "out" / "fast.pte", *options).stdout
    kernels = re.findall(r"(Fully Connected .*GEMM.*) ~?(\w+)$", report, re.MULTILINE)
    assert {layer: "QC8W" in name for name, layer in kernels} == {
        "first": True,
        "spiky": False,
        "last": True,
    }


def test_the_script_makes_the_same_model_again(planted, exports, run_with_pytorch, tmp_path):
    moved = shutil.copytree(exports, tmp_path / "moved")
    for name in ("fast.pte", "fast.etrecord"):
        (moved / "out" / name).unlink()
    run_with_pytorch(moved / "out" / "fast.tune.py", cwd=tmp_path)
    assert (moved / "out" / "fast.pte").read_bytes() == (exports / "out" / "fast.pte").read_bytes()
    assert (moved / "out" / "fast.etrecord").is_file()


def layer_errors(exports, quantised, *options):
    samples = ["--inputs", exports / "planted", *ON_HOST]
    return run_etprof("layer-errors", exports / "planted.pt2", quantised, *samples, *options)


def test_the_layer_with_outliers_is_ranked_first(pytorch, exports):
    result = layer_errors(exports, exports / "planted_int8.pt2", "--format", "json")
    found = json.loads(result.stdout)
    first, *others = found["layers"]
    assert (first["name"], first["code"]) == ("spiky", "x = self.spiky(x).relu()")
    assert re.search(r"tiny_exports\.py:\d+$", first["source"])
    assert first["share"] > 0.99
    assert {layer["name"] for layer in others} == {"first", "last"}
    assert found["runtime_sqnr_db"] == pytest.approx(found["simulated_sqnr_db"], abs=0.5)
    assert found["runtime_sqnr_db"] == pytest.approx(first["sqnr_db"], abs=1)
    assert (found["runtime_agrees"], found["notes"]) == (True, [])
    assert keys_in(found) >= keys_in(stored_json("layer_errors/v1.json"))


def test_a_tuned_models_record_is_ranked_against_its_pte(planted, exports):
    result = layer_errors(exports, exports / "out" / "fast.etrecord")
    assert "Lowering" not in result.stderr
    assert "simulated in PyTorch" in unwrapped(result.stdout)
    assert "first" in result.stdout and "spiky" not in result.stdout and "Note" not in result.stdout


def test_a_runtime_that_disagrees_with_the_simulation_is_pointed_out(planted, exports):
    other = ["--model", exports / "out" / "fast.pte"]
    result = layer_errors(exports, exports / "planted_int8.pt2", *other)
    assert "The runtime's error is not the simulation's" in unwrapped(result.stdout)


def test_exports_that_cannot_be_ranked_are_refused(pytorch, exports):
    assert_refused(layer_errors(exports, exports / "planted.pt2"), "has no quantised or half")
    samples = ["--inputs", exports / "block", *ON_HOST]
    other = run_etprof(
        "layer-errors", exports / "block.pt2", exports / "planted_int8.pt2", *samples
    )
    assert_refused(other, "two exports of one model")


def test_a_dynamic_model_is_rewritten_and_checked_at_each_size(
    pytorch, exports, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(steps, "EXACT", steps.EXACT[:1])
    printed = tune(exports / "block.pt2", exports / "block").stdout
    assert "2.00 times faster" in printed and "the worst of 3 samples" in unwrapped(printed)
    assert re.search(r"plain attention +2\.00× +1\d\d\.\d dB +[\d.]+ KiB +kept", printed)
    assert "rewrites.plain_attention(program)" in Path("block_tuned.tune.py").read_text()


def test_samples_and_exports_that_pytorch_cannot_take_are_named(pytorch, exports, tmp_path):
    np.savez(wrong := tmp_path / "wrong.npz", np.ones((64, 5), np.float32))
    output = ["-o", tmp_path / "fast.pte", *ON_HOST]
    result = run_etprof("tune", exports / "planted.pt2", "--inputs", wrong, *output)
    assert_refused(result, wrong, "Give this model's inputs")
    damaged = bytearray((exports / "planted.pt2").read_bytes())
    (tmp_path / "bad.pt2").write_bytes(damaged.replace(b'"graph_module"', b'"graph_mudole"'))
    result = run_etprof("tune", tmp_path / "bad.pt2", "--inputs", exports / "planted", *output)
    assert_refused(result, "bad.pt2", "PyTorch cannot open it")
    assert not (tmp_path / "fast.pte").exists()


def test_an_etrecord_is_an_export_and_a_failure_ends_only_its_request(pytorch, tmp_path):
    record, sample = MODELS / "mixed_xnnpack.etrecord", MODELS / "mixed_xnnpack.npz"
    with pytest.raises(PyTorchError, match="FileNotFoundError"):
        pytorch.lower(tmp_path / "gone.pt2", (), tmp_path / "model.pte")
    [outputs], _ = pytorch.eager(record, [sample])
    np.testing.assert_allclose(outputs[0], np.load(sample)["output0"], atol=1e-5)
