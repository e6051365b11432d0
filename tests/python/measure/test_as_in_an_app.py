"""Where ExecuTorch's wheel differs from its Android builds, our programs make up for it."""

import lzma
import os
import subprocess
import sys

import pytest

from etprof._build.host import build_programs
from etprof._build.programs import SPIN_LIBRARY
from etprof._measure.launcher import Launcher
from etprof._measure.memory import memory_between
from etprof._measure.steps import Unload
from support.paths import MODELS

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it is about Linux")

#: Waits on a word that holds 1, first for 0 and then for 1, with a time-out that is invalid.
WAIT = """
import ctypes, errno, platform
futex = {"x86_64": 202, "aarch64": 98}[platform.machine()]
syscall = ctypes.CDLL(None, use_errno=True).syscall
word, timeout = ctypes.c_uint32(1), (ctypes.c_long * 2)(-1, -1)
for value in (0, 1):
    syscall(ctypes.c_long(futex), ctypes.byref(word), 128, value, timeout)
    print(errno.errorcode[ctypes.get_errno()])
"""


@linux_only
def test_two_methods_that_share_a_64_mib_weight_hold_it_once(host, tmp_path):
    model = tmp_path / "shared.pte"
    model.write_bytes(lzma.decompress((MODELS / "shared_weight.pte.xz").read_bytes()))
    launcher = Launcher(host, {model: ()}, tmp_path)
    process = launcher.begin(1, 120)
    before = process.status()
    process.add(launcher.load("model", model, (), ["forward", "second"], 1))
    loaded = process.status()
    process.add(Unload("model"))
    with launcher.running(process):
        memory = memory_between(*(each.text("text") for each in (before, loaded, loaded)))
    assert 60 << 20 < memory.loaded_bytes < 80 << 20


@linux_only
def test_the_thread_pool_waits_through_the_spin_library():
    programs = build_programs()
    env = {**os.environ, "LD_PRELOAD": str(programs / SPIN_LIBRARY), "LD_DEBUG": "bindings"}
    command = [programs / "executor_runner", "--model_path", MODELS / "mixed_xnnpack.pte"]
    result = subprocess.run([*command, "--cpu_threads=2"], env=env, capture_output=True, text=True)
    assert result.returncode == 0
    bindings = [line for line in result.stderr.splitlines() if "`syscall'" in line]
    assert any("libexecutorch_threadpool" in line and SPIN_LIBRARY in line for line in bindings)


@linux_only
def test_a_wait_reaches_the_kernel_only_if_the_word_stays_as_it_is():
    def answers(preload):
        env = {**os.environ, "LD_PRELOAD": str(preload)}
        return subprocess.check_output([sys.executable, "-c", WAIT], env=env, text=True).split()

    assert answers("") == ["EINVAL", "EINVAL"]
    assert answers(build_programs() / SPIN_LIBRARY) == ["EAGAIN", "EINVAL"]
