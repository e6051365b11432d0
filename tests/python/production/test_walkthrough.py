import os
import subprocess
import sys

from etprof._build.host import build_host
from support.paths import ROOT


def test_from_enable_to_the_slow_operator_and_off_again(tmp_path):
    java_home = build_host().java.parents[1]
    result = subprocess.run(
        [sys.executable, ROOT / "examples" / "production" / "walkthrough.py", tmp_path / "new"],
        env={**os.environ, "PYTHONPATH": ROOT / "python_harness", "JAVA_HOME": java_home},
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, result.stdout + result.stderr
    for claim in (
        "the next launch fails once more, retries and succeeds",
        "no uploaded run is under the threshold",
        "and names the operator: native_call_mm.out",
        "disable stops it",
        "the expiry alone stops it",
        "and that took no fetch",
    ):
        assert f"ok: {claim}\n" in result.stdout
    assert "local-token" not in result.stdout + result.stderr
