import os
from contextlib import ExitStack, closing

import pytest

from devices.fake_device import FakeDevice
from devices.fake_server import FakeServer
from devices.phone import Phone
from devices.real_adbd import Island
from etprof._build import android, android_native
from etprof._build.gradle import gradle_dir, run_gradle
from etprof._build.host import build_host
from etprof._devices.adb.discovery import find
from etprof._devices.adb.keys import user_keys
from etprof._devices.android import AndroidDevice


@pytest.fixture
def teardown():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def plug_in(teardown):
    """Makes fake devices."""

    def plug_in():
        user_keys()
        device = FakeDevice(teardown.enter_context(closing(Phone())))
        teardown.callback(device.unplug)
        return device

    return plug_in


@pytest.fixture
def fake(plug_in):
    return plug_in()


@pytest.fixture
def link(fake):
    with closing(find(fake.address)) as link:
        yield link


@pytest.fixture
def device(link):
    return AndroidDevice(link)


@pytest.fixture
def server(teardown, monkeypatch):
    server = FakeServer(teardown.enter_context(closing(Phone())))
    teardown.callback(server.unplug)
    monkeypatch.setenv("ANDROID_ADB_SERVER_PORT", str(server.port))
    return server


@pytest.fixture
def use_build(tmp_path, monkeypatch):
    """Replaces the Android build with made-up files, for tests in which no app runs."""

    def use_build(abis=("arm64-v8a",)):
        apk = tmp_path / "app.apk"
        apk.write_bytes(os.urandom(5000))
        build = android.AndroidBuild(None, apk, None, abis, executor_runners={}, missing=())
        monkeypatch.setattr(android_native, "buildable_abis", lambda: abis)
        monkeypatch.setattr(android, "build_android", lambda: build)
        return build

    return use_build


@pytest.fixture(scope="module")
def island(tmp_path_factory):
    with closing(Island(tmp_path_factory.mktemp("island"))) as island:
        yield island


@pytest.fixture
def phone(island):
    """An arm64 phone behind the real adbd, with no JVM."""
    with closing(Phone()) as phone:
        phone.run_programs()
        phone.address = island.start_adbd(phone)
        yield phone


@pytest.fixture(scope="session")
def jvm():
    """The settings with which a test device runs apps."""
    host = build_host()
    run_gradle(["standInsJar"])
    stand_ins = gradle_dir() / "unshipped" / "standIns.jar"
    return {"java": str(host.java), "classpath": f"{stand_ins}{os.pathsep}{host.classpath}"}
