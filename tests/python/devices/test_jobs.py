"""Jobs on the fake device, where the test app's own Java runs them."""

import threading
import zipfile
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

import etprof
from etprof._cli.main import make_app
from etprof._devices.adb.errors import TransferError
from etprof._devices.interface import JobError
from etprof._devices.setup import Runtime, Setup
from etprof._devices.testapp import PACKAGE, inside
from support.paths import MODELS


@pytest.fixture
def device(device):
    device.setup = Setup(Runtime.java)
    return device


@pytest.fixture(autouse=True)
def app(fake, jvm, use_build):
    use_build()
    fake.phone.configure(**jvm)


@pytest.fixture
def run_suite(tmp_path):
    suite = tmp_path / "suite.yaml"

    def run_suite(*fakes, model="add"):
        suite.write_text(f"version: 1\ntests:\n- {{model: '{MODELS}/{model}.pte', runs: 3}}")
        devices = [word for fake in fakes for word in ("--device", fake.address)]
        outputs = ["-o", tmp_path / "out", "--junit-xml", tmp_path / "junit.xml"]
        words = ["run-device-tests", "--suite", suite, "--runtime", "java", *devices, *outputs]
        # In this process, so that the made-up build is used.
        return CliRunner().invoke(make_app(words[0]), list(map(str, words)))

    return run_suite


def test_results_come_back_though_pull_and_run_as_are_refused(fake, link, run_suite, tmp_path):
    result = run_suite(fake, model="chain400")  # results large enough to hold every byte value
    assert result.exit_code == 0, result.output
    [archive] = fake.phone.files_folder(PACKAGE).rglob("*.zip")
    with pytest.raises(TransferError, match="Permission denied"):
        link.pull(f"/data/data/{PACKAGE}/files/results/{archive.name}", tmp_path / "pulled")
    assert "not debuggable" in link.run(["run-as", PACKAGE, "id"], check=False).stderr
    [trace] = (tmp_path / "out").rglob("*.etdump")
    with zipfile.ZipFile(archive) as on_device:
        [name] = [name for name in on_device.namelist() if name.endswith(".etdump")]
        assert trace.read_bytes() == on_device.read(name)
    assert {0x0A, 0x0D} <= set(archive.read_bytes())
    assert not list((fake.phone.tmp / "etprof" / "runs").iterdir())
    # Other apps may enter the folders, but must not list them and so find the user's model.
    home = fake.phone.tmp / "etprof"
    assert {path.stat().st_mode & 0o777 for path in (home, *home.iterdir())} == {0o711}


def test_an_earlier_runs_trace_is_never_returned(fake, run_suite, tmp_path):
    assert run_suite(fake).exit_code == 0
    for fault, reason in [("crash", "SIGSEGV"), ("no results", "wrote no results")]:
        fake.phone.configure(instrumentation_fault=fault)
        result = run_suite(fake)
        assert result.exit_code == 1 and reason in result.output, result.output
        assert reason in (tmp_path / "junit.xml").read_text()
        assert list(fake.phone.files_folder(PACKAGE).rglob("*.zip")), "the old one is still there"
        assert not list((tmp_path / "out").rglob("*.etdump"))


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("crash", r"crashed: Process crashed\.\n.*Fatal signal 11"),
        ("system crash", "aborted: System has crashed"),
        ("no output", "ended with no result"),
    ],
)
def test_an_app_that_dies(device, fake, tmp_path, fault, reason):
    device.prepare()
    (fake.phone.root / "crash.log").write_text("01-01 00:00:00.000 F/libc    : an older crash\n")
    fake.phone.configure(instrumentation_fault=fault)
    with pytest.raises(JobError, match=reason) as raised:
        device.run_job("", tmp_path, 60)
    assert "older" not in str(raised.value)


def test_an_app_that_hangs_is_stopped(device, fake, tmp_path):
    device.prepare()
    fake.phone.configure(instrumentation_fault="hang")
    with pytest.raises(JobError, match=r"did not finish in 0\.5 s"):
        device.run_job("", tmp_path, 0.5)
    assert fake.phone.commands("am", "force-stop", PACKAGE)


def test_an_app_that_was_uninstalled_meanwhile(device, tmp_path):
    with pytest.raises(JobError, match="could not start: Unable to find instrumentation info"):
        device.run_job("", tmp_path, 60)


def test_damaged_results_are_refused(fake, run_suite, tmp_path):
    fake.phone.configure(content_damage="flip")
    result = run_suite(fake)
    assert result.exit_code == 1 and "arrived damaged" in result.output, result.output
    assert not list((tmp_path / "out").rglob("*.etdump"))


@pytest.mark.parametrize("name", ["../escape", "/etc/escape", "."])
def test_a_device_cannot_name_a_file_outside_its_results(tmp_path, name):
    with pytest.raises(etprof.EtprofError, match="outside"):
        inside(tmp_path, name)


def test_devices_run_in_parallel_and_failing_ones_do_not_stop_the_rest(
    fake, plug_in, run_suite, tmp_path
):
    full, cut, absent = plug_in(), plug_in(), plug_in()
    full.phone.configure(install_failure="INSTALL_FAILED_INSUFFICIENT_STORAGE")
    cut.services.cut_push_after = -1
    absent.unplug()
    # Each first command waits for the other's, so this ends only if they overlap.
    both = threading.Barrier(2, timeout=120)
    for each in (fake, full):
        each.services.before_next = both.wait
    result = run_suite(full, cut, absent, fake)
    assert isinstance(result.exception, etprof.EtprofError) and not both.broken, result.output
    for reason in ("INSUFFICIENT_STORAGE", "connection was lost", "cannot connect"):
        assert reason in str(result.exception)
    passed = [
        suite.get("name")
        for suite in ElementTree.parse(tmp_path / "junit.xml").iter("testsuite")
        if suite.get("errors") == suite.get("failures") == "0"
    ]
    assert len(passed) == 1 and fake.address in passed[0]
    assert len(list((tmp_path / "out").rglob("*.etdump"))) == 1
