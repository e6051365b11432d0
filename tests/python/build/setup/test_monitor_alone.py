import pytest

from etprof._base.project import VERSION
from etprof._build.toolchain import executorch, native
from support.in_process import run_etprof


def test_the_monitor_is_built_and_published_with_no_compiler_and_no_executorch(
    tmp_path, monkeypatch
):
    for module, name in ((native, "compiler"), (native, "cmake"), (executorch, "wheel")):
        monkeypatch.setattr(module, name, lambda *_, name=name: pytest.fail(f"{name} was needed"))
    result = run_etprof("build", "--monitor", "--publish", tmp_path)
    assert result.returncode == 0, result.stderr
    assert f"etprof-monitor-{VERSION}.aar\nMaven repository: {tmp_path}" in result.stdout
    assert {file.name for file in tmp_path.rglob("*.aar")} == {
        f"etprof-monitor-{VERSION}.aar",
        f"etprof-monitor-firebase-{VERSION}.aar",
    }
