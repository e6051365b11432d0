import os
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from etprof._pytorch.link import PyTorch
from support.paths import ROOT
from support.tools import torch_python


@pytest.fixture(scope="session")
def run_with_pytorch():
    """One thread, since the models are tiny and other tests run beside these."""

    def run(*arguments, **options):
        environment = {**os.environ, "OMP_NUM_THREADS": "1", "PYTHONPATH": ""}
        # ExecuTorch runs flatc, which lies beside its Python.
        environment["PATH"] = os.pathsep.join(
            [str(Path(torch_python()).parent), os.environ["PATH"]]
        )
        command = [Path(torch_python()), *arguments]
        options = {"cwd": ROOT, "capture_output": True, "text": True, **options}
        result = subprocess.run(command, env=environment, **options)
        assert result.returncode == 0, result.stdout + result.stderr

    return run


@pytest.fixture(scope="session")
def exports(run_with_pytorch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports") / "it's here"
    folder.mkdir()
    run_with_pytorch(ROOT / "tests" / "pytorch" / "tiny_exports.py", folder)
    return folder


@pytest.fixture(scope="session")
def worker():
    with closing(PyTorch(Path(torch_python()))) as shared:
        yield shared


@pytest.fixture(scope="module")
def pytorch(worker):
    """Every command gets this one, so that PyTorch is imported once."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setattr(worker, "close", lambda: None)
        patch.setattr("etprof._pytorch.link.PyTorch", lambda python: worker)
        yield worker
