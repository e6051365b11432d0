"""--library and --python."""

import json
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
import pytest

from etprof._base.errors import EtprofError
from etprof._build.host import build_programs
from etprof._build.toolchain import executorch, native
from etprof._build.toolchain.torch_python import find_torch_python
from etprof._devices.interface import Device
from etprof._devices.libraries import libraries_for
from etprof._devices.setup import Runtime, Setup
from support.in_process import run_etprof, unwrapped
from support.paths import MODELS
from support.tools import assert_refused, torch_python
from support.user_kernel import build_kernel, write_model

LLAMA = ["profile", MODELS / "llama_custom.pte", "--runs", 3]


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


def test_the_llama_kernels_come_from_the_python_that_exported(runtime):
    result = run_etprof(*LLAMA, "--runtime", runtime, "--python", torch_python(), "--top", 0)
    assert result.returncode == 0, result.stderr
    assert "custom_sdpa" in result.stdout


def test_executor_runner_gets_them_too():
    result = run_etprof("executor-runner", "--model_path", LLAMA[1], "--python", torch_python())
    assert "Model executed successfully" in result.stdout, result.stderr


def test_the_runtime_itself_says_where_they_come_from():
    command = [build_programs() / "executor_runner", "--model_path", LLAMA[1]]
    result = subprocess.run(command, capture_output=True, text=True)
    assert_refused(result, "llama:: kernels", "EXECUTORCH_BUILD_KERNELS_LLM", "--python")


def test_without_them_the_ways_out_are_given(monkeypatch):
    monkeypatch.setattr("etprof._devices.libraries.find_torch_python", lambda given: None)
    result = run_etprof(*LLAMA, "--runtime", "native")
    assert_refused(result, "llama_custom.pte calls llama::", "--python PATH", "--library")


def test_on_a_phone_only_the_aar_has_them(monkeypatch):
    monkeypatch.setattr(Device, "__abstractmethods__", frozenset())
    calls = {Path("m.pte"): ["llama::custom_sdpa.out"]}
    java, bare = Device(), Device()
    java.setup, bare.setup = Setup(Runtime.java), Setup(Runtime.native)
    assert libraries_for(java, calls) == []
    with pytest.raises(EtprofError, match=r"--runtime java.*--library.*--device host"):
        libraries_for(bare, calls)


def test_a_python_with_no_executorch_or_another_one():
    venv.create("env", symlinks=True)
    command = [*LLAMA, "--runtime", "native", "--python", "env"]
    assert_refused(run_etprof(*command), "env/bin/python", "lacks ExecuTorch or PyTorch")
    [site] = Path("env").glob("lib/*/site-packages")
    (site / "torch.py").touch()
    (site / "executorch-1.4.0.dist-info").mkdir()
    (site / "executorch-1.4.0.dist-info/METADATA").write_text("Name: executorch\nVersion: 1.4.0\n")
    wanted = f"pip install executorch=={executorch.VERSION}"
    assert_refused(run_etprof(*command), "it has ExecuTorch 1.4.0", wanted)
    assert_refused(run_etprof(*command[:-1], "absent"), "--python absent", "no Python there")


def test_the_option_comes_before_the_variable(monkeypatch):
    monkeypatch.setenv("ETPROF_TORCH_PYTHON", "/no/such/python")
    assert find_torch_python(Path(sys.executable)) == Path(sys.executable)
    with pytest.raises(EtprofError, match="ETPROF_TORCH_PYTHON=/no/such/python"):
        find_torch_python(None)
