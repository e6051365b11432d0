import pytest

from etprof import EtprofError
from etprof._devices.adb.control import parse_reply
from support.tools import assert_refused, etprof

APP = "com.example.shop"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["a.b; echo hi"], ["not an application id"]),
        ([APP, "--seconds", "0"], ["--seconds is 0"]),
        ([APP, "--seconds", "nan"], ["--seconds is nan"]),
        ([APP, "--seconds", "3601"], ["to 3600"]),
        ([APP, "--seconds", "5", "--existing"], ["takes no --seconds"]),
        ([APP, "--device", "host"], ["needs a phone"]),
        ([APP, "-o", "."], ["is a folder"]),
        ([APP, "-o", "-"], ["Name a file"]),
        ([APP, "-o", "app.html"], ["names the trace"]),
        ([APP], ["none was found", "No adb server"]),
    ],
)
def test_bad_arguments(tmp_path, arguments, words):
    assert_refused(etprof("capture", *arguments, cwd=tmp_path), *words)
    assert not list(tmp_path.iterdir())


def test_several_phones_need_a_choice(server):
    server.states |= {"R58M": "device", "emulator-5554": "device"}
    assert_refused(etprof("capture", APP), "R58M, emulator-5554", "--device")


def test_an_unwritable_path_is_refused_before_recording(fake, tmp_path):
    (tmp_path / "file").touch()
    result = etprof("capture", APP, "--device", fake.address, "-o", tmp_path / "file" / "trace")
    assert_refused(result, "cannot write")
    assert not fake.phone.commands()


@pytest.mark.parametrize("reply", [b"", b"Result: null\n", b"etprof=1&size=0", b"\xff\0" * 99])
def test_a_reply_from_something_else(reply):
    with pytest.raises(EtprofError, match="not from etprof's control endpoint"):
        parse_reply("phone: app", reply)
