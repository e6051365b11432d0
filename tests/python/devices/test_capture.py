"""`capture`, against a release app's real control endpoint on the fake device."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import closing

import pytest

from devices.fake_device import FakeDevice
from devices.phone import APP, Phone
from etprof import EtprofError, read
from etprof._devices import capture
from etprof._devices.adb.control import ask, parse_reply
from etprof._devices.adb.errors import LinkError, TransferError
from etprof._devices.adb.keys import user_keys
from support.paths import MODELS, ROOT
from support.tools import assert_refused, etprof, heed_ctrl_c


@pytest.fixture(scope="module")
def running(jvm):
    with closing(Phone()) as phone:
        phone.configure(**jvm)
        phone.add_release_app()
        phone.open_app(MODELS / "mixed_xnnpack.pte")
        yield phone


@pytest.fixture
def fake(running):
    """One app process serves these tests in turn, which also shows that none of them harms it."""
    user_keys()
    device = FakeDevice(running)
    yield device
    device.unplug()
    running.configure(content_damage=None)
    running.add_release_app()
    for line in ("enable", "disable", "clear"):
        running.ask_app(line)


def is_enabled(fake):
    return json.loads(fake.phone.ask_app("is-enabled"))


def runs_kept(fake):
    return int(fake.phone.ask_app("runs-kept"))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def while_recording(monkeypatch, fake, action):
    """Replace the wait with one for a run, and then `action`."""

    def wait(description, seconds):
        wait_until(lambda: runs_kept(fake) > 0)
        action()

    monkeypatch.setattr(capture, "_wait", wait)


def test_ctrl_c_keeps_what_was_recorded_and_leaves_profiling_off(fake, tmp_path):
    with subprocess.Popen(
        [
            sys.executable,
            "-m",
            "etprof",
            "capture",
            APP,
            "--device",
            fake.address,
            "--seconds",
            "600",
        ],
        env={**os.environ, "PYTHONPATH": str(ROOT / "python_harness")},
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=heed_ctrl_c,
    ) as process:
        assert "Recording" in process.stderr.readline()
        wait_until(lambda: runs_kept(fake) > 1)
        process.send_signal(signal.SIGINT)
        printed, _ = process.communicate()
    assert process.returncode == 0
    assert len(read(tmp_path / printed.strip()).runs) > 1
    assert (is_enabled(fake), runs_kept(fake)) == (False, 0)


def test_a_second_ctrl_c_leaves_profiling_off_too(fake, link, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(capture, "_wait", interrupt)
    monkeypatch.setattr(capture, "_collect", interrupt)
    with pytest.raises(KeyboardInterrupt):
        capture.record(link, APP, 600)
    assert not is_enabled(fake)


def test_with_the_phone_gone_profiling_ends_by_itself(fake, link, monkeypatch, tmp_path):
    while_recording(monkeypatch, fake, fake.unplug)
    with pytest.raises(LinkError, match=r"ends by itself.*--existing"):
        capture.record(link, APP, 1)
    wait_until(lambda: not is_enabled(fake))
    again = FakeDevice(fake.phone)
    result = etprof("capture", APP, "--existing", "--device", again.address, "-o", tmp_path / "t")
    again.unplug()
    assert result.returncode == 0 and len(read(tmp_path / "t").runs) == runs_kept(fake) > 0


def test_a_link_cut_in_mid_copy_is_tried_again(fake, link, monkeypatch):
    while_recording(monkeypatch, fake, lambda: None)
    fake.services.cut_output_of = "/v1/read"
    reply = capture.record(link, APP, 600)
    assert fake.services.cut_output_of is None
    assert len(read(reply.trace).runs) == reply.runs_kept > 0


def test_a_link_cut_as_it_starts_leaves_profiling_off(fake, link):
    fake.services.cut_output_of = "/v1/enable"
    with pytest.raises(LinkError):
        capture.record(link, APP, 600)
    assert not is_enabled(fake)


@pytest.mark.parametrize("damage", ["cut", "flip"])
def test_size_and_hash_are_checked(fake, link, monkeypatch, damage):
    while_recording(monkeypatch, fake, lambda: wait_until(lambda: runs_kept(fake) > 3))
    fake.phone.configure(content_damage=damage)
    with pytest.raises(TransferError, match="arrived damaged"):
        capture.record(link, APP, 600)
    assert not is_enabled(fake)


def test_the_apps_own_capture_is_read_but_never_replaced(fake, link, tmp_path):
    fake.phone.ask_app("enable")
    wait_until(lambda: runs_kept(fake) > 0)
    (tmp_path / "t").write_text("old")
    refused = etprof("capture", APP, "--device", fake.address, "-o", tmp_path / "t")
    assert_refused(refused, APP, "own capture comes first", "--existing")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    assert capture.read_existing(link, APP).owner == "app" and is_enabled(fake)

    fake.phone.ask_app("disable")
    with pytest.raises(EtprofError, match="own capture comes first"):
        capture.record(link, APP, 1)
    trace = capture.read_existing(link, APP).trace
    assert trace == fake.phone.ask_app("data") and {0x0A, 0x0D} <= set(trace)


def test_a_capture_that_the_app_starts_meanwhile_is_left_alone(fake, link, monkeypatch):
    while_recording(monkeypatch, fake, lambda: fake.phone.ask_app("enable"))
    with pytest.raises(EtprofError, match="another capture has replaced it"):
        capture.record(link, APP, 600)
    assert is_enabled(fake)


def test_a_second_capture_does_not_disturb_the_first(fake, link):
    ask(link, APP, "enable", id="first", seconds="600")
    with pytest.raises(EtprofError, match="another capture over adb is recording"):
        capture.record(link, APP, 1)
    assert ask(link, APP, "status").enabled


def test_existing_with_nothing_captured(link):
    with pytest.raises(EtprofError, match=r"holds no capture.*Leave out --existing"):
        capture.read_existing(link, APP)


def test_apps_that_cannot_be_captured(fake, link):
    with pytest.raises(EtprofError, match=r"com\.example\.absent is not installed"):
        capture.record(link, "com.example.absent", 1)
    fake.phone.add_release_app(lambda lines: lines.replace('exported="true"', 'exported="false"'))
    with pytest.raises(EtprofError, match=r"not exported.*<provider>"):
        capture.record(link, APP, 1)
    fake.phone.add_release_app(lambda lines: "")
    with pytest.raises(EtprofError, match="has not opted in"):
        capture.record(link, APP, 1)


def test_an_app_that_was_not_running_and_runs_no_model(plug_in, jvm):
    fake = plug_in()
    fake.phone.configure(**jvm)
    fake.phone.add_release_app()
    result = etprof("capture", APP, "--device", fake.address, "--seconds", "0.1", "-o", os.devnull)
    assert_refused(result, "was not running", "ran no model")


def test_an_app_that_dies_meanwhile(plug_in, jvm, monkeypatch):
    fake = plug_in()
    fake.phone.configure(**jvm)
    fake.phone.add_release_app()
    monkeypatch.setattr(capture, "_wait", lambda *_: fake.phone.ask_app("kill"))
    with (
        closing(capture.choose_phone(fake.address)) as link,
        pytest.raises(EtprofError, match="process has restarted"),
    ):
        capture.record(link, APP, 600)


def test_replies_of_version_1_stay_readable():
    reply = parse_reply("sample", (ROOT / "tests/formats/control_reply/v1.bin").read_bytes())
    assert (reply.owner, reply.enabled, reply.runs_dropped) == ("adb", False, 0)
    assert len(read(reply.trace).runs) == reply.runs_kept > 0
