"""ExecuTorch's wheel, used as a C++ SDK. It needs no PyTorch."""

import platform
from pathlib import Path

from etprof._base.errors import EtprofError
from etprof._base.project import SOURCES
from etprof._build.toolchain.packages import Wheel

#: Gradle reads the same file.
VERSION = (SOURCES / "cmake" / "executorch.version").read_text().strip()

_PLATFORMS = {
    ("Linux", "x86_64"): "manylinux_2_28_x86_64",
    ("Linux", "aarch64"): "manylinux_2_28_aarch64",
    ("Darwin", "arm64"): "macosx_14_0_arm64",
}


def wheel(machine: str | None = None) -> Wheel:
    """The wheel for this computer, or for Linux on `machine`."""
    target = ("Linux", machine) if machine else (platform.system(), platform.machine())
    if target not in _PLATFORMS:
        raise EtprofError(
            f"ExecuTorch {VERSION} has no C++ libraries for {target[0]} on {target[1]}, so models "
            "cannot run on this computer. Use Linux, WSL or macOS on Apple silicon."
        )
    return Wheel("executorch", VERSION, _PLATFORMS[target])


def sdk(machine: str | None = None) -> Path:
    """The folder that holds include/, lib/, share/cmake/ and data/bin/flatc."""
    return wheel(machine).fetch() / "executorch"
