"""ExecuTorch's `llama::` kernels with no PyTorch, on this computer and in the arm64 bundle."""

import json
import re
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from devices.phone import Phone
from etprof._build import llm_kernels
from etprof._build.bundle import build_bundle
from etprof._build.host import build_programs
from etprof._build.toolchain import executorch
from etprof._devices.host import HostDevice
from etprof._devices.interface import Device
from etprof._devices.libraries import calls_of, libraries_for
from etprof._devices.setup import Runtime, Setup
from etprof._model.llm import LLM_KERNELS
from etprof._model.program import read_program
from support.in_process import run_etprof, unwrapped
from support.llms import llm_json, write_text, write_tokenizer
from support.paths import MODELS
from support.tools import assert_refused

EVERY_KERNEL = MODELS / "llm_kernels.pte"
LLAMA = MODELS / "llama_custom.pte"


@pytest.fixture
def suite(tmp_path):
    """The expected outputs are those of the same operators in PyTorch."""
    answers = str(EVERY_KERNEL.with_suffix(".npz"))
    test = {"model": str(EVERY_KERNEL), "inputs": answers, "expected": answers, "runs": 1}
    (tmp_path / "suite.yaml").write_text(json.dumps({"tests": [test | {"atol": 1e-4}]}))
    return ["run-device-tests", "--suite", tmp_path / "suite.yaml", "-o", tmp_path / "out"]


@pytest.fixture
def phone(island):
    """Behind the real adbd. Its programs run under qemu, in an empty root."""
    build_bundle("arm64-v8a")  # The island has no network from which to fetch the compiler.
    with closing(Phone()) as phone:
        phone.run_programs()
        phone.address = island.start_adbd(phone)
        yield phone


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_the_model_calls_every_kernel_that_the_library_registers(machine):
    library = (executorch.sdk(machine) / llm_kernels.KERNELS).read_bytes()
    registered = {name.decode() for name in re.findall(rb"\0(\w+::\w+\.out)(?=\0)", library)}
    named = {name.removeprefix("native_call_") for name in registered}
    assert named == LLM_KERNELS <= calls_of(read_program(EVERY_KERNEL), [])


def test_every_kernel_gives_pytorchs_answer_on_this_computer(suite, runtime):
    result = run_etprof(*suite, "--device", "host", "--runtime", runtime)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "15 outputs checked" in unwrapped(result.stdout)


def test_every_kernel_and_a_llama_run_as_arm64(island, phone, suite, tmp_path):
    result = island.etprof(*suite, "--device", phone.address)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "15 outputs checked" in unwrapped(result.stdout)

    known = json.loads(LLAMA.with_suffix(".json").read_bytes())
    command = ["llm", LLAMA, "--prompt-ids", known["prompt"], "-n", 16, "-r", 1, "--no-profile"]
    write_text(40, 96, tmp_path / "text.txt")
    command += ["--text", tmp_path / "text.txt", "--tokenizer", write_tokenizer(96, (), tmp_path)]
    result = island.etprof(*command, "--format", "json", "--device", phone.address)
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout)
    assert (found["device"]["abi"], found["results"][0]["tokens"]) == ("arm64-v8a", known["reply"])
    here = llm_json(*command[1:], "--device", "host")
    assert found["perplexity"] == pytest.approx(here["perplexity"], rel=1e-4)
    pushed = next(phone.tmp.rglob(Path(llm_kernels.KERNELS).name))
    assert pushed.read_bytes() == (executorch.sdk("aarch64") / llm_kernels.KERNELS).read_bytes()


def test_executor_runner_gets_them_too():
    result = run_etprof("executor-runner", "--device", "host", "--model_path", LLAMA)
    assert "Model executed successfully" in result.stdout, result.stderr


def test_a_runtime_without_them_says_where_they_come_from():
    command = [build_programs() / "executor_runner", "--model_path", LLAMA]
    result = subprocess.run(command, capture_output=True, text=True)
    assert_refused(result, "llama:: kernels", "EXECUTORCH_BUILD_KERNELS_LLM", "through etprof")


def test_on_a_phone_the_aar_has_its_own(monkeypatch):
    monkeypatch.setattr(Device, "__abstractmethods__", frozenset())
    phone = Device()
    phone.setup = Setup(Runtime.java)
    assert libraries_for(phone, {LLAMA: LLM_KERNELS}) == []


def test_a_stand_in_aborts_with_its_name():
    (entry,) = libraries_for(HostDevice(), {LLAMA: LLM_KERNELS})
    needs = [executorch.sdk() / "lib" / f"libexecutorch{end}.so" for end in ("", "_threadpool")]
    name = "_ZN3c1010TensorType3getEv"
    code = f"import ctypes, sys; [*map(ctypes.CDLL, sys.argv[1:])][-1].{name}()"
    result = subprocess.run([sys.executable, "-c", code, *needs, entry], capture_output=True)
    assert result.returncode == -signal.SIGABRT and name.encode() in result.stderr


def test_they_are_loaded_only_for_a_model_that_calls_them_and_has_no_other_source():
    host = HostDevice()
    assert libraries_for(host, {LLAMA: ["aten::add.out", "llama::my_own.out"]}) == []
    (entry,) = libraries_for(host, {LLAMA: ["llama::custom_sdpa.out"], EVERY_KERNEL: LLM_KERNELS})
    own = entry.with_name(Path(llm_kernels.KERNELS).name)
    host.setup = Setup(libraries=(own,))
    assert libraries_for(host, {LLAMA: LLM_KERNELS}) == [own]


def test_an_unknown_kernel_is_refused_at_the_load(tmp_path):
    model = tmp_path / "newer.pte"
    model.write_bytes(LLAMA.read_bytes().replace(b"llama::custom_sdpa", b"llama::future_sdpa"))
    result = run_etprof("llm", model, "--device", "host", "--no-profile")
    assert_refused(result, "newer.pte", "llama::future_sdpa")
