import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from etprof import EtprofError
from etprof._devices.adb import direct
from etprof._devices.adb.discovery import find
from etprof._devices.adb.errors import LinkError, UnauthorizedError
from etprof._devices.adb.keys import user_keys


def test_wireless_debugging_offers_the_other_routes(link, fake):
    fake.greeting = "tls"
    with pytest.raises(LinkError, match=r"adb server .*`adb connect .* USB.*`adb tcpip"):
        link.run(["true"])


@pytest.mark.parametrize(
    "greeting", [b"HTTP/1.1 400 Bad Request\r\n\r\n", b"SSH-2.0-OpenSSH\r\n", b"?", b"", None]
)
def test_a_port_that_is_not_adb(link, fake, monkeypatch, greeting):
    monkeypatch.setattr(direct, "HANDSHAKE_TIMEOUT", 0.3)
    fake.greeting = greeting
    with pytest.raises(LinkError, match=f"{fake.address}: this is not an adb port"):
        link.run(["true"])


def test_a_closed_port(link, fake):
    fake.unplug()
    with pytest.raises(LinkError, match="cannot connect: Connection refused"):
        link.run(["true"])


@pytest.mark.parametrize("name", ["R58M12345", "127.0.0.1:0", "127.0.0.1:99999", "127.0.0.1:x"])
def test_a_name_that_is_no_device_says_where_we_looked(name):
    port = os.environ["ANDROID_ADB_SERVER_PORT"]
    with pytest.raises(LinkError, match=f"no such device.* port {port}.*ADB_USB=0"):
        find(name)


def test_a_prompt_that_nobody_accepts(fake, capsys):
    fake.knows_key = False
    with (
        closing(find(fake.address, approval_wait=0.2)) as link,
        pytest.raises(UnauthorizedError, match="accept the prompt on the phone"),
    ):
        link.run(["true"])
    assert "accept the prompt on the phone" in capsys.readouterr().err


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ANDROID_USER_HOME", str(tmp_path / "not read by adb"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    return tmp_path / ".android"


def test_the_users_own_key_is_used_as_it_is_even_with_no_public_half(fake, link, home):
    home.mkdir()
    (home / "adbkey").write_bytes(fake.key_path.read_bytes())
    link.run(["true"])
    assert fake.prompts == 0
    assert [path.name for path in home.iterdir()] == ["adbkey"]


def test_vendor_keys_are_tried_too(fake, link, home, monkeypatch):
    monkeypatch.setenv("ADB_VENDOR_KEYS", str(fake.key_path))
    link.run(["true"])
    assert fake.prompts == 0


def test_phones_that_connect_at_once_share_one_new_private_key(home):
    with ThreadPoolExecutor() as pool:
        offered = set(pool.map(lambda _: user_keys()[0].GetPublicKey().split()[0], range(4)))
    assert offered == {(home / "adbkey.pub").read_bytes().split()[0]}
    assert (home / "adbkey").stat().st_mode & 0o077 == 0


def test_a_damaged_key_is_named_and_kept(home):
    home.mkdir()
    (home / "adbkey").write_text("junk")
    with pytest.raises(EtprofError, match="adbkey: not an adb key"):
        user_keys()
    assert (home / "adbkey").read_text() == "junk"
