"""Reading a suite, before anything runs."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._commands.suite.baselines import Baselines
from etprof._commands.suite.suite import load_suite
from etprof._measure.plan import Phase
from support.in_process import run_etprof
from support.paths import MODELS, ROOT
from support.tools import assert_refused, etprof

STORED = ROOT / "tests" / "formats" / "suite" / "v1.yaml"


@pytest.fixture(autouse=True)
def models(empty_folder):
    for name in ("add.pte", "add.npz", "dtypes.npz"):
        shutil.copy(MODELS / name, name)


def test_the_stored_suite_of_version_1_opens():
    plain, full, traced = tests = load_suite(STORED)
    assert (plain.name, plain.expectation, plain.budgets.limits) == ("add", None, {})
    assert full.name == "two files of weights"
    assert full.workload.model.samefile(MODELS / "split_xnnpack.pte")
    assert [file.stem[-6:] for file in full.workload.data] == ["layer0", "layer2"]
    assert full.workload.inputs_file.name == "split_xnnpack.npz"
    assert (full.expectation.rtol, full.expectation.atol) == (0.001, 0.0001)
    assert (full.plan.timed, full.plan.timeout_s) == (Phase(20, 20, 0), 60)
    assert (full.workload.threads, full.budgets.limits) == (2, {"budget_ms": 2.5})
    assert (full.baseline.data, full.baseline.fail_above) == (full.workload.data, 5)
    assert (traced.baseline.path.suffix, traced.baseline.fail_above) == (".etdump", None)
    Baselines(STORED, tests)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_suite_saved_on_windows(encoding):
    Path("suites").mkdir()
    text = "\ntests:\n\n- model: ..\\add.pte  \n  name: é\n  runs: '5'\n  budget_ms: 1e3 # ms\n"
    Path("suites/s.yml").write_text(text, encoding, newline="\r\n")
    [test] = load_suite(Path("suites/s.yml"))
    assert test.workload.model.samefile("add.pte")
    assert (test.name, test.plan.timed.max_runs, test.budgets.limits["budget_ms"]) == ("é", 5, 1000)


def test_the_stored_suite_with_budgets_and_thresholds_opens():
    path = STORED.with_name("v1-budgets.yaml")
    plain, llm = tests = load_suite(path)
    assert plain.expectation.thresholds == Thresholds(25, 0.99, 0.5, 90, 99)
    assert len(plain.budgets.limits) == 5
    assert plain.budgets.on(["R58M", "Pixel 6a"])["budget_ms"] == 80
    assert (len(llm.workload.request.prompt), llm.workload.request.tokens) == (8, 4)
    assert (len(llm.budgets.limits), llm.baseline.fail_unclear) == (3, True)
    Baselines(path, tests)


def test_anchors_share_keys_between_tests():
    text = "tests:\n- &first {model: add.pte, runs: 4}\n- {<<: *first, name: 2, threads: 2}\n"
    Path("suite.yaml").write_text(text)
    second = load_suite(Path("suite.yaml"))[1]
    assert (second.name, second.plan.timed.max_runs, second.workload.threads) == ("2", 4, 2)


def assert_suite_refused(text, *words):
    Path("suite.yaml").write_text(text)
    result = run_etprof("run-device-tests", "--suite", "suite.yaml", "--junit-xml", "junit.xml")
    assert_refused(result, "suite.yaml", *words)
    assert len(result.stderr.splitlines()) == 1
    assert not Path("etprof-results").exists()
    assert not Path("junit.xml").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# nothing\n", "is empty"),
        ("tests: [", "not valid YAML"),
        ("- model: add.pte", "expected 'key: value' lines"),
        ("tests: []", "tests: List should have at least 1 item"),
        ("tests: [add.pte]", "tests[0]: expected 'key: value' lines"),
        ("models: [{model: add.pte}]", "tests: missing"),
        ("version: 2\ntests: [{model: add.pte}]", "version"),
        ("tests: [{model: missing.pte}]", "tests[0]: missing.pte: cannot read the model"),
        ('tests: [{model: "a\\0.pte"}]', "tests[0].model"),
        ('tests: [{model: "\\ud800.pte"}]', "tests[0].model"),
        ("tests: [{model: " + "a" * 5000 + "}]", "too long"),
        ("tests: [{model: add.pte}, {model: add.pte, name: ADD}]", "a `name` of its own"),
        ("tests: [" + "{model: add.pte}," * 1001 + "]", "at most 1000"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_suite(nothing_runs, text, cause):
    assert_suite_refused(text, cause)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("budget: 5", "budget: unknown key"),
        ("budget_ms: ", "budget_ms: has no value"),
        ("budget_ms: 5 ms", "budget_ms: Input should be a valid number"),
        ("budget_ms: .nan", "budget_ms"),
        ("budget_ms: 0", "budget_ms: Input should be greater than 0"),
        ("runs: yes", "runs: YAML reads this as true or false"),
        ("runs: 2.5", "runs"),
        ("runs: 1, runs: 2", "'runs' is repeated"),
        ("threads: 257", "threads"),
        ("rtol: 0.1", "rtol does nothing without expected"),
        ("fail_above: 5", "fail_above does nothing without baseline"),
        ("fail_unclear: true", "fail_unclear does nothing without baseline"),
        ("min_sqnr: 20", "min_sqnr does nothing without expected"),
        ("min_top1: 101, expected: add.npz", "min_top1"),
        ("min_top1: 0.99, expected: add.npz", "min_top1: this is a percentage; write 99"),
        ("min_top5: 1, expected: add.npz", "min_top5: this is a percentage; write 100"),
        ("devices: {host: {budget_ttft_ms: 5}}", "budget_ttft_ms does nothing without llm"),
        ("devices: {host: {threads: 5}}", "devices.host.threads: unknown key"),
        ("llm: {}, budget_ms: 5", "budget_ms is for single runs"),
        ("llm: {}", "add.pte"),
        ("inputs: add.npz, expected: .", "both be folders"),
        ("data: add.npz", "add.npz: not a .ptd"),
        ("inputs: dtypes.npz", "dtypes.npz: holds input3"),
        ("expected: dtypes.npz", "dtypes.npz: holds output3"),
        ("expected: add.pte", "add.pte: not a whole .npz"),
        ("baseline: missing.etdump", "tests[0].baseline: missing.etdump"),
        ("baseline: add.npz", "tests[0].baseline: add.npz"),
        ("baseline: " + "a" * 5000, "too long"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_test(nothing_runs, keys, cause):
    assert_suite_refused(f"tests: [{{model: add.pte, {keys}}}]", cause)


@pytest.mark.skipif(sys.platform != "linux", reason="file names are always UTF-8 elsewhere")
def test_names_that_the_locale_cannot_spell():
    shutil.copy(MODELS / "add.pte", "modèle.pte")
    tests = "[{model: modèle.pte, runs: 1}, {model: modèle.pte, name: Zoë, runs: 1}]"
    Path("suite.yaml").write_text(f"tests: {tests}", "utf-8")
    only_ascii = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = etprof("run-device-tests", "--suite", "suite.yaml", "-o", "out", env=only_ascii)
    assert result.returncode == 0 and "Zoë" in result.stdout, result.stderr
    tests = json.loads(Path("out/host/summary.json").read_bytes())["tests"]
    assert [test["name"] for test in tests] == ["modèle", "Zoë"]
    assert all(Path("out/host", test["trace"]).is_file() for test in tests)
    assert 'name="Zoë"' in Path("out/host/junit.xml").read_text("utf-8")


def test_a_missing_suite(nothing_runs):
    assert_refused(run_etprof("run-device-tests", "--suite", "no.yaml"), "no.yaml", "No such file")
