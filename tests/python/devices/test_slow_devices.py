"""These wait in real time, past adb-shell's 10 s time-outs, so they all run at once."""

import hashlib
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from etprof._devices.adb import tcp
from etprof._devices.adb.discovery import find
from etprof._devices.android import AndroidDevice
from etprof._devices.setup import Runtime, Setup


def an_install_that_is_silent_for_30_seconds_succeeds(fake):
    fake.phone.configure(install_seconds=30)
    with closing(AndroidDevice(find(fake.address))) as device:
        device.setup = Setup(Runtime.java)
        device.prepare()
    assert list(fake.phone.packages()) == ["dev.etprof.testapp"]


def a_key_approved_after_20_seconds_is_not_asked_about_again(fake):
    fake.knows_key, fake.approves_after = False, 20
    for _ in range(2):
        with closing(find(fake.address)) as link:
            assert link.run(["echo", "in"]).text == "in\n"
    assert fake.prompts == 1


def a_slow_reader_gets_all_of_100_megabytes(fake):
    fake.read_slowly()
    content = random.Random(0).randbytes(100_000_000)
    with closing(find(fake.address)) as link:
        link.push(content, "/data/local/tmp/model")
        digest = link.run(["sha1sum", "/data/local/tmp/model"], timeout=120).text.split()[0]
    assert digest == hashlib.sha1(content).hexdigest()


def test_slow_devices(plug_in, use_build, monkeypatch, capsys):
    connect = tcp.socket.create_connection

    def with_a_small_buffer(*arguments):
        """Loopback's own is so large that a write would never come up short."""
        connection = connect(*arguments)
        connection.setsockopt(tcp.socket.SOL_SOCKET, tcp.socket.SO_SNDBUF, 64 * 1024)
        return connection

    monkeypatch.setattr(tcp.socket, "create_connection", with_a_small_buffer)
    use_build()
    cases = (
        an_install_that_is_silent_for_30_seconds_succeeds,
        a_key_approved_after_20_seconds_is_not_asked_about_again,
        a_slow_reader_gets_all_of_100_megabytes,
    )
    with ThreadPoolExecutor(len(cases)) as pool:
        for running in [pool.submit(case, plug_in()) for case in cases]:
            running.result()
    assert capsys.readouterr().err.count("accept the prompt on the phone") == 1
