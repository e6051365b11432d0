"""The compilers that build the bundle for a phone or an emulator, with their C library."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from etprof._base.errors import EtprofError
from etprof._build.toolchain.native import conda_gcc
from etprof._build.toolchain.packages import CondaPackage
from etprof._build.toolchain.process import run_tool

_GCC_VERSION = "14"


@dataclass(frozen=True)
class Target:
    machine: str
    loader: str

    @property
    def gcc(self) -> CondaPackage:
        return conda_gcc(self.machine, _GCC_VERSION)


#: By Android's name for the ABI.
TARGETS = {
    "arm64-v8a": Target("aarch64", "ld-linux-aarch64.so.1"),
    "x86_64": Target("x86_64", "ld-linux-x86-64.so.2"),
}


class CrossCompiler:
    def __init__(self, target: Target) -> None:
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

    def strip(self, files: Sequence[Path]) -> None:
        run_tool("Stripping the bundle", [self.program("strip"), *files])
