import subprocess

import pytest

from etprof._build.host import build_host
from support.tools import etprof


@pytest.fixture(scope="session")
def host():
    return build_host()


@pytest.fixture(scope="session")
def java_command(host):
    """The command that the docs give for a single-file program, under JNI's checks."""
    printed = etprof("classpath")
    assert printed.returncode == 0, printed.stderr
    documented = printed.stdout.strip()

    def command(source, *arguments, classpath=documented, flags=()):
        quick = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
        words = [host.java, "-Xcheck:jni", *quick, *flags, "-cp", classpath, source, *arguments]
        return list(map(str, words))

    return command


@pytest.fixture(scope="session")
def java(java_command):
    def run(*arguments, under=(), fails=False, **options):
        command = [*under, *java_command(*arguments, **options)]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)
        assert result.returncode == (1 if fails else 0), result.stdout + result.stderr
        assert "warning" not in result.stdout.lower()
        return result

    return run
