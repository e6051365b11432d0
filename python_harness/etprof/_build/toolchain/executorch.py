"""ExecuTorch's wheel, used as a C++ SDK. It needs no PyTorch."""

import platform
from dataclasses import replace
from pathlib import Path

from etprof._base.errors import EtprofError
from etprof._base.project import SOURCES
from etprof._build.toolchain.checked_wheel import CheckedWheel

#: Gradle reads the same file.
VERSION = (SOURCES / "cmake" / "executorch.version").read_text().strip()

_PLATFORMS = {
    ("Linux", "x86_64"): "manylinux_2_28_x86_64",
    ("Linux", "aarch64"): "manylinux_2_28_aarch64",
    ("Darwin", "arm64"): "macosx_14_0_arm64",
}
#: All that running a model takes from the wheel.
_RUNTIME_FILES = (
    "executorch/lib/libexecutorch.so",
    "executorch/lib/libexecutorch_threadpool.so",
    "executorch/lib/libexecutorch_kernels_*.so",
    "executorch/lib/libexecutorch_backend_*.so",
    "executorch/extension/llm/custom_ops/*.so",
    "*.dist-info/licenses/*",
)


def wheel(machine: str | None = None) -> CheckedWheel:
    """The wheel for this computer, or for Linux on `machine`."""
    target = ("Linux", machine) if machine else (platform.system(), platform.machine())
    if target not in _PLATFORMS:
        raise EtprofError(
            f"ExecuTorch {VERSION} has no C++ libraries for {target[0]} on {target[1]}, so models "
            "cannot run on this computer. Use a phone, Linux, WSL or macOS on Apple silicon."
        )
    words = (SOURCES / "cmake" / "executorch.sha256").read_text().split()
    hashes = dict(zip(words[1::2], words[::2], strict=True))
    return CheckedWheel("executorch", VERSION, _PLATFORMS[target], hashes[_PLATFORMS[target]])


def runtime_wheel(machine: str | None = None) -> CheckedWheel:
    """Only the wheel's libraries, unless the whole of it is already here."""
    whole = wheel(machine)
    return whole if whole.cached() else replace(whole, keep=_RUNTIME_FILES, part="runtime")


def sdk(machine: str | None = None) -> Path:
    """The folder that holds include/, lib/, share/cmake/ and data/bin/flatc."""
    return wheel(machine).fetch() / "executorch"


def runtime(machine: str | None = None) -> Path:
    """A folder that is laid out like `sdk`, but may hold only the libraries."""
    return runtime_wheel(machine).fetch() / "executorch"


def licence(machine: str | None = None) -> Path:
    return runtime_wheel(machine).fetch() / f"executorch-{VERSION}.dist-info/licenses/LICENSE"
