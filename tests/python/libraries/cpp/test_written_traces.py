"""The files that the native writer makes, as other readers see them."""

import json
import os
import subprocess
import time
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace

import etprof
from etprof._build.toolchain.executorch import sdk
from support import tools
from support.paths import MODELS, ROOT

#: Three runs of mixed_xnnpack, from executor_runner. Later versions must still read it.
STORED = ROOT / "tests" / "formats" / "trace" / "v1.etdump"
MODEL_NAMES = ["add", "branch", "chain400", "encoder_xnnpack", "mixed_xnnpack"]


@pytest.fixture
def record(runner, tmp_path):
    def write(model):
        path = tmp_path / f"{model}.etdump"
        runner(model, "--num_executions=7", "--cpu_threads=1", "--etdump_path", path, check=True)
        return path

    return write


def report(path):
    return json.loads(tools.etprof("report", path, "--format", "json", check=True).stdout)


def trailer(path):
    data = path.read_bytes()
    return json.loads(data[4 + int.from_bytes(data[:4], "little") + 12 :])


@pytest.mark.parametrize("model", MODEL_NAMES)
def test_flatc_reads_the_same_events_by_executorchs_schema(record, model, tmp_path):
    path = record(model)
    schema = sdk() / "devtools" / "etdump" / "etdump_schema_flatcc.fbs"
    options = ["--json", "--strict-json", "--defaults-json", "--size-prefixed", "-o", tmp_path]
    subprocess.run([sdk() / "data" / "bin" / "flatc", *options, schema, "--", path], check=True)
    runs = json.loads(path.with_suffix(".json").read_bytes())["run_data"]
    assert [run["name"] for run in runs] == ["Default"] + ["Execute"] * 7

    theirs = [event["profile_event"] for run in runs for event in run["events"]]
    ours = etprof.read(path)
    for field in (
        "chain_index",
        "instruction_id",
        "delegate_debug_id_int",
        "start_time",
        "end_time",
    ):
        assert [event[field] for event in theirs] == getattr(ours.events, field).tolist()
    for field in ("name", "delegate_debug_id_str"):
        names = [ours.strings[at] if at >= 0 else None for at in getattr(ours.events, field)]
        assert [event.get(field) for event in theirs] == names


@pytest.mark.parametrize("model", ["add", "encoder_xnnpack", "mixed_xnnpack"])
def test_the_events_are_those_that_etdumpgen_records(record, model):
    def first_inference(path):
        trace = etprof.read(path)
        events, text = trace.events, (*trace.strings, None)
        return [
            (
                text[events.name[i]],
                text[events.delegate_debug_id_str[i]],
                events.chain_index[i],
                events.instruction_id[i],
            )
            for i in np.flatnonzero(events.run == 1)
        ]

    theirs = first_inference(ROOT / "tests" / "traces" / "runtime" / f"{model}.etdump")
    assert first_inference(record(model)) == theirs


def test_the_stored_trace_opens_and_new_ones_keep_its_keys(record):
    trace = etprof.read(STORED)
    (method,) = trace.capture.methods
    assert (method.model, method.method, method.threads) == ("mixed_xnnpack.pte", "forward", 1)
    assert trace.runs.sequence.tolist() == [-1, 0, 1, 2]
    found = report(STORED)
    assert found["runs"] == 3
    assert sum(row["self_ns"] for row in found["rows"]) == found["total_ns"] > 0

    old, new = trailer(STORED), trailer(record("mixed_xnnpack"))
    assert old.keys() <= new.keys()
    assert old["runs"].keys() <= new["runs"].keys()
    assert old["methods"][0].items() <= new["methods"][0].items()


@pytest.mark.parametrize("model", ["add", "convnet_cpu"])
def test_the_fingerprint_is_as_documented(record, model):
    data = (MODELS / f"{model}.pte").read_bytes()
    part = 128 << 10
    crc = zlib.crc32(data if len(data) <= 2 * part else data[:part] + data[-part:])
    assert trailer(record(model))["methods"][0]["fingerprint"] == f"{crc:08x}{len(data):08x}"


def run_with_torch(*arguments):
    python = Path(tools.torch_python())
    path = f"{python.parent}{os.pathsep}{os.environ['PATH']}"  # Inspector runs flatc.
    environment = {**os.environ, "PATH": path}
    return subprocess.check_output([python, *arguments], env=environment, text=True)


def test_the_export_for_perfetto_is_on_the_systems_clock(record, tmp_path):
    before = time.monotonic_ns()
    path = record("chain400")
    after = time.monotonic_ns()
    tools.etprof("report", path, "-o", tmp_path / "runs.pftrace", check=True)
    packets = Trace.FromString((tmp_path / "runs.pftrace").read_bytes()).packet
    times = [packet.timestamp for packet in packets if packet.HasField("track_event")]
    assert before < min(times) < max(times) < after


def test_inspector_agrees_with_the_report(record):
    paths = [*map(record, MODEL_NAMES), STORED]
    printed = run_with_torch(Path(__file__).with_name("inspect_traces.py"), *paths)
    for path, events in zip(paths, json.loads(printed.splitlines()[-1]), strict=True):
        theirs = defaultdict(list)
        for block, name, instruction, times in events:
            theirs[block, name, instruction] += times
        found = report(path)
        ours = {
            (block, row["name"], row["instruction_id"]): row
            for block, key in (("Execute", "rows"), ("Default", "loads"))
            for row in found[key]
        }
        assert ours.keys() == theirs.keys()
        for key, times in theirs.items():
            fields = ("count", "total_ns", "min_ns", "p50_ns", "p90_ns", "max_ns")
            wanted = [len(times), sum(times), *np.percentile(times, [0, 50, 90, 100])]
            assert [ours[key][field] for field in fields] == pytest.approx(wanted), key


def test_inspectors_command_line_opens_a_trace(record):
    flags = ["--etdump_path", record("mixed_xnnpack")]
    flags += ["--etrecord_path", MODELS / "mixed_xnnpack.etrecord"]
    table = run_with_torch("-m", "executorch.devtools.inspector.inspector_cli", *flags)
    assert "native_call_cumsum.out" in table
    assert "Fully Connected" in table
