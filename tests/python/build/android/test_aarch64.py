"""The library's JUnit tests on aarch64 Linux under qemu-user, with the real ExecuTorch.

This is a phone's instruction set and cycle counter, with glibc and HotSpot for bionic and ART.
Emulation is slow, so only the classes below run, unless ETPROF_AARCH64=all is set.
"""

import os
import platform
import re
import shlex
import shutil

import pytest

from etprof._build.gradle import gradle_dir
from etprof._build.native import build_native, native_dir
from etprof._build.toolchain import executorch
from support.android_tools import class_path, output_of
from support.debian import debian_packages
from support.paths import MODELS, ROOT
from support.tools import need_program

RUN_ALL = os.environ.get("ETPROF_AARCH64") == "all"
#: Those that reach what differs on ARM: the kernels, the clock, and how values cross JNI.
CLASSES = ("AnswersTest", "BadInputTest", "ETDumpTest", "ProfilingOptionsTest", "ValuesTest")
JRE = ["openjdk-17-jre-headless", "libc6", "libgcc-s1", "libgomp1", "libstdc++6", "zlib1g"]


def emulated_java(folder):
    """A JRE whose programs are scripts that start qemu, so that it can start another JVM."""
    root = debian_packages("jre-17-arm64", "bookworm", JRE, "arm64")
    home = folder / "jre"
    shutil.copytree(root / "usr/lib/jvm/java-17-openjdk-arm64", home, symlinks=True)
    for link in (path for path in home.rglob("*") if path.is_symlink()):
        if (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(root / target.relative_to("/"))
    for program in (home / "bin/java", home / "bin/keytool"):
        real = program.rename(program.with_suffix(".arm"))
        command = shlex.join(map(str, [need_program("qemu-aarch64"), "-L", root, real]))
        program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        program.chmod(0o755)
    # By default it starts programs through an ARM helper, which the kernel cannot run.
    return [home / "bin/java", "-Djdk.lang.Process.launchMechanism=FORK"]


@pytest.mark.timeout(3600 if RUN_ALL else 900)
@pytest.mark.skipif(platform.machine() != "x86_64", reason="`gradle test` runs these natively")
def test_the_java_tests_pass(tmp_path):
    cross = {
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_SYSTEM_PROCESSOR": "aarch64",
        "CMAKE_CXX_COMPILER": need_program("aarch64-linux-gnu-g++"),
    }
    java = emulated_java(tmp_path)
    native = build_native("aarch64", ["etprof"], cross, executorch.sdk("aarch64")) / "classpath"
    code = output_of("aarch64-linux-gnu-objdump", "-d", native / "etprof-native/libetprof.so")
    assert "cntvct_el0" in code

    launcher = "configurations.detachedConfiguration(libs.junit.console.get())"
    entries = class_path(":library", f"sourceSets.test.runtimeClasspath + {launcher}")
    entries = entries.replace(str(native_dir() / "classpath"), str(native))
    chosen = [f"--select-class=org.pytorch.executorch.{name}" for name in CLASSES]
    if RUN_ALL:
        chosen = ["--scan-class-path", gradle_dir() / "modules/library/classes/java/test"]
        # It watches the process's memory, in which qemu's own translated code keeps growing.
        chosen.append("--exclude-methodname=.*aMillionProfiledRunsHoldMemoryFlat.*")
    printed = output_of(
        *(*java, "-Xcheck:jni", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
        *(f"-Detprof.root={ROOT}", f"-Detprof.models={MODELS}", "-cp", entries),
        *("org.junit.platform.console.ConsoleLauncher", "execute", "--details=summary", *chosen),
        "--reports-dir=reports",
        cwd=tmp_path,
    )
    assert "WARNING in native method" not in printed
    assert int(re.search(r"(\d+) tests successful", printed)[1]) >= 50
