import subprocess

import numpy as np
import pytest

from etprof._build.host import build_host
from support.paths import MODELS


@pytest.fixture(scope="session")
def runner_path():
    return build_host().executor_runner


@pytest.fixture
def runner(runner_path, tmp_path):
    """Runs executor_runner in the test's folder. A model's name alone stands for its flag."""

    def run(model, *flags, **options):
        named = [f"--model_path={MODELS / model}.pte"] if model else []
        return subprocess.run(
            [runner_path, *named, *map(str, flags)],
            **{"cwd": tmp_path, "capture_output": True, "encoding": "utf-8", **options},
        )

    return run


@pytest.fixture
def reference(tmp_path):
    """Gives the value of --inputs for a model's .npz, and PyTorch's outputs."""

    def prepare(model):
        with np.load(MODELS / f"{model}.npz") as arrays:
            inputs = sorted(name for name in arrays if name.startswith("input"))
            for name in inputs:
                arrays[name].tofile(tmp_path / name)
            outputs = [arrays[name] for name in sorted(arrays) if name.startswith("output")]
        return ",".join(inputs), outputs

    return prepare
