"""The whole path, against Debian's adbd, with the real APK and the real JNI library."""

import json
import os
import shutil
import time
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import numpy
import pytest

from devices.phone import APP, Phone
from etprof import read
from etprof._build.android import build_android
from etprof._devices.testapp import PACKAGE
from support.names import AWKWARD_NAMES
from support.paths import MODELS
from support.tools import assert_refused

HERE = Path(__file__).parent
WITH_JAVA = HERE / "use_desktop_build.py"


@pytest.fixture
def phone(island, jvm):
    build_android()  # the island has no network from which Gradle could fetch its tools
    with closing(Phone()) as phone:
        phone.configure(**jvm)
        phone.address = island.start_adbd(phone)
        yield phone


def outcomes(junit_xml):
    cases = ElementTree.parse(junit_xml).iter("testcase")
    return {
        case.get("name"): [fault.get("message") for fault in case if fault.get("message")]
        for case in cases
    }


def operators(trace):
    return set(read(trace).strings)


def test_the_default_suite_then_a_failing_one_then_clean_up(island, phone, tmp_path):
    out, junit = tmp_path / "out", tmp_path / "junit.xml"
    command = ["run-device-tests", "--device", phone.address, "-o", out, "--junit-xml", junit]

    passed = island.python(WITH_JAVA, *command)
    assert passed.returncode == 0, passed.stdout + passed.stderr
    assert outcomes(junit) == {"mixed_xnnpack": [], "split_xnnpack": [], "tanh_gelu_16": []}
    assert (phone.app_folder(PACKAGE) / "base.apk").read_bytes() == build_android().apk.read_bytes()
    assert not phone.packages()[PACKAGE]["debuggable"]
    [folder] = [path for path in out.iterdir() if path.is_dir()]
    for name in ("mixed_xnnpack", "split_xnnpack"):
        assert {"Method::execute", "DELEGATE_CALL"} <= operators(folder / f"{name}.etdump")
    summary = (folder / "summary.json").read_text()
    for fact in ('"Stand-in 8"', '"Android 14"', '"arm64-v8a"', '"none"', '"threads"'):
        assert fact in summary
    staged = {path: path.stat().st_ino for path in phone.tmp.rglob("*.pt?")}

    model, answers = MODELS / "mixed_xnnpack.pte", MODELS / "mixed_xnnpack.npz"
    with numpy.load(answers) as right:
        numpy.savez(tmp_path / "wrong.npz", **{key: right[key] + 1 for key in right})
    common = {"model": str(model), "inputs": str(answers), "runs": 3}
    tests = [
        {"name": "slow", "budget_ms": 0.00001, **common},
        {"name": "wrong", "expected": "wrong.npz", **common},
    ]
    (tmp_path / "suite.yaml").write_text(json.dumps({"version": 1, "tests": tests}))
    failed = island.python(WITH_JAVA, *command, "--suite", tmp_path / "suite.yaml")
    assert failed.returncode == 1, failed.stdout + failed.stderr
    [slow], [wrong] = outcomes(junit).values()
    assert "budget" in slow and "output" in wrong
    assert len(phone.commands("pm", "install")) == 1
    assert staged and staged == {path: path.stat().st_ino for path in staged}

    named = shutil.copyfile(model, tmp_path / f"{' '.join(AWKWARD_NAMES[:4])}.pte")
    trace = tmp_path / f"{AWKWARD_NAMES[2]}.etdump"
    profile = ["profile", named, "--runs", 3, "--device", phone.address, "-o", trace]
    profiled = island.python(WITH_JAVA, *profile, "--clean-up")
    assert profiled.returncode == 0, profiled.stdout + profiled.stderr
    assert "DELEGATE_CALL" in operators(trace)
    assert not list(phone.tmp.iterdir()) and not phone.packages()


