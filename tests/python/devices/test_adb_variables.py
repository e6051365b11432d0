"""The variables that adb reads mean the same to etprof."""

import os
import socket
import sys
import threading

import pytest

from etprof import EtprofError
from etprof._devices.adb import usb
from etprof._devices.adb.server_address import TcpAddress, UnixAddress, server_address
from etprof._devices.adb.sockets import receive
from etprof._devices.capture import choose_phone
from etprof._devices.select import select_devices


def chosen(*names):
    return [device.name for device in select_devices(names).devices]


@pytest.fixture
def two_phones(server):
    server.states |= {"R58M": "device", "emulator-5554": "device"}
    return server


def test_android_serial_chooses_unless_a_device_is_named(two_phones, monkeypatch):
    assert chosen() == ["R58M", "emulator-5554"]
    monkeypatch.setenv("ANDROID_SERIAL", "emulator-5554")
    assert chosen() == chosen("android") == [choose_phone("android").name] == ["emulator-5554"]
    assert chosen("R58M", "host") == ["R58M", "host"]


def test_an_absent_android_serial_means_neither_another_phone_nor_the_host(two_phones, monkeypatch):
    monkeypatch.setenv("ANDROID_SERIAL", "GONE")
    with pytest.raises(EtprofError, match=r"ANDROID_SERIAL=GONE: no such device.*R58M"):
        chosen()


@pytest.mark.parametrize("form", ["tcp:{}", "tcp:localhost:{}", " tcp:127.0.0.1:{}\r"])
def test_the_socket_outranks_the_port(two_phones, monkeypatch, form):
    monkeypatch.setenv("ANDROID_ADB_SERVER_PORT", "unread")
    monkeypatch.setenv("ADB_SERVER_SOCKET", form.format(two_phones.port))
    assert chosen() == ["R58M", "emulator-5554"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has abstract sockets")
def test_a_server_on_a_unix_socket(two_phones, monkeypatch):
    name = f"etprof-test-{os.urandom(8).hex()}"
    monkeypatch.setenv("ADB_SERVER_SOCKET", f"localabstract:{name}")

    def answer_once():
        with listener.accept()[0] as connection:
            two_phones.converse(connection)

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"\0{name}")
        listener.listen()
        threading.Thread(target=answer_once, daemon=True).start()
        assert chosen() == ["R58M", "emulator-5554"]


@pytest.mark.parametrize(
    ("variables", "address"),
    [
        (
            {"ANDROID_ADB_SERVER_ADDRESS": "lab", "ANDROID_ADB_SERVER_PORT": "7"},
            TcpAddress("lab", 7),
        ),
        ({"ADB_SERVER_SOCKET": "tcp:[fe80::1]:7"}, TcpAddress("fe80::1", 7)),
        ({"ADB_SERVER_SOCKET": "localfilesystem:/a b/adb"}, UnixAddress("/a b/adb")),
    ],
)
def test_addresses_are_read_as_adb_reads_them(monkeypatch, variables, address):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert server_address() == address


@pytest.mark.parametrize("spec", ["7", "tcp:", "tcp:lab", "tcp:lab:70000", "vsock:3:7", "local:"])
def test_a_socket_that_cannot_be_used_is_named(monkeypatch, spec):
    monkeypatch.setenv("ADB_SERVER_SOCKET", spec)
    with pytest.raises(EtprofError, match=f"ADB_SERVER_SOCKET is '{spec}'"):
        server_address()


def test_another_computers_server_is_the_only_place_that_is_searched(server, monkeypatch):
    monkeypatch.setattr(TcpAddress, "is_remote", True)
    monkeypatch.setattr(usb, "attached", lambda: pytest.fail("USB was searched"))
    server.states["R58M"] = "device"
    assert chosen() == ["R58M"]
    server.unplug()
    with pytest.raises(EtprofError, match=f"Cannot reach the adb server on port {server.port}"):
        chosen()


def test_a_long_wait_is_made_of_short_calls_so_that_windows_sees_ctrl_c():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        threading.Timer(0.7, theirs.sendall, [b"late"]).start()
        assert receive(ours, 4, 600) == b"late"
        assert ours.gettimeout() <= 0.5
        with pytest.raises(TimeoutError):
            receive(ours, 4, 0.01)
