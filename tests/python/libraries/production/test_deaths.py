"""A kernel really aborts, in three launches of four."""

import json
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

import etprof
from etprof._build.host import build_host
from etprof._build.monitor import monitor_jar
from etprof._build.toolchain.java import jdk_home
from support.in_process import run_etprof
from support.paths import MODELS

MODEL = MODELS / "lookup_quantized.pte"
OUT_OF_RANGE = 99


@pytest.fixture(scope="module")
def classpath(tmp_path_factory):
    classes = tmp_path_factory.mktemp("classes")
    path = os.pathsep.join([build_host().classpath, str(monitor_jar()), str(classes)])
    source = Path(__file__).with_name("DyingApp.java")
    subprocess.run([jdk_home() / "bin/javac", "-cp", path, "-d", classes, source], check=True)
    return path


@pytest.mark.parametrize("recorder", ["library", "monitor"])
def test_the_server_can_account_for_every_run(recorder, classpath, tmp_path):
    bucket = tmp_path / "bucket"
    bucket.mkdir()

    def launch(version, last_index):
        java = [build_host().java, "-XX:TieredStopAtLevel=1", "-cp", classpath, "DyingApp"]
        arguments = [recorder, MODEL, tmp_path / "app", bucket, version, str(last_index)]
        return subprocess.run(
            [*java, *arguments],
            capture_output=True,
            text=True,
            timeout=300,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)),
        )

    for _ in range(3):
        assert launch("1.0", OUT_OF_RANGE).returncode == -signal.SIGABRT
    status = launch("1.1", 1).stdout
    assert "84 recorded, 21 uploaded, 0 waiting, 3 died, 60 lost {app_ended=60}" in status

    traces = [etprof.read(path) for path in bucket.iterdir()]
    reports = [trace.capture for trace in traces if trace.capture.deaths]
    [runs] = [trace for trace in traces if len(trace.runs)]
    assert (runs.runs.sequence >= 0).sum() == 21
    assert len({report.process_id for report in reports}) == len(reports) == len(traces) - 1 == 3
    for report in reports:
        [death] = report.deaths
        assert (death.tag, death.shapes, death.exit_reason) == ("last", ((3,),), "")
        assert report.methods[death.method].fingerprint == runs.capture.methods[0].fingerprint
        assert report.labels == {**runs.capture.labels, "app_version": "1.0"}
        assert report.lost_runs == {"app_ended": 20}

    assert run_etprof("export", bucket, "-o", tmp_path / "fleet").returncode == 0
    fleet = json.loads(run_etprof("fleet", tmp_path / "fleet", "--format", "json").stdout)
    assert sum(group["died_runs"] for each in fleet["sections"] for group in each["groups"]) == 3
