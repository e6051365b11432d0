import json
import os
import signal
import subprocess
import sys
import time

from support.checkout import copy_checkout
from support.paths import TRACES
from support.tools import assert_refused

REPORT = ["report", TRACES / "runtime" / "mixed_xnnpack.etdump", "--format", "json"]


def start(checkout, *arguments, **env):
    inherited = {name: value for name, value in os.environ.items() if name != "ETPROF_CACHE"}
    return subprocess.Popen(
        [sys.executable, checkout / "harness", *arguments],
        env={**inherited, **env},
        cwd=checkout.parent,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def finish(process):
    stdout, stderr = process.communicate(timeout=500)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def test_first_use_survives_a_kill_and_two_starts_at_once(tmp_path):
    checkout = copy_checkout(tmp_path / "my checkout")
    victim = start(checkout, *REPORT)
    while not any(checkout.glob(".harness/venv/lib/*/site-packages/numpy")):
        assert victim.poll() is None, victim.stderr.read()
        time.sleep(0.02)
    os.killpg(victim.pid, signal.SIGKILL)
    finish(victim)

    results = [finish(process) for process in [start(checkout, *REPORT) for _ in range(2)]]
    for result in results:
        assert result.returncode == 0, result.stderr
        assert json.loads(result.stdout)["runs"] == 5
    assert sum("Installing" in result.stderr for result in results) == 1

    # Reading a trace again needs no network and no program, and has fetched and built nothing.
    again = finish(start(checkout, *REPORT, PATH="", JAVA_HOME="", PIP_NO_INDEX="1"))
    assert (again.returncode, again.stderr, again.stdout) == (0, "", results[0].stdout)
    assert not (checkout / ".harness" / "tools").exists()
    assert not (checkout / "build").exists()


def test_no_network_is_explained(tmp_path):
    checkout = copy_checkout(tmp_path / "checkout")
    result = finish(start(checkout, "--version", PIP_NO_INDEX="1", PIP_FIND_LINKS=""))
    assert_refused(result, "pip failed", "network")
