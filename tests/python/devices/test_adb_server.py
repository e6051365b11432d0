import subprocess
import threading

import pytest

from etprof import EtprofError
from etprof._devices.adb.discovery import find
from etprof._devices.adb.errors import LinkError, UnauthorizedError
from etprof._devices.android import attached_phones

FILE = "/data/local/tmp/file"


@pytest.fixture(autouse=True)
def no_program_is_started(monkeypatch):
    """Other clients start a server, by running adb, when none answers."""
    monkeypatch.setattr(subprocess, "Popen", lambda *words, **_: pytest.fail(f"started {words}"))


@pytest.fixture
def held(server):
    server.states["R58M"] = "device"
    (server.services.phone.tmp / "file").write_bytes(bytes(1 << 20))
    return server


def test_no_server_is_started_when_none_runs():
    assert attached_phones() == []


def test_no_server_is_started_when_it_stops_in_mid_session(held, tmp_path):
    link = find("R58M")
    held.unplug()
    with pytest.raises(LinkError, match="R58M: the adb server cannot reach"):
        link.pull(FILE, tmp_path / "file")


def test_an_address_that_the_server_has_paired_with_goes_through_it(held, fake, tmp_path):
    fake.greeting = "tls"
    held.states[fake.address] = "device"
    find(fake.address).pull(FILE, tmp_path / "file")
    assert (tmp_path / "file").stat().st_size == 1 << 20


def test_unusable_phones_are_left_out_with_the_reason(held, capsys):
    held.states |= {"emulator-5554": "offline", "X1": "no permissions (missing udev rules?)"}
    assert [device.name for device in attached_phones()] == ["R58M"]
    said = capsys.readouterr().err
    assert "emulator-5554: the adb server lists it as offline" in said and "udev" in said


def test_a_named_phone_that_is_offline(held, tmp_path):
    held.states["R58M"] = "offline"
    with pytest.raises(LinkError, match=r"R58M: .*device offline"):
        find("R58M").pull(FILE, tmp_path / "file")


def test_the_prompt_is_waited_for(held, tmp_path, capsys):
    held.states["R58M"] = "unauthorized"
    with pytest.raises(UnauthorizedError):
        find("R58M", approval_wait=0.1).pull(FILE, tmp_path / "file")
    assert "accept the prompt on the phone" in capsys.readouterr().err
    threading.Timer(0.3, held.states.update, [{"R58M": "device"}]).start()
    find("R58M").pull(FILE, tmp_path / "file")
    assert (tmp_path / "file").exists()


def test_transfers_cut_behind_the_server(held, tmp_path):
    held.services.cut_pull_after = held.services.cut_push_after = 100_000
    with pytest.raises(LinkError, match="connection was lost"):
        find("R58M").pull(FILE, tmp_path / "file")
    with pytest.raises(LinkError, match="connection was lost"):
        find("R58M").push(b"x" * (2 << 20), FILE)
    assert not list(tmp_path.iterdir())
    assert (held.services.phone.tmp / "file").read_bytes() == bytes(1 << 20)


@pytest.mark.parametrize("port", ["abc", "0", "70000", "-1"])
def test_a_bad_port_variable(monkeypatch, port):
    monkeypatch.setenv("ANDROID_ADB_SERVER_PORT", port)
    with pytest.raises(EtprofError, match=f"ANDROID_ADB_SERVER_PORT is '{port}'"):
        attached_phones()


@pytest.mark.parametrize(
    "answer", [b"HTTP/1.1 400\r\n", b"", b"OK", b"OKAYzzzz", b"OKAY0010R58M", b"FAIL0002no"]
)
def test_something_else_on_the_servers_port(server, monkeypatch, answer):
    monkeypatch.setattr(
        server, "converse", lambda caller: (caller.recv(64), caller.sendall(answer))
    )
    with pytest.raises(LinkError, match=f"port {server.port} does not answer like an adb server"):
        attached_phones()
