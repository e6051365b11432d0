"""A model for CUDA, as far as a computer with no GPU can take it.

for_cuda.pte names the backend but holds no compiled code, which only a GPU's toolchain makes.
"""

import subprocess

import pytest

from etprof._build.toolchain.native import compiler
from support.paths import MODELS
from support.tools import assert_refused, etprof

MODEL = MODELS / "options" / "for_cuda.pte"
COMMANDS = [
    ["executor-runner", "--model_path", MODEL, "--data_path", MODELS / "linear_external.ptd"],
    ["profile", MODEL, "--runtime", "native"],
    ["profile", MODEL, "--runtime", "java"],
]


@pytest.fixture
def with_driver(tmp_path):
    """Runs a command where NVIDIA's driver is one that only answers what the harness asks."""

    def run(command, gpus, version):
        source = f"""extern "C" {{
            int cuInit(unsigned) {{ return {0 if gpus else 100}; }}
            int cuDeviceGetCount(int* count) {{ *count = {gpus}; return 0; }}
            int cuDriverGetVersion(int* version) {{ *version = {version}; return 0; }}
        }}"""
        build = [compiler(), "-shared", "-fPIC", "-xc++", "-", "-o", tmp_path / "libcuda.so.1"]
        subprocess.run(build, input=source, text=True, check=True)
        env = {"LD_LIBRARY_PATH": str(tmp_path)}
        return etprof(*command, "--device", "host", env=env, cwd=tmp_path)

    return run


@pytest.mark.parametrize(
    ("command", "gpus", "version", "cause"),
    [(COMMANDS[0], 0, 13020, "finds no GPU"), (COMMANDS[1], 1, 12080, "is for CUDA 12")],
)
def test_no_usable_gpu_is_one_line(with_driver, command, gpus, version, cause):
    result = with_driver(command, gpus, version)
    assert_refused(result, "for_cuda.pte: it is exported for CUDA", cause)
    assert len([line for line in result.stderr.splitlines() if not line.endswith(" ...")]) == 1


@pytest.mark.parametrize("command", COMMANDS, ids=["executor-runner", "native", "java"])
def test_with_a_gpu_the_backend_is_registered_and_gets_the_model(with_driver, command):
    result = with_driver(command, 1, 13020)
    assert_refused(result, "Init failed for backend CudaBackend")
    assert "needs the backend" not in result.stderr


def test_another_model_loads_nothing_of_cuda():
    run = ["executor-runner", "--device", "host", "--model_path", MODELS / "add.pte"]
    result = etprof(*run, env={"LD_DEBUG": "files"})
    assert result.returncode == 0 and "libexecutorch_backend_xnnpack" in result.stderr
    assert "libcuda" not in result.stderr and "backend_cuda" not in result.stderr
