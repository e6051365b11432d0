"""The programs in examples/uses and examples/tour, judged by the traces that they leave."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from etprof import read
from support.paths import MODELS, ROOT
from support.tools import etprof

USES = ROOT / "examples" / "uses"
MIXED = MODELS / "mixed_xnnpack.pte"


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "new folder" / "run.etdump"


def runs_in(source):
    """Each load ("Default") and inference ("Execute"), with its model."""
    trace = read(source)
    return [
        (trace.strings[name], trace.capture.methods[method].model)
        for name, method in zip(trace.runs.name, trace.runs.method, strict=True)
    ]


def load_and_runs(model, count=1):
    return [("Default", model.name), *[("Execute", model.name)] * count]


def test_a_slow_run_is_followed_by_a_profiled_one(java, trace):
    assert "Fast enough" in java(USES / "ProfileIfSlow.java", MIXED, trace, 1e9).stdout
    assert not trace.parent.exists()

    output = java(USES / "ProfileIfSlow.java", MIXED, trace, 0).stdout
    assert f" {trace.stat().st_size} bytes" in output
    assert runs_in(trace) == [("Execute", MIXED.name)]
    assert {"DELEGATE_CALL", "native_call_cumsum.out"} <= set(read(trace).strings)


def test_each_file_holds_one_model(java, tmp_path):
    add = MODELS / "add.pte"
    java(USES / "OneTracePerModel.java", add, tmp_path / "a", MIXED, tmp_path / "b")
    assert runs_in(tmp_path / "a") == load_and_runs(add)
    assert runs_in(tmp_path / "b") == load_and_runs(MIXED)
    assert "native_call_add.out" not in read(tmp_path / "b").strings


def test_one_run_of_a_thousand(java, trace):
    java(USES / "ProfileOneRun.java", MIXED, trace)
    assert runs_in(trace) == [("Execute", MIXED.name)]
    assert read(trace).runs.sequence.tolist() == [42]


@pytest.mark.parametrize(
    ("use", "no", "yes"), [("RemoteFlag", "false", "true"), ("OnlySomeDevices", 0, 9999)]
)
def test_profiling_follows_a_condition(java, trace, use, no, yes):
    java(USES / f"{use}.java", MIXED, trace, no)
    assert not trace.exists()
    java(USES / f"{use}.java", MIXED, trace, yes)
    assert runs_in(trace) == load_and_runs(MIXED)


def test_a_latency_check_leaves_its_trace_when_it_passes_or_fails(java, trace):
    java(USES / "LatencyCheck.java", MIXED, trace, 1e9)
    assert runs_in(trace) == load_and_runs(MIXED)
    trace.unlink()
    assert "The run took" in java(USES / "LatencyCheck.java", MIXED, trace, 0, fails=True).stderr
    assert runs_in(trace) == load_and_runs(MIXED)


def test_two_backends_can_be_compared(java, tmp_path):
    cpu, xnnpack = MODELS / "encoder_cpu.pte", MODELS / "encoder_xnnpack.pte"
    before, after = tmp_path / "cpu.etdump", tmp_path / "xnnpack.etdump"
    java(USES / "CompareBackends.java", cpu, before, xnnpack, after)
    assert runs_in(before) == load_and_runs(cpu, 30)
    assert runs_in(after) == load_and_runs(xnnpack, 30)

    for path, delegated in ((before, False), (after, True)):
        report = json.loads(etprof("report", path, "--format", "json").stdout)
        assert report["runs"] == 30
        assert any(row["name"] == "DELEGATE_CALL" for row in report["rows"]) == delegated
        assert sum(row["self_ns"] for row in report["rows"]) == report["total_ns"]

    compared = etprof("compare", before, after)
    assert compared.returncode == 0, compared.stderr
    assert "matmul" in compared.stdout


def test_a_trace_is_uploaded_without_being_written(java, tmp_path):
    uploads = []

    class Receiver(BaseHTTPRequestHandler):
        def do_PUT(self):
            uploads.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(204)
            self.end_headers()

    (tmp_path / "file").write_text("not a folder")
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/trace"
        result = java(USES / "UploadFromMemory.java", MIXED, tmp_path / "file" / "x", url)

    assert (result.stdout, result.stderr) == ("Uploaded: HTTP 204\n", "")
    assert uploads[0].startswith(b"\x1f\x8b")
    assert runs_in(uploads[0]) == load_and_runs(MIXED)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_the_manuals_code_prints_what_the_manual_says(java, trace):
    add = MODELS / "add.pte"
    *numbers, error, status = java(USES.parent / "tour/Tour.java", add, trace).stdout.splitlines()
    assert numbers == ["[2.0, 4.0, 6.0, 8.0]", "0.0", "2.0", "4.0"]
    manual = " ".join((ROOT / "docs" / "java.md").read_text(encoding="utf-8").split())
    assert error.replace(str(add), add.name) in manual
    assert "enabled=true" in status
    assert runs_in(trace) == [("Execute", add.name)]
