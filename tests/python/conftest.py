import socket

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("support")

settings.register_profile("etprof", derandomize=True, deadline=None, database=None)
settings.load_profile("etprof")


@pytest.fixture(scope="session", autouse=True)
def private_adb_server_port():
    """Keep every test away from the user's adb server: hold a port on which nothing listens."""
    with socket.socket() as holder, pytest.MonkeyPatch.context() as patch:
        holder.bind(("127.0.0.1", 0))
        patch.setenv("ANDROID_ADB_SERVER_PORT", str(holder.getsockname()[1]))
        yield
