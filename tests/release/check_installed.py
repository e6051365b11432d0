"""Check the installed wheel on this system. It needs only the Python in which that is installed."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

TESTS = Path(__file__).resolve().parents[1]
MODEL = TESTS / "models" / "mixed_xnnpack.pte"
TRACE = TESTS / "traces" / "runtime" / "mixed_xnnpack.etdump"


def check(folder, env):
    def etprof(*arguments):
        command = [sys.executable, "-m", "etprof", *map(str, arguments)]
        return subprocess.check_output(command, cwd=folder, env=env, encoding="utf-8")

    assert "cumsum" in etprof("report", TRACE, "--model", MODEL)
    etprof("report", TRACE, "-o", "página.html")
    assert "cumsum" in (folder / "página.html").read_text("utf-8")
    assert "forward" in etprof("inspect", MODEL)
    assert [each["name"] for each in json.loads(etprof("devices", "--format", "json"))] == ["host"]
    # This fetches and assembles all that would be pushed to a phone.
    etprof("build", "--bundle", "for a phone")
    assert (folder / "for a phone" / "libexecutorch.so").read_bytes().startswith(b"\x7fELF")
    if sys.platform != "win32":  # ExecuTorch has no libraries for Windows.
        assert "cumsum" in etprof("profile", MODEL, "--device", "host", "--runs", 3)


if __name__ == "__main__":
    with socket.socket() as unused, TemporaryDirectory() as scratch:
        # Nothing listens on this port, so no real phone is touched.
        unused.bind(("127.0.0.1", 0))
        no_phones = {"ADB_SERVER_SOCKET": f"tcp:{unused.getsockname()[1]}", "ADB_USB": "0"}
        check(Path(scratch), {**os.environ, **no_phones})
    print("The installed wheel works.")
