"""What a job starts, and what it leaves."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from etprof._build import host as host_build
from support.in_process import run_etprof
from support.paths import MODELS, ROOT


def processes_working_in(folder):
    return [cwd for cwd in Path("/proc").glob("[0-9]*/cwd") if str(folder) in _target(cwd)]


def _target(link):
    try:
        return str(link.readlink())
    except OSError:
        return ""


@pytest.mark.usefixtures("host")
def test_sigterm_leaves_no_process_and_no_folder(runtime, tmp_path):
    temporary = tmp_path / "tmp"
    temporary.mkdir()
    command = [sys.executable, "-m", "etprof", "profile", MODELS / "encoder_cpu.pte"]
    env = {**os.environ, "PYTHONPATH": str(ROOT / "python_harness"), "TMPDIR": str(temporary)}
    with subprocess.Popen(
        [*command, "--runs", "1000000", "--runtime", runtime], env=env
    ) as harness:
        while not processes_working_in(temporary):
            assert harness.poll() is None
            time.sleep(0.1)
        time.sleep(0.1)  # Python cannot stop a child that it is still starting
        harness.terminate()
        assert harness.wait(60) == 128 + signal.SIGTERM
    assert processes_working_in(temporary) == []
    assert list(temporary.iterdir()) == []


def test_the_native_runtime_is_built_without_java_and_only_once(monkeypatch, tmp_path):
    asked = []
    folder = host_build.build_programs().parent
    monkeypatch.setattr(host_build, "current_host_build", lambda: None)
    monkeypatch.setattr(host_build, "build_dir", lambda: tmp_path)
    monkeypatch.setattr("etprof._build.native.native_dir", lambda _: folder)
    monkeypatch.setattr("etprof._devices.host.build_host", lambda: pytest.fail("Gradle was used"))
    monkeypatch.setattr(
        "etprof._build.native.build_native", lambda _, defines: asked.append(defines)
    )
    result = run_etprof("profile", MODELS / "add.pte", "--runtime", "NATIVE", "--runs", 3)
    assert "native runtime" in " ".join(result.stdout.split())
    host_build.build_programs()
    assert asked == [{"ETPROF_JNI": "OFF"}]


def test_the_default_runtime_is_native():
    result = run_etprof("profile", MODELS / "add.pte", "--device", "host", "--runs", 3)
    assert "native runtime" in " ".join(result.stdout.split())
