"""Running suites on the host, and what they leave."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from etprof._base.errors import EtprofError
from etprof._build.host import build_host
from etprof._devices.host import HostDevice
from etprof._devices.select import Selection
from etprof._model.files import ModelFiles
from etprof._trace import read
from support.formats import keys_in
from support.in_process import run_etprof, unwrapped
from support.paths import MODELS, ROOT, TRACES
from support.tools import assert_refused, etprof

RESULTS = Path("etprof-results/host")
ADD = {"model": MODELS / "add.pte", "runs": 3}


def checked(name, **keys):
    arrays = MODELS / f"{name}.npz"
    return {"model": MODELS / f"{name}.pte", "inputs": arrays, "expected": arrays, **keys}


def statuses(result):
    return [test["status"] for test in result.summary["tests"]]


def test_the_bundled_suite_passes_and_leaves_traces_a_summary_and_junit_xml():
    result = etprof("run-device-tests", "--junit-xml", "reports/junit.xml")
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stderr.startswith("No phone is attached, so this runs on the host.")
    assert result.stdout.endswith("3 passed, 0 failed, 0 errors\n")

    summary = json.loads((RESULTS / "summary.json").read_bytes())
    for stored in (ROOT / "tests/formats/suite").glob("summary-*.json"):
        assert keys_in(summary) >= keys_in(json.loads(stored.read_bytes()))
    assert (summary["version"], summary["name"]) == (1, "host")
    assert summary["info"] == vars(HostDevice().describe())
    assert [test["outputs_checked"] for test in summary["tests"]] == [2, 1, 1]
    for test in summary["tests"]:
        timing = test["timing"]
        assert 0 < timing["min_ns"] <= timing["p50_ns"] <= timing["p90_ns"] <= timing["max_ns"]
        assert timing["warm_up_runs"] > timing["runs"] == 50
        trace = read(RESULTS / test["trace"])
        assert len(trace.runs) == 50 + 1  # and a load
        assert [(m.model, m.threads) for m in trace.capture.methods] == [
            (test["model"], timing["threads"])
        ]
        assert test["model"] in (RESULTS / test["report"]).read_text("utf-8")
    assert any(row["layer"] for row in summary["tests"][0]["slowest"])

    assert Path("reports/junit.xml").read_bytes() == (RESULTS / "junit.xml").read_bytes()
    suite = ElementTree.parse("reports/junit.xml").find("testsuite[@name='host']")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "0", "0"]
    assert [case.get("name") for case in suite.iter("testcase")] == [
        "mixed_xnnpack",
        "split_xnnpack",
        "tanh_gelu_16",
    ]


def test_every_kind_of_tensor_goes_in_and_comes_back(run_suite):
    names = ("dtypes", "bfloat16", "channels_last", "dynamic", "counter")
    weights = {"data": MODELS / "linear_external.ptd"}
    result = run_suite(*map(checked, names), checked("linear_external", **weights))
    assert statuses(result) == ["passed"] * 6, result.stdout
    assert [test["outputs_checked"] for test in result.summary["tests"]] == [4, 1, 1, 1, 1, 1]


def test_scalars_strings_empty_tensors_and_named_methods(run_suite):
    x = np.array([1.0, 2.0])
    outputs = {"output0": 3 * x + 0.5, "output1": 3, "output2": 0.5, "output3": True}
    np.savez("scalars.npz", input0=x, input1=3, input2=0.5, **outputs)
    np.savez("edges.npz", output0=2.0, output1=np.zeros((0, 3)))
    np.save("two.npy", [2.0, 2.0])
    result = run_suite(
        {"model": MODELS / "scalars.pte", "inputs": "scalars.npz", "expected": "scalars.npz"},
        {"model": MODELS / "edge_shapes.pte", "expected": "edges.npz"},
        {"model": MODELS / "text.pte", "expected": "two.npy"},
        {"model": MODELS / "optional.pte", "expected": "two.npy"},
        {"model": MODELS / "methods.pte", "method": "decode", "expected": "two.npy"},
    )
    assert statuses(result) == ["passed"] * 5, result.stdout


def test_failures_exit_with_1_and_do_not_stop_the_other_tests(run_suite):
    np.savez("wrong.npz", output0=np.array([[2, 2], [2, 2.5]]))
    hostile = '../<b>&"\x1b[2J'
    result = run_suite(
        {**ADD, "name": hostile, "expected": "wrong.npz"},
        {**ADD, "name": "slow", "budget_ms": 0.000001},
        {"model": MODELS / "linear_external.pte"},
        {**ADD, "expected": "wrong.npz", "atol": 0.6, "threads": 2},
    )
    assert result.returncode == 1
    assert statuses(result) == ["failed", "failed", "error", "passed"]
    assert result.stdout.endswith("1 passed, 2 failed, 1 error\n")
    assert "\x1b" not in result.stdout + result.stderr
    assert "so the model ran on ones" in unwrapped(result.stdout)
    assert result.summary["tests"][3]["timing"]["threads"] == 2
    assert [path.name for path in RESULTS.parent.iterdir()] == ["host"]
    assert len(list(RESULTS.glob("*.etdump"))) == 3

    junit = ElementTree.parse(RESULTS / "junit.xml").getroot()
    assert [junit.get(key) for key in ("tests", "failures", "errors")] == ["4", "2", "1"]
    wrong, slow, broken, _ = junit.iter("testcase")
    assert wrong.get("name") == '../<b>&"\\x1b[2J'
    assert "at [1, 1] it is 2.0, not 2.5" in wrong.find("failure").get("message")
    assert "is over the budget of 1e-06 ms" in slow.find("failure").get("message")
    assert ".ptd" in broken.find("error").get("message")


def test_a_hot_device_is_recorded_and_pointed_out(run_suite, monkeypatch):
    cool = HostDevice().describe()
    states = iter(["none", "none", "severe"])
    monkeypatch.setattr(
        HostDevice, "describe", lambda self: replace(cool, thermal_state=next(states))
    )
    result = run_suite(ADD)
    assert result.summary["info"]["thermal_state"] == "none"
    assert result.summary["tests"][0]["thermal_state"] == "severe"
    assert "The thermal state was severe afterwards" in result.stdout


def test_preempted_runs_are_pointed_out(run_suite, monkeypatch):
    preempted = TRACES / "real" / "resnet18_xnnpack_preempted.etdump.gz"
    monkeypatch.setattr("etprof._measure.report.read", lambda _: read(preempted))
    monkeypatch.setattr("etprof._measure.workload.export_files", lambda *_: ModelFiles())
    assert "The runs were preempted" in run_suite(ADD).summary["tests"][0]["notes"][-1]


def test_an_earlier_runs_files_are_never_returned(run_suite, monkeypatch):
    run_job = HostDevice.run_job

    def keep_a_copy(device, job, results, timeout_s):
        run_job(device, job, results, timeout_s)
        shutil.copytree(results, "earlier")

    def return_the_copy(device, job, results, timeout_s):
        shutil.copytree("earlier", results, dirs_exist_ok=True)

    monkeypatch.setattr(HostDevice, "run_job", keep_a_copy)
    assert run_suite(ADD).returncode == 0
    assert (RESULTS / "add.etdump").exists()
    for device, cause in [(return_the_copy, "an earlier run's"), (lambda *_: None, "its whole")]:
        monkeypatch.setattr(HostDevice, "run_job", device)
        result = run_suite(ADD)
        assert (result.returncode, statuses(result)) == (1, ["error"])
        assert f"{cause} result" in unwrapped(result.stdout)
        assert sorted(path.name for path in RESULTS.iterdir()) == ["junit.xml", "summary.json"]


def test_a_process_that_is_killed_is_an_error_with_its_last_words(run_suite, monkeypatch):
    java = Path("java").absolute()
    java.write_text("#!/bin/sh\necho a kernel gave up >&2\nkill -9 $$\n")
    java.chmod(0o755)
    build = replace(build_host(), java=java)
    monkeypatch.setattr("etprof._devices.host.build_host", lambda: build)
    result = run_suite(ADD, options=["--runtime", "java"])
    assert (result.returncode, statuses(result)) == (1, ["error"])
    assert "died with signal 9 (Killed). a kernel gave up" in unwrapped(result.stdout)


def test_a_lost_device_exits_with_2_and_its_tests_are_errors(run_suite, monkeypatch):
    def lose(*_):
        raise EtprofError("the cable fell out.")

    monkeypatch.setattr(HostDevice, "run_job", lose)
    result = run_suite(ADD, {**ADD, "name": "second"}, options=["--junit-xml", "junit.xml"])
    assert_refused(result, "the cable fell out.")
    assert statuses(result) == ["error", "error"]
    assert ElementTree.parse("junit.xml").getroot().get("errors") == "2"


@pytest.mark.parametrize("device", ["android", "R58M123ABC"])
def test_an_absent_device_exits_with_2_and_leaves_no_earlier_junit_xml(nothing_runs, device):
    Path("junit.xml").write_text("<testsuites/>")
    result = run_etprof("run-device-tests", "--device", device, "--junit-xml", "junit.xml")
    assert_refused(result, device)
    assert list(Path().iterdir()) == []


def test_ctrl_c_with_several_devices_says_what_it_waits_for(run_suite, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    both = Selection([HostDevice(), HostDevice()])
    monkeypatch.setattr("etprof._devices.select.select_devices", lambda *_: both)
    monkeypatch.setattr("etprof._commands.suite.run.ThreadPoolExecutor.map", interrupt)
    result = run_suite(ADD)
    assert (result.returncode, result.summary) == (130, None)
    assert "tests that are under way" in result.stderr


def test_an_absent_device_does_not_stop_a_present_one(run_suite):
    devices = ["--device", "R58M123ABC", "--device", "host", "--device", "host"]
    result = run_suite(ADD, options=[*devices, "--junit-xml", "junit.xml"])
    assert_refused(result, "R58M123ABC")
    assert statuses(result) == ["passed"]
    suites = ElementTree.parse("junit.xml").iter("testsuite")
    assert {s.get("name"): s.get("errors") for s in suites} == {"host": "0", "R58M123ABC": "1"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "suite.yaml/"], "cannot write"),
        (["--junit-xml", "."], "it is a folder"),
        (["--junit-xml", "suite.yaml"], "overwrite"),
        (["--junit-xml", "add.npz"], "overwrite"),
        (["--junit-xml", "-"], "Name a file"),
    ],
)
def test_results_that_cannot_be_written_are_refused_first(run_suite, nothing_runs, options, cause):
    shutil.copy(MODELS / "add.npz", "add.npz")
    assert_refused(run_suite({**ADD, "expected": "add.npz"}, options=options), options[1], cause)
    assert Path("suite.yaml").exists()
    assert Path("add.npz").exists()


def test_a_baseline_model_or_trace_is_a_gate(run_suite):
    slow_trace = TRACES / "real" / "resnet18_cpu.etdump.gz"
    result = run_suite(
        {"model": MODELS / "chain400.pte", "baseline": MODELS / "add.pte", "fail_above": 50},
        {**ADD, "baseline": slow_trace},
    )
    assert (result.returncode, statuses(result)) == (1, ["failed", "passed"])
    slower, faster = result.summary["tests"]
    assert "Gate FAILED: over 50% slower" in slower["problems"][0]
    assert faster["notes"][-1].startswith(f"against {slow_trace}: Faster")
    assert "no slowdown beyond the noise floor of 35%" in faster["notes"][-1]


def test_a_baseline_that_the_run_would_replace_is_refused(run_suite, nothing_runs):
    RESULTS.mkdir(parents=True)
    baseline = shutil.copy(TRACES / "runtime" / "add.etdump", RESULTS)
    assert_refused(run_suite({**ADD, "baseline": baseline}), baseline, "Copy it elsewhere")
    assert Path(baseline).exists()


def test_a_baseline_beside_the_results_is_safe(run_suite, monkeypatch):
    shutil.copy(TRACES / "runtime" / "add.etdump", "old.etdump")
    monkeypatch.setattr(HostDevice, "run_job", lambda *_: None)
    result = run_suite({**ADD, "baseline": "old.etdump"}, options=["-o", "."])
    assert (result.returncode, Path("host/summary.json").exists()) == (1, True)
