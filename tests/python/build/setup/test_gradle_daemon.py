"""Gradle's daemon, with a JDK, a Gradle home and a cache that belong to the test."""

import os
import shutil
import signal
import subprocess
from contextlib import suppress

import pytest

from etprof._build.gradle import gradle_environment
from etprof._build.toolchain import java


@pytest.fixture
def daemons(tmp_path):
    """A function that gives the process ids of the daemons that the test has started."""

    def started():
        logs = tmp_path.rglob("daemon-*.out.log")
        return {int(log.name.split(".")[0].removeprefix("daemon-")) for log in logs}

    yield started
    for pid in started():
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)


def test_a_jdk_that_was_updated_in_place_gets_a_new_daemon(tmp_path, monkeypatch, daemons):
    gradle, jdk, project = java.gradle(), tmp_path / "jdk", tmp_path / "project"
    unused = shutil.ignore_patterns("jmods", "src.zip", "man", "docs", "legal")
    shutil.copytree(java.jdk_home(), jdk, ignore=unused, ignore_dangling_symlinks=True)
    project.mkdir()
    (project / "settings.gradle").touch()
    (project / "gradle.properties").write_text("org.gradle.jvmargs=-XX:TieredStopAtLevel=1\n")
    monkeypatch.setenv("JAVA_HOME", str(jdk))
    monkeypatch.setenv("GRADLE_USER_HOME", str(tmp_path / "gradle-home"))
    monkeypatch.setenv("ETPROF_CACHE", str(tmp_path / "Jo's cache"))

    def daemons_after_a_build():
        environment = {**os.environ, **gradle_environment()}
        subprocess.run(
            [gradle, "--offline", "--quiet", "help"], cwd=project, env=environment, check=True
        )
        return len(daemons())

    assert [daemons_after_a_build(), daemons_after_a_build()] == [1, 1]
    with (jdk / "release").open("a") as release:
        release.write('IMPLEMENTOR_VERSION="the next update"\n')
    assert daemons_after_a_build() == 2
    shutil.rmtree(jdk)