def test_capture_from_a_running_app_directly_and_through_a_real_server(island, phone, tmp_path):
    phone.add_release_app()
    phone.open_app(MODELS / "mixed_xnnpack.pte")
    server = {"ANDROID_ADB_SERVER_PORT": str(island.start_server(phone.address))}
    for name, choice, env in [("direct", ["--device", phone.address], {}), ("server", [], server)]:
        trace = tmp_path / name
        result = island.etprof("capture", APP, "--seconds", 1, "-o", trace, *choice, env=env)
        assert result.returncode == 0 and "was not running" not in result.stderr, result.stderr
        assert {"Method::execute", "DELEGATE_CALL"} <= operators(trace)
        assert "Program::load_method" not in operators(trace), "it was loaded before the capture"
        assert phone.ask_app("is-enabled") == b"false"

    phone.ask_app("enable")
    while phone.ask_app("runs-kept") == b"0":
        time.sleep(0.02)
    before = int(phone.ask_app("runs-kept"))
    existing = island.etprof("capture", APP, "--existing", "-o", tmp_path / "own", env=server)
    assert existing.returncode == 0, existing.stderr
    assert phone.ask_app("is-enabled") == b"true"
    copied = read(tmp_path / "own").runs.sequence.tolist()
    assert len(copied) >= before
    assert read(phone.ask_app("data")).runs.sequence.tolist()[: len(copied)] == copied

    _, listed = json.loads(island.etprof("devices", "--format", "json", env=server).stdout)
    assert (listed["name"], listed["link"], listed["state"]) == (
        phone.address,
        "adb server",
        "ready",
    )
    assert island.is_listening(int(server["ANDROID_ADB_SERVER_PORT"]))


def test_compare_runs_both_models_on_the_device(island, phone):
    models = [MODELS / "add.pte", MODELS / "chain400.pte"]
    options = ["--device", phone.address, "--time-limit", 0, "--format", "json"]
    result = island.python(WITH_JAVA, "compare", *models, *options, "--fail-above", 100)
    assert result.returncode == 1, result.stdout + result.stderr
    assert json.loads(result.stdout)["verdict"] == "slower"
    assert {path.name for path in phone.tmp.rglob("*.pte")} == {path.name for path in models}
    assert phone.commands("am", "instrument")


def test_a_language_model_replies_in_the_test_app_on_one_core(island, phone):
    known = json.loads((MODELS / "llama_plain.json").read_bytes())
    core = max(os.sched_getaffinity(0))
    command = ["llm", MODELS / "llama_plain.pte", "--prompt-ids", known["prompt"], "-n", 16]
    command += ["-r", 1, "--no-profile", "--cores", core, "--format", "json"]
    result = island.python(WITH_JAVA, *command, "--device", phone.address)
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout)
    assert (found["runtime"], found["results"][0]["tokens"]) == ("java", known["reply"])
    assert [each["number"] for each in found["conditions"]["cores"]] == [core]


def test_the_android_builds_executor_runner(island, phone, tmp_path):
    model = shutil.copyfile(MODELS / "add.pte", tmp_path / f"{AWKWARD_NAMES[2]}.pte")
    trace = tmp_path / f"{AWKWARD_NAMES[1]}.etdump"
    command = [WITH_JAVA, "executor-runner", "--device", phone.address]
    command += ["--model_path", model]
    result = island.python(*command, "--num_executions=3", "--etdump_path", trace)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "successfully 3 time(s)" in result.stdout + result.stderr
    assert len(read(trace).runs) >= 3
    assert_refused(island.python(*command, "--method_name", "absent", "--clean-up"), "absent")
    assert not list(phone.tmp.iterdir())


def test_transfers_and_exit_codes_on_both_routes(island, phone, tmp_path):
    port = str(island.start_server(phone.address))
    for env in ({}, {"ANDROID_ADB_SERVER_PORT": port}):
        result = island.python(HERE / "use_link.py", phone.address, tmp_path, env=env)
        assert result.returncode == 0, result.stderr
        assert result.stdout.strip() == ("adb server" if env else "TCP")
