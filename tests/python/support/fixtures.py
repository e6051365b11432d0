"""Fixtures that the tests of several packages use."""

import json
from pathlib import Path

import pytest
import yaml

from etprof._analysis.explain import explain
from etprof._devices.host import HostDevice
from etprof._devices.select import select_device
from etprof._devices.setup import Runtime, Setup
from etprof._document.report.build import make_report, render
from etprof._model.files import ModelFiles
from etprof._model.program import read_program
from etprof._model.record import read_record
from support.explaining import profile_of
from support.in_process import run_etprof
from support.paths import MODELS


@pytest.fixture(scope="session")
def explained():
    """The profile and explanation of a trace's name or bytes, with these models' files."""

    def run(trace, model=None, record=None):
        profile = profile_of(trace)
        files = ModelFiles(
            model and read_program(MODELS / f"{model}.pte"),
            record and read_record(MODELS / f"{record}.etrecord"),
        )
        return profile, explain(profile, files)

    return run


@pytest.fixture
def rendered(tmp_path):
    """What `etprof report` prints for paths or bytes, without the cost of a process."""

    def report(*traces, form="table", model=None, etrecord=None, run=None, **options):
        paths = list(traces)
        for number, trace in enumerate(traces):
            if isinstance(trace, bytes):
                paths[number] = tmp_path / f"trace{number}.etdump"
                paths[number].write_bytes(trace)
        content = render(make_report(paths, model, etrecord, run), form, **options)
        return content if form == "perfetto" else content.decode()

    return report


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


@pytest.fixture(params=["java", "native"])
def runtime(request):
    return request.param


@pytest.fixture
def host(runtime):
    device = select_device("host", Setup(Runtime(runtime)))
    device.prepare()
    return device


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
