import json
from pathlib import Path

import pytest
import yaml

from etprof._devices.host import HostDevice
from support.in_process import run_etprof


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def nothing_runs(monkeypatch):
    """Bad input must be refused before anything is built or run."""
    monkeypatch.setattr(HostDevice, "prepare", lambda self: pytest.fail("the device was used"))


@pytest.fixture
def run_suite():
    """Run a suite of these tests on the host. The result also has the device's `summary`."""

    def run(*tests, options=()):
        plain = json.loads(json.dumps(tests, default=str))
        Path("suite.yaml").write_text(yaml.safe_dump({"tests": plain}))
        result = run_etprof("run-device-tests", "--suite", "suite.yaml", *options)
        summary = Path("etprof-results/host/summary.json")
        result.summary = json.loads(summary.read_bytes()) if summary.exists() else None
        return result

    return run
