import subprocess
from pathlib import Path

import pytest

from etprof._build.host import build_host


@pytest.fixture
def java_app():
    """Run a Java file of this folder against the desktop build, and return the words it prints."""
    build = build_host()

    def run(name, *arguments):
        source = Path(__file__).with_name(name)
        command = [build.java, "-XX:TieredStopAtLevel=1", "-cp", build.classpath, source]
        result = subprocess.run([*command, *arguments], capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout.split()

    return run
