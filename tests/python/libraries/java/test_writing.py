"""`writeETDump` when the folder is read-only, the disk is full or the process is killed."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from etprof import read
from etprof._build.toolchain.executorch import sdk
from support.paths import MODELS
from support.tools import missing, need_program

PROGRAM = Path(__file__).with_name("WriteTraces.java")
MODEL = MODELS / "chain400.pte"


@pytest.fixture
def public_folder():
    with TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


def as_nobody(host, folder):
    """Root may write anywhere. Another user may not be able to read the checkout, so copy it."""
    under = [need_program("setpriv"), "--reuid=65534", "--regid=65534", "--clear-groups"]
    if subprocess.run([*under, "test", "-x", host.java]).returncode != 0:
        missing("an ordinary user cannot run this JDK")
    *jars, natives = host.classpath.split(os.pathsep)
    copies = [shutil.copy(jar, folder) for jar in jars]
    copies.append(str(shutil.copytree(natives, folder / "natives")))
    under += ["env", f"LD_LIBRARY_PATH={shutil.copytree(sdk() / 'lib', folder / 'lib')}"]
    return {"under": under, "classpath": os.pathsep.join(copies)}


def test_a_read_only_folder_is_named_and_the_data_stays_available(java, host, public_folder):
    program, model = (shutil.copy(path, public_folder) for path in (PROGRAM, MODEL))
    options = as_nobody(host, public_folder) if os.geteuid() == 0 else {}
    locked = public_folder / "locked"
    locked.mkdir(mode=0o555)

    result = java(program, "once", model, locked / "run.etdump", **options)

    user, outcome = result.stdout.splitlines()
    assert user != "user: root"
    assert outcome.startswith("3 runs: ")
    for text in (outcome, result.stderr):
        assert f"'{locked / 'run.etdump'}': Permission denied" in text
    assert not list(locked.iterdir())


def test_a_full_disk_leaves_the_old_file_and_the_capture(java, tmp_path):
    small_disk = [need_program("bwrap"), "--dev-bind", "/", "/", "--size", str(1 << 18)]
    small_disk += ["--tmpfs", tmp_path]
    if subprocess.run([*small_disk, "true"]).returncode != 0:
        missing("this system does not allow mount namespaces")

    result = java(PROGRAM, "outgrow", MODEL, tmp_path / "run.etdump", under=small_disk)

    fits, too_large, *after = result.stdout.splitlines()
    assert fits == "1 runs: written"
    assert too_large.startswith("100 runs: ")
    assert "run.etdump': No space left on device" in too_large
    assert after == ["old file intact: true", "files: [run.etdump]", "2 runs: written"]


def stop_in_mid_write(process, trace):
    """Freeze the process while it has a file open beside the trace."""

    def writing():
        descriptors = Path(f"/proc/{process.pid}/fd").iterdir()
        try:
            return any(link.readlink().parent == trace.parent for link in descriptors)
        except FileNotFoundError:
            return False

    deadline = time.monotonic() + 240
    while time.monotonic() < deadline:
        if writing():
            process.send_signal(signal.SIGSTOP)
            os.waitpid(process.pid, os.WUNTRACED)
            if writing():
                return
            process.send_signal(signal.SIGCONT)
        time.sleep(0.001)
    pytest.fail("the process was never seen writing")


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs Linux's /proc")
def test_a_kill_in_mid_write_leaves_a_whole_file(java_command, tmp_path):
    trace = tmp_path.resolve() / "run.etdump"
    command = java_command(PROGRAM, "forever", MODEL, trace)
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            assert process.stdout.readline() == "300 runs: written\n"
            # A frozen process leaves on disk what a killed one would, so try many moments.
            for _ in range(10):
                process.send_signal(signal.SIGCONT)
                time.sleep(0.005)
                stop_in_mid_write(process, trace)
                assert len(read(trace).runs.name) >= 300
        finally:
            process.kill()
    assert len(read(trace).runs.name) >= 300
