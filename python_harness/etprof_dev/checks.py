"""The project's own checks."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from etprof._base.console import note
from etprof._base.errors import EtprofError
from etprof._base.extras import require_extra
from etprof._base.project import SOURCES
from etprof._build.gradle import run_gradle
from etprof._build.host import build_host
from etprof._build.native import build_native
from etprof._build.toolchain.native import cmake
from etprof_dev.art.junit import test_on_art

_CPP_FOLDERS = ("bench", "cpp", "jni", "tests")
_WORKERS = min(4, os.cpu_count() or 1)
_SANITIZED = {
    "asan": {"ETPROF_SANITIZE": "address,undefined", "ETPROF_FUZZ": "ON"},
    "tsan": {"ETPROF_SANITIZE": "thread"},
}
_FUZZ_TARGET = b'extern "C" int LLVMFuzzerTestOneInput(char*, long) { return 0; }'


def run_parts(names: Sequence[str]) -> bool:
    """Run every named part, also after one has failed, and say whether all passed."""
    require_extra("dev", "Testing")
    verdicts = {}
    for name in dict.fromkeys(names):
        start = time.monotonic()
        try:
            passed = _PARTS[name]()
        except EtprofError as error:
            note(str(error))
            passed = False
        verdicts[name] = (passed, time.monotonic() - start)
    for name, (passed, seconds) in verdicts.items():
        print(f"{name:<8}{'ok' if passed else 'FAILED':<8}{seconds:.0f} s")
    return all(passed for passed, _ in verdicts.values())


def _lint() -> bool:
    tools = Path(sys.executable).parent
    cpp_files = [
        path
        for folder in _CPP_FOLDERS
        for path in (SOURCES / folder).rglob("*")
        if path.suffix in (".c", ".cpp", ".h") and not {"generated", "golden"} & set(path.parts)
    ]
    results = [
        _run(tools / "ruff", "check"),
        _run(tools / "ruff", "format", "--diff"),
        _run(tools / "mypy"),
        _run(tools / "mypy", "harness"),
        *(_run(tools / "mypy", "--platform", name, "-p", "etprof") for name in ("darwin", "win32")),
        _run(tools / "lint-imports", "--no-cache", "--no-logo"),
        _run(tools / "clang-format", "--dry-run", "--Werror", *cpp_files),
        _run(sys.executable, "-m", "etprof", "generate", "--check"),
    ]
    run_gradle(["lint", "--continue"], description="Linting Java", show_output=True)
    return all(results)


def _cpp() -> bool:
    passed = _ctest("tests", {})
    clang = _sanitizing_clang()
    if not clang:
        note("The sanitizers and fuzzers did not run: they need Linux, and Clang with compiler-rt.")
        return passed and os.environ.get("CI") != "true"
    for variant, defines in _SANITIZED.items():
        passed &= _ctest(variant, {**defines, "CMAKE_CXX_COMPILER": clang})
    return passed


def _ctest(variant: str, defines: dict[str, str]) -> bool:
    folder = build_native(variant, defines={"ETPROF_TESTS": "ON", "ETPROF_JNI": "OFF", **defines})
    options = ["--output-on-failure", "--no-tests=error", "--parallel", str(_WORKERS)]
    return _run(cmake().with_name("ctest"), "--test-dir", folder, *options)


def _sanitizing_clang() -> str | None:
    if sys.platform != "linux":
        return None
    for clang in filter(None, map(shutil.which, ("clang++-19", "clang++"))):
        probe = [clang, "-fsanitize=address,fuzzer", "-x", "c++", "-", "-o", os.devnull]
        if subprocess.run(probe, input=_FUZZ_TARGET, capture_output=True).returncode == 0:
            return clang
    return None


def _java() -> bool:
    build_host()
    run_gradle(["test", "--continue"], description="Testing Java", show_output=True)
    return True


def _python() -> bool:
    build_host()
    return _run(sys.executable, "-m", "pytest", "-q", "-n", str(_WORKERS), "--dist", "worksteal")


def _run(*command: str | Path) -> bool:
    return subprocess.call(command, cwd=SOURCES, stdin=subprocess.DEVNULL) == 0


_PARTS: dict[str, Callable[[], bool]] = {
    "lint": _lint,
    "cpp": _cpp,
    "java": _java,
    "art": test_on_art,
    "python": _python,
}
