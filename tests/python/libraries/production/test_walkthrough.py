import os
import re
import subprocess
import sys

from etprof._build.toolchain.java import jdk_home
from support.paths import ROOT

SCRIPT = ROOT / "examples" / "production" / "walkthrough.py"


def claims_of(*arguments):
    result = subprocess.run(
        [sys.executable, SCRIPT, *arguments],
        env={**os.environ, "PYTHONPATH": ROOT / "python_harness", "JAVA_HOME": jdk_home()},
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "local-token" not in result.stdout + result.stderr
    claims = set(re.findall(r"^ok: (.*)", result.stdout, re.MULTILINE))
    assert claims >= {
        "the next launch fails once more, retries and succeeds",
        "no uploaded run is under the threshold",
        "disable stops it",
        "the expiry alone stops it",
        "and that took no fetch",
    }
    return claims


def test_from_enable_to_the_slow_operator_and_off_again(tmp_path):
    assert "and names the operator: native_call_mm.out" in claims_of(tmp_path / "new")


def test_with_the_monitor_alone_from_enable_to_a_fleet_page(tmp_path):
    claims = claims_of("--monitor", tmp_path / "new")
    assert claims >= {"and names their inputs", "the fleet's page is fleet.html"}
