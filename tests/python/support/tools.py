"""Running the command line, and what to do when a tool is missing."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from support.paths import ROOT


def etprof(*arguments, env=None, **options):
    """Run `etprof` in a process of its own, as a user would."""
    return subprocess.run(
        [sys.executable, "-m", "etprof", *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": str(ROOT / "python_harness"), **(env or {})},
        **{"capture_output": True, "encoding": "utf-8", "timeout": 540, **options},
    )


def missing(reason):
    """Skip on a user's machine; fail in CI, which installs what the tests need."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def need_program(name):
    return shutil.which(name) or missing(f"{name} is not on PATH")


def torch_python():
    """A Python with PyTorch and ExecuTorch."""
    return os.environ.get("ETPROF_TORCH_PYTHON") or missing(
        "set ETPROF_TORCH_PYTHON to a Python with torch and executorch"
    )


def assert_refused(result, *words):
    """Assert exit 2 with one message that holds all the words."""
    assert result.returncode == 2, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    for word in words:
        assert str(word) in result.stderr, result.stderr


def heed_ctrl_c():
    """For `preexec_fn`: when the tests run in a shell's background, their children ignore it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
