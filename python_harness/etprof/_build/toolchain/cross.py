"""The compilers that build the bundle for a phone or an emulator, with their C library."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from etprof._base.errors import EtprofError
from etprof._base.project import SOURCES
from etprof._build.toolchain.native import conda_gcc
from etprof._build.toolchain.packages import CondaPackage
from etprof._build.toolchain.process import refuse_on_windows, run_tool

_GCC_VERSION = "14"


@dataclass(frozen=True)
class Target:
    machine: str
    loader: str
    #: What the libraries of ExecuTorch's wheel are aligned to.
    largest_page_bytes: int

    @property
    def gcc(self) -> CondaPackage:
        return conda_gcc(self.machine, _GCC_VERSION)


#: By Android's name for the ABI.
TARGETS = {
    "arm64-v8a": Target("aarch64", "ld-linux-aarch64.so.1", 64 << 10),
    "x86_64": Target("x86_64", "ld-linux-x86-64.so.2", 4 << 10),
}


class CrossCompiler:
    def __init__(self, target: Target) -> None:
        refuse_on_windows("Compiling for a phone")
        self._target = target
        self._home = target.gcc.fetch()

    def program(self, name: str) -> Path:
        return self._home / "bin" / f"{self._target.machine}-conda-linux-gnu-{name}"

    def library(self, name: str) -> Path:
        """A shared library of the compiler's own, or of its C library."""
        asked = [str(self.program("g++")), f"-print-file-name={name}"]
        found = Path(subprocess.run(asked, capture_output=True, text=True).stdout.strip())
        if not found.is_absolute():
            raise EtprofError(
                f"{self._home}: this compiler lacks {name}. Delete the folder, so that it is "
                "fetched again."
            )
        return found

    def licences(self) -> dict[str, bytes]:
        """Files to ship with its C and C++ libraries: their licences, and the packages' names."""
        glibc = self._home / f"{self._target.machine}-conda-linux-gnu/sysroot/usr/share/licenses"
        files = {
            "glibc-COPYING.LIB": glibc / "glibc" / "COPYING.LIB",
            "glibc-LICENSES": glibc / "glibc" / "LICENSES",
            "gcc-COPYING3": SOURCES / "cpp" / "bundle" / "GPL-3.0.txt",
            "gcc-RUNTIME.LIBRARY.EXCEPTION": (
                self._home / "share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION"
            ),
        }
        records = sorted((self._home / "conda-meta").glob("*.json"))
        used = [record.stem for record in records if record.name.startswith(("gcc_", "sysroot_"))]
        packages = "".join(f"{name}\n" for name in used).encode()
        return {name: file.read_bytes() for name, file in files.items()} | {
            "conda-forge-packages": packages
        }

    def strip(self, files: Sequence[Path]) -> None:
        run_tool("Stripping the bundle", [self.program("strip"), *files])
