"""`executor-runner`: its paths are this computer's, and its exit code is the program's."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from support.in_process import run_etprof
from support.names import AWKWARD_NAMES
from support.paths import MODELS
from support.tools import assert_refused


def executor_runner(*flags):
    return run_etprof("executor-runner", "--device", "host", *flags)


def test_weights_and_inputs_go_in_and_outputs_and_a_trace_come_back(monkeypatch):
    Path(*AWKWARD_NAMES).mkdir(parents=True)
    monkeypatch.chdir(Path(*AWKWARD_NAMES))
    arrays = np.load(MODELS / "split_xnnpack.npz")
    arrays["input0"].tofile("input.bin")
    result = executor_runner(
        *("--model_path", MODELS / "split_xnnpack.pte", "--inputs", "input.bin"),
        *("--data_path", MODELS / "split_xnnpack_layer0.ptd"),
        f"--ptd_path={MODELS / 'split_xnnpack_layer2.ptd'}",
        *("--num_executions=3", "--output_file", "out/y", "--etdump_path=t.etdump"),
    )
    assert result.returncode == 0, result.stderr
    said = result.stdout + result.stderr
    assert "Model executed successfully 3 time(s)" in said
    assert "etprof-trace" not in said
    output = np.fromfile("out/y-0.bin", np.float32)
    np.testing.assert_allclose(output, arrays["output0"].ravel(), rtol=1e-4, atol=1e-5)
    assert json.loads(run_etprof("report", "t.etdump", "--format", "json").stdout)["runs"] == 3


def test_by_default_it_runs_model_pte_on_ones_and_writes_nothing():
    shutil.copy(MODELS / "add.pte", "model.pte")
    result = run_etprof("executor-runner")
    assert result.stderr.startswith("No phone is attached")
    assert "OutputX 0: tensor(sizes=[2, 2], [2., 2., 2., 2.])" in result.stdout
    assert list(Path().iterdir()) == [Path("model.pte")]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", ["model.pte"]),
        ("--model_path missing.pte", ["missing.pte", "No such file"]),
        ("--model_path", ["--model_path needs a value"]),
        ("--model_path m.pte --etdump_path t", ["m.pte", ".ptd"]),
        ("--model_path m.pte --bogus 1", ["no flag --bogus"]),
        ("--model_path m.pte --data_path m.ptd --etdump_path m.pte/t", ["m.pte/t", "cannot write"]),
        ("--model_path m.pte --data_path m.ptd --etdump_path m.ptd", ["m.ptd", "overwrite"]),
    ],
)
def test_bad_input(flags, words):
    shutil.copy(MODELS / "linear_external.pte", "m.pte")
    shutil.copy(MODELS / "linear_external.ptd", "m.ptd")
    result = executor_runner(*flags.split())
    assert_refused(result, *words)
    assert str(Path.cwd()) not in result.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["m.ptd", "m.pte"]
