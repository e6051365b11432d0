import os
import subprocess
from pathlib import Path

import pytest

from support.paths import ROOT
from support.tools import torch_python


@pytest.fixture(scope="session")
def run_with_pytorch():
    """One thread, since the models are tiny and other tests run beside these."""

    def run(*arguments, **options):
        environment = {**os.environ, "OMP_NUM_THREADS": "1", "PYTHONPATH": ""}
        command = [Path(torch_python()), *arguments]
        options = {"cwd": ROOT, "capture_output": True, "text": True, **options}
        result = subprocess.run(command, env=environment, **options)
        assert result.returncode == 0, result.stdout + result.stderr

    return run
