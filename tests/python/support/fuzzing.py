"""Running the fuzz targets in tests/fuzz. tests/fuzz/run.py says what a target is."""

import subprocess
import sys
from importlib.util import find_spec

from etprof import EtprofError
from support.paths import ROOT
from support.tools import missing


def try_input(target, data):
    try:
        target.exercise(data)
    except EtprofError as error:
        assert "\n" not in str(error)


def assert_short_fuzz_finds_nothing(name, folder, runs):
    """Try `runs` seeded inputs on tests/fuzz/NAME.py. One that fails is left in `folder`."""
    if not find_spec("atheris"):
        missing("Atheris is not installed")
    result = subprocess.run(
        [sys.executable, ROOT / "tests/fuzz/run.py", name, "corpus", "-seed=1", f"-runs={runs}"],
        cwd=folder,
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert result.returncode == 0, result.stdout + result.stderr[-3000:]
    assert f"Done {runs}" in result.stderr
