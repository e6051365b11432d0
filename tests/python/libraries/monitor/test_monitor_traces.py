"""What the pure Java recorder writes, as the commands and other readers see it."""

import json
import os
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest

import etprof
from etprof._build.host import build_host
from etprof._build.toolchain.executorch import sdk
from etprof._build.toolchain.java import jdk_home
from etprof._trace import histogram
from support.in_process import run_etprof
from support.paths import MODELS, ROOT

#: Larger than the 256 KiB that a fingerprint reads.
MODEL = MODELS / "convnet_xnnpack.pte"


@pytest.fixture(scope="module")
def classpath():
    return output("classpath", "--monitor").strip()


@pytest.fixture(scope="module")
def traces(classpath, tmp_path_factory):
    folder = tmp_path_factory.mktemp("monitor")
    java = [jdk_home() / "bin/java", "-XX:TieredStopAtLevel=1", "-cp", classpath]
    program = Path(__file__).with_name("MonitoredRuns.java")
    subprocess.run([*java, "-Dfile.encoding=UTF-8", program, MODEL, folder], check=True)
    return folder


def output(*arguments):
    result = run_etprof(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_class_path_is_one_jar_that_knows_no_executorch(classpath):
    with zipfile.ZipFile(classpath) as jar:
        code = b"".join(jar.read(name) for name in jar.namelist() if name.endswith(".class"))
    assert b"dev/etprof/monitor/Probe" in code
    assert b"org/pytorch" not in code and b"loadLibrary" not in code


def test_flatc_reads_the_same_events_by_executorchs_schema(traces, tmp_path):
    schema = sdk() / "devtools" / "etdump" / "etdump_schema_flatcc.fbs"
    options = ["--json", "--strict-json", "--defaults-json", "--size-prefixed", "-o", tmp_path]
    path = traces / "runs.etdump"
    subprocess.run([sdk() / "data/bin/flatc", *options, schema, "--", path], check=True)
    runs = json.loads((tmp_path / "runs.json").read_bytes())["run_data"]
    assert [run["name"] for run in runs] == ["Default"] + ["Execute"] * 31
    events = [run["events"][0]["profile_event"] for run in runs]
    assert [event["name"] for event in events[:2]] == ["Program::load_method", "Method::execute"]
    assert [event["end_time"] for event in events] == etprof.read(path).events.end_time.tolist()


def test_the_trailer_counts_the_runs_as_the_reader_would(traces):
    trace = etprof.read(traces / "runs.etdump")
    assert trace.capture.labels["app_version"] == '2."é"'
    times = trace.events.end_time - trace.events.start_time
    usual = (trace.runs.sequence > 0) & (trace.runs.error == 0)
    for index, context in enumerate(trace.capture.contexts):
        own = times[usual & (trace.runs.context == index)].tolist()
        buckets, counts = np.unique(list(map(histogram.bucket_of, own)), return_counts=True)
        assert (context.buckets, context.counts) == (tuple(buckets), tuple(counts))
        assert (context.min_ns, context.max_ns, context.total_ns) == (min(own), max(own), sum(own))
    assert [(c.shapes, c.first_runs, c.failed) for c in trace.capture.contexts] == [
        (((1, 256),), 1, 1),
        (((8, 256),), 0, 0),
    ]


def test_the_fingerprint_is_the_native_recorders(traces, tmp_path):
    assert MODEL.stat().st_size > 256 << 10
    native = tmp_path / "native.etdump"
    flags = ["--model_path", MODEL, "--etdump_path", native]
    subprocess.run([build_host().executor_runner, *flags], check=True, capture_output=True)
    ours, theirs = (etprof.read(p).capture.methods[0] for p in (traces / "runs.etdump", native))
    assert (ours.model, ours.fingerprint) == (theirs.model, theirs.fingerprint)


def test_report_groups_the_runs_by_shape(traces):
    report = output("report", traces / "runs.etdump", "--model", MODEL, "--format", "json")
    [profile] = json.loads(report)["profiles"]
    groups = {group["shapes"][0][0]: group for group in profile["groups"]}
    assert groups[1]["runs"] >= 20 and groups[8]["runs"] == 10
    assert groups[8]["p50_ns"] >= 8_000_000


@pytest.mark.parametrize("name", ["runs", "counts", "replies"])
def test_report_reads_each_kind(traces, name):
    assert MODEL.name in output("report", traces / f"{name}.etdump")


def test_report_and_fleet_give_the_speed_of_replies(traces, tmp_path):
    output("export", traces, "-o", tmp_path / "fleet")
    for arguments in (("report", traces / "replies.etdump"), ("fleet", tmp_path / "fleet")):
        text = output(*arguments, "--format", "json").replace(" ", "")
        assert '"ttft_ns":250000000' in text
        assert '"decode_tokens_per_s":20' in text


def test_the_example_times_a_real_model(classpath, tmp_path):
    host, trace = build_host(), tmp_path / "trace.etdump"
    # etprof's own Module stands in for the official one, and records nothing.
    both = os.pathsep.join([classpath, host.classpath])
    example = [ROOT / "examples/monitor/MonitoredModel.java", MODELS / "similarity.pte", trace]
    subprocess.run([host.java, "-XX:TieredStopAtLevel=1", "-cp", both, *example], check=True)
    written = etprof.read(trace)
    assert written.runs.sequence.tolist() == [-1, 0]
    assert written.capture.contexts[0].shapes == ((4, 256),)
