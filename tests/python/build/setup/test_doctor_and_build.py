import re

import pytest

from etprof._build.host import build_host
from support.tools import assert_refused, etprof


def test_doctor_on_a_bare_machine_names_what_it_lacks_and_fetches_nothing(tmp_path):
    unset = ("PATH", "JAVA_HOME", "CXX", "ANDROID_HOME", "ANDROID_SDK_ROOT", "ANDROID_NDK_HOME")
    unset += ("ANDROID_NDK_ROOT", "ANDROID_NDK")
    bare = dict.fromkeys(unset, "") | {"HOME": str(tmp_path), "ETPROF_CACHE": str(tmp_path / "c")}
    result = etprof("doctor", env=bare)
    assert result.returncode == 0, result.stderr
    for tool in ("ExecuTorch", "CMake", "Ninja", "JDK", "Gradle", "Compiler for arm64-v8a"):
        assert re.search(rf"on first use +{tool}", result.stdout)
    assert re.search(r"missing .*NDK", result.stdout)
    assert list(tmp_path.iterdir()) == []


def test_doctor_and_build_see_a_finished_build():
    built = build_host()
    assert re.search(r"ok +etprof's build", etprof("doctor").stdout)
    result = etprof("build", "--host-only")
    assert (result.returncode, result.stderr) == (0, "")
    assert built.classpath in result.stdout
    assert etprof("classpath").stdout == built.classpath + "\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--executorch", "/a/prefix"], ["/a/prefix", "arm64-v8a="]),
        (["--executorch", "mips=/a/prefix"], ["mips", "arm64-v8a"]),
        (["--host-only", "--release"], ["--host-only"]),
        (["--bundle", "folder", "--release"], ["--bundle"]),
        (["--bundle", "folder", "--bundle-abi", "mips"], ["mips", "arm64-v8a"]),
        (["--bundle-abi", "x86_64"], ["--bundle DIR"]),
        (["--wheel", "folder", "--bundle", "other"], ["builds nothing else"]),
        (["--wheel", "/dev/null/folder"], ["/dev/null/folder", "cannot write"]),
        (["--monitor", "--release"], ["--monitor builds nothing else"]),
        (["--min-sdk", "21"], ["21", "23"]),
    ],
)
def test_build_refuses_bad_options(arguments, words):
    assert_refused(etprof("build", *arguments), *words)
