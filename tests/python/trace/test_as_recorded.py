"""What a reader is told of traces that the library has just written."""

import json
import re

import numpy as np
import pytest

from etprof import read
from etprof._analysis.times.analyse import analyse
from etprof._devices.libraries import calls_of
from etprof._devices.select import select_device
from etprof._devices.setup import Runtime, Setup
from etprof._measure import steps
from etprof._measure.launcher import Launcher
from etprof._measure.workload import load_workload
from etprof._trace import limits
from support.in_process import run_etprof, unwrapped
from support.paths import MODELS


@pytest.fixture
def profile(tmp_path):
    def run(model, *options):
        trace = tmp_path / "run.etdump"
        quickly = "--device", "host", "--runtime", "native", "--runs", 5, "-o", trace
        result = run_etprof("profile", MODELS / model, *quickly, *options)
        assert result.returncode == 0, result.stderr
        return unwrapped(result.stdout), trace

    return run


def test_the_start_of_the_process_is_not_called_the_load(profile):
    said, trace = profile("add.pte")
    assert re.search(r"Runtime start-up [\d.]+ .?s, once a process\. Model load [\d.]+ .?s", said)
    (found,) = json.loads(run_etprof("report", trace, "--format", "json").stdout)["profiles"]
    assert len(found["load_ns"]) == 1


def test_a_dynamic_model_shows_the_shapes_that_ran(profile, tmp_path):
    np.savez(tmp_path / "few.npz", input0=np.ones((16, 8), np.float32))
    said, _ = profile("dynamic.pte", "--inputs", tmp_path / "few.npz", "--details")
    assert ("Inputs [16,8]" in said, "float32[16,8]" in said, "<=" in said) == (True, True, False)
    said, _ = profile("dynamic.pte")
    assert ("inputs of ones" in said, "Inputs [32,8]" in said) == (True, True)


@pytest.mark.parametrize(("model", "runs"), [("add", 10_000), ("chain400", 50)])
def test_a_full_capture_is_within_the_readers_limits(model, runs, tmp_path, monkeypatch):
    """At a 1,024th of the largest capture and of each limit, with the most runs and events."""
    for limit in ("MAX_BYTES", "MAX_EVENTS", "MAX_RUNS", "MAX_TRAILER_BYTES"):
        monkeypatch.setattr(limits, limit, getattr(limits, limit) // 1024)
    device = select_device("host", Setup(Runtime.native))
    device.prepare()
    workload = load_workload(MODELS / f"{model}.pte")
    calls = {workload.model: calls_of(workload.files.program, ["forward"])}
    launcher = Launcher(device, calls, tmp_path)
    process = launcher.begin(1, 60)
    process.add(steps.Record(1 << 20))
    process.add(launcher.load("model", workload.model, (), ["forward"], 1))
    process.add(launcher.invocation("call", "model", "forward", workload.inputs))
    process.add(steps.Time(("call",), runs, runs, 0, rehearsed=False))
    written = process.add(steps.Trace())
    with launcher.running(process):
        (profile,) = analyse(read(written.file("etdump")))
    assert len(profile.runs) + profile.capture.dropped_runs == runs
    assert 0 < profile.capture.dropped_runs < runs
