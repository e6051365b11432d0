"""--library and --python."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

from etprof._base.errors import EtprofError
from etprof._build.toolchain import executorch, native
from etprof._build.toolchain.torch_python import find_torch_python
from support.in_process import run_etprof, unwrapped
from support.tools import assert_refused
from support.user_kernel import build_kernel, write_model


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    return build_kernel(tmp_path_factory.mktemp("my kernels"), native.compiler(), executorch.sdk())


@pytest.fixture
def model():
    return write_model(Path())


def test_a_users_kernel_runs(kernel, model, runtime):
    ones = np.ones((2, 2))
    np.savez("mix.npz", input0=2 * ones, input1=3 * ones, output0=23 * ones)
    test = {"model": model.name, "inputs": "mix.npz", "expected": "mix.npz", "runs": 3}
    Path("suite.yaml").write_text(json.dumps({"tests": [test]}))
    command = ["run-device-tests", "--suite", "suite.yaml", "--runtime", runtime]
    result = run_etprof(*command, "--library", kernel, "--library", kernel)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "1 output checked" in unwrapped(result.stdout)
    assert "mine::mix.out" in run_etprof(*command).stdout


def test_executor_runner_loads_it_too(kernel, model):
    result = run_etprof("executor-runner", "--model_path", model, "--library", kernel)
    assert "[11., 11., 11., 11.]" in result.stdout, result.stderr


def test_a_library_that_does_not_load_gives_the_loaders_reason(kernel, model, runtime):
    Path("lib.so").write_bytes(
        kernel.read_bytes().replace(b"libexecutorch.so", b"libnot_there0.so")
    )
    result = run_etprof("profile", model, "--runtime", runtime, "--library", "lib.so")
    assert_refused(result, "Cannot load the library lib.so", "libnot_there0.so")


def test_what_is_no_library_for_the_device_is_refused(kernel, model):
    head = kernel.read_bytes()[:64]
    Path("riscv.so").write_bytes(head[:18] + bytes([243, 0]) + head[20:])
    causes = {
        "absent.so": "No such file",
        model.name: "not a shared",
        "riscv.so": "another processor",
    }
    for name, cause in causes.items():
        result = run_etprof("profile", model, "--runtime", "native", "--library", name)
        assert_refused(result, f"--library {name}", cause)


def test_the_option_comes_before_the_variable(monkeypatch):
    monkeypatch.setenv("ETPROF_TORCH_PYTHON", "/no/such/python")
    assert find_torch_python(Path(sys.executable)) == Path(sys.executable)
    with pytest.raises(EtprofError, match="ETPROF_TORCH_PYTHON=/no/such/python"):
        find_torch_python(None)
