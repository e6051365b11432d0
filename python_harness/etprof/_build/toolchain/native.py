"""CMake, Ninja, the C++ compiler and the C++ test framework."""

import os
import platform
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

from etprof._base.errors import EtprofError
from etprof._base.files import write_atomically
from etprof._build.toolchain.packages import CondaPackage, Wheel

CMAKE = Wheel("cmake", "4.5.1")
NINJA = Wheel("ninja", "1.13.2")
DOCTEST = CondaPackage("doctest", "2.4.12", with_dependencies=False)


class _CondaGcc(CondaPackage):
    def _install(self, folder: Path) -> None:
        super()._install(folder)
        escape_in_specs(folder)


def conda_gcc(machine: str, version: str) -> CondaPackage:
    """A GCC for Linux on `machine`, with the C library that ExecuTorch's wheel is built for."""
    target = "linux-aarch64" if machine == "aarch64" else "linux-64"
    return _CondaGcc(f"gxx_impl_{target}", version, also=(f"sysroot_{target}=2.28",))


# An old compiler, so that the result loads into any JVM that can load ExecuTorch.
GCC = conda_gcc(platform.machine(), "12")

MACOS_COMPILER_FIX = "No C++17 compiler was found. Run: xcode-select --install"

_PROBE = b"#include <charconv>\n#include <optional>\nint main() { return *std::optional(0); }\n"


def cmake() -> Path:
    """CMake; `ctest` is beside it."""
    return CMAKE.fetch() / "cmake" / "data" / "bin" / "cmake"


def ninja() -> Path:
    return NINJA.fetch() / "bin" / "ninja"


def doctest_include() -> Path:
    """The folder that holds doctest/doctest.h."""
    return DOCTEST.fetch() / "include"


def compiler() -> Path:
    if found := installed_compiler():
        return found
    if platform.system() == "Darwin":
        raise EtprofError(MACOS_COMPILER_FIX)
    return GCC.fetch() / "bin" / f"{platform.machine()}-conda-linux-gnu-g++"


@cache
def installed_compiler() -> Path | None:
    """The first compiler, from CXX and then PATH, that builds a C++17 program."""
    for name in filter(None, (os.environ.get("CXX"), "c++", "g++", "clang++")):
        if found := shutil.which(name):
            probe = [found, "-std=c++17", "-x", "c++", "-", "-o", os.devnull]
            if subprocess.run(probe, input=_PROBE, capture_output=True).returncode == 0:
                return Path(found)
    return None


def escape_in_specs(folder: Path) -> None:
    """conda writes the folder's name into GCC's link command, where a space would split it."""
    name = os.fsencode(folder)
    for specs in folder.glob("lib/gcc/*/*/specs"):
        escaped = specs.read_bytes().replace(name, re.sub(rb"[ %|]", rb"\\\g<0>", name))
        write_atomically(specs, escaped)
