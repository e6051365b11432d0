"""Building the C++ code with the NDK, and saying what is missing for that."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from etprof._build import android_sdk
from etprof._build.elf import MACHINES, check_library
from etprof._build.native import build_native
from etprof._build.prefix import needs_spare_headers, prefix_faults
from etprof._base.errors import EtprofError
from etprof._build.toolchain import executorch
from etprof._build.toolchain.process import run_tool

ABIS = tuple(MACHINES)
MIN_SDK = 23


def prefix_variable(abi: str) -> str:
    return "ETPROF_EXECUTORCH_" + abi.upper().replace("-", "_")


@dataclass(frozen=True)
class NativeInputs:
    """What the user must bring for a native build."""

    ndk: Path | None = None
    prefixes: Mapping[str, Path] = field(default_factory=dict)

    @classmethod
    def find(cls, ndk: Path | None, prefixes: Mapping[str, Path]) -> "NativeInputs":
        """Take what was given, and the rest from the environment."""
        if unknown := sorted(prefixes.keys() - ABIS):
            raise EtprofError(f"{unknown[0]}: not an ABI that etprof has. Use {' or '.join(ABIS)}.")
        found = {
            abi: prefixes.get(abi) or android_sdk.path_from_environment(prefix_variable(abi))
            for abi in ABIS
        }
        return cls(
            ndk.expanduser().resolve() if ndk else android_sdk.default_ndk(),
            {abi: prefix.expanduser().resolve() for abi, prefix in found.items() if prefix},
        )

    def absent(self) -> list[str]:
        absent = []
        if not self.ndk:
            absent.append("The Android NDK: install it and set ANDROID_NDK_HOME to its folder.")
        if not self.prefixes:
            absent.append(
                "ExecuTorch built for Android, as docs/android-build.md shows: set "
                f"{prefix_variable(ABIS[0])} (phones) or {prefix_variable(ABIS[1])} (emulators) "
                "to its install prefix."
            )
        return absent

    def faults(self) -> list[str]:
        faults = [f for abi, prefix in self.prefixes.items() for f in prefix_faults(prefix, abi)]
        ndk_fault = android_sdk.ndk_fault(self.ndk) if self.ndk else None
        return [ndk_fault, *faults] if ndk_fault else faults


def buildable_abis() -> tuple[str, ...]:
    """The ABIs for which the environment names all that an AAR needs. Builds nothing."""
    inputs = NativeInputs.find(None, {})
    return () if inputs.absent() or inputs.faults() else tuple(inputs.prefixes)


def build_abis(ndk: Path, prefixes: Mapping[str, Path], min_sdk: int, folder: Path) -> None:
    """Leave checked, stripped jni/ABI/libetprof.so and bin/ABI/executor_runner in `folder`."""
    shutil.rmtree(folder, ignore_errors=True)
    for abi, prefix in prefixes.items():
        defines: dict[str, str | Path] = {
            "CMAKE_TOOLCHAIN_FILE": ndk / android_sdk.TOOLCHAIN_FILE,
            "ANDROID_ABI": abi,
            "ANDROID_PLATFORM": f"android-{min_sdk}",
            "ANDROID_STL": "c++_static",
            # The NDK's toolchain lets CMake look for packages only below these roots.
            "CMAKE_FIND_ROOT_PATH": prefix,
        }
        if needs_spare_headers(prefix):
            defines["ETPROF_SPARE_HEADERS"] = executorch.sdk("aarch64") / "include"
        built = build_native(f"android-{abi}", ["etprof", "executor_runner"], defines, sdk=prefix)
        library = built / "classpath" / "etprof-native" / "libetprof.so"
        check_library(_strip(ndk, library, folder / "jni" / abi), abi, min_sdk)
        _strip(ndk, built / "bin" / "executor_runner", folder / "bin" / abi)


def _strip(ndk: Path, binary: Path, folder: Path) -> Path:
    """The original keeps its symbols, for reading crash reports."""
    folder.mkdir(parents=True)
    strip = android_sdk.strip_program(ndk)
    run_tool(f"Stripping {binary.name}", [str(strip), binary, "-o", folder / binary.name])
    return folder / binary.name
