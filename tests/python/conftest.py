import socket
from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("support")
pytest_plugins = ["support.fixtures"]

settings.register_profile("etprof", derandomize=True, deadline=None, database=None)
settings.load_profile("etprof")


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: while it is open, its event loop keeps others from running."""
    from support.browser import chromium

    with chromium() as started:
        yield started


@pytest.fixture(scope="session", autouse=True)
def no_real_phones(tmp_path_factory):
    """Keep every test away from the user's phones, adb keys and adb server.

    The server's port is one that we hold, and on which nothing listens.
    """
    with socket.socket() as holder, pytest.MonkeyPatch.context() as patch:
        holder.bind(("127.0.0.1", 0))
        patch.setenv("ANDROID_ADB_SERVER_PORT", str(holder.getsockname()[1]))
        patch.setenv("ADB_USB", "0")
        for name in [
            "ADB_VENDOR_KEYS",
            "ADB_SERVER_SOCKET",
            "ANDROID_SERIAL",
            "ANDROID_ADB_SERVER_ADDRESS",
        ]:
            patch.delenv(name, raising=False)
        # adb's key is in ~/.android, so the tests get a home that links to everything else.
        home = tmp_path_factory.mktemp("home")
        for entry in Path.home().iterdir():
            if entry.name != ".android":
                (home / entry.name).symlink_to(entry)
        patch.setenv("HOME", str(home))
        patch.setenv("USERPROFILE", str(home))
        yield


@pytest.fixture(autouse=True)
def usual_terminal(monkeypatch):
    """Tables are as wide as the terminal, and tests must not depend on the one that runs them."""
    monkeypatch.setenv("COLUMNS", "100")
