import os
import subprocess
import sys
from contextlib import closing

import pytest

from devices import fake_usb
from devices.fake_usb import UsbPhone
from etprof._devices.adb.discovery import find
from etprof._devices.adb.errors import LinkError, LinkTimeoutError
from etprof._devices.android import attached_phones
from support.paths import ROOT

TRANSPORT = "adb_shell.transport.usb_transport"


@pytest.fixture
def usb(fake, monkeypatch):
    """One phone on a mock bus."""
    monkeypatch.setitem(sys.modules, "usb1", fake_usb)
    monkeypatch.setitem(sys.modules, TRANSPORT, None)
    monkeypatch.delitem(sys.modules, TRANSPORT)
    monkeypatch.setattr(fake_usb, "bus", [UsbPhone("R58M", fake.port)])
    monkeypatch.delenv("ADB_USB")
    return fake_usb.bus[0]


def test_a_phone_on_usb_is_found_and_described(usb):
    [device] = attached_phones()
    with closing(device):
        assert (device.name, device.describe().model) == ("R58M", "Stand-in 8")


def test_adb_usb_0_turns_the_search_off(usb, monkeypatch):
    monkeypatch.setenv("ADB_USB", "0")
    assert attached_phones() == []


def test_partial_writes_and_whole_packets_arrive(usb, fake, tmp_path):
    fake.max_payload = 128 * 1024
    content = os.urandom(1 << 20)
    with closing(find("R58M")) as link:
        link.push(content, "/data/local/tmp/model")
        link.pull("/data/local/tmp/model", tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == content


def test_a_pulled_cable_and_a_time_out(usb, fake):
    fake.services.cut_push_after = 100_000
    with closing(find("R58M")) as link:
        with pytest.raises(LinkError, match=r"R58M: the connection was lost \(LIBUSB_ERROR_NO"):
            link.push(bytes(1 << 20), "/data/local/tmp/model")
        with pytest.raises(LinkTimeoutError):
            link.run(["sleep", "30"], timeout=0.2)


def test_a_busy_phone_is_explained(usb):
    usb.is_busy = True
    with pytest.raises(LinkError, match=r"R58M: .* busy.*adb server.*ANDROID_ADB_SERVER_PORT"):
        find("R58M").run(["true"])


def test_a_phone_that_the_server_holds_is_reached_through_it(usb, server, tmp_path):
    usb.is_busy = True
    server.states["R58M"] = "device"
    (server.services.phone.tmp / "file").write_text("through the server")
    assert [device.name for device in attached_phones()] == ["R58M"]
    find("R58M").pull("/data/local/tmp/file", tmp_path / "file")
    assert (tmp_path / "file").read_text() == "through the server"
    assert set(server.requests) == {"host:devices", "host:transport:R58M", "sync:"}


def test_a_phone_that_we_may_not_open_is_explained(usb):
    usb.is_permitted = False
    [device] = attached_phones()
    with pytest.raises(LinkError, match=r"usb-1\.4: .*ACCESS.*udev"):
        device.describe()


def test_tcp_works_where_libusb_cannot_start(fake, tmp_path):
    (tmp_path / "usb1.py").write_text(
        "CLASS_VENDOR_SPEC = 255\ndef USBContext(): raise Exception('LIBUSB_ERROR_OTHER')"
    )
    paths = os.pathsep.join(map(str, [tmp_path, ROOT / "python_harness"]))
    listing = subprocess.check_output(
        [sys.executable, "-m", "etprof", "devices", fake.address],
        env={**os.environ, "PYTHONPATH": paths, "ADB_USB": "1"},
        text=True,
    )
    assert "Stand-in 8" in listing
