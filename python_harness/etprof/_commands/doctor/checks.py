"""What this computer has, found without downloading or building."""

import platform
import sys
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from etprof._base.errors import EtprofError
from etprof._base.extras import EXTRAS, has_extra, install_command, is_launcher_environment
from etprof._base.project import VERSION, build_dir, cache_dir
from etprof._build.android import find_missing
from etprof._build.android_sdk import sdk_properties
from etprof._build.host import current_host_build
from etprof._build.programs import host_abi, is_prebuilt
from etprof._build.toolchain import cross, executorch, java, native
from etprof._build.toolchain.packages import Package


class State(Enum):
    READY = "ok"
    AUTOMATIC = "on first use"
    MISSING = "missing"


class Check(NamedTuple):
    name: str
    state: State
    detail: str


def examine() -> dict[str, list[Check]]:
    return {
        f"etprof {VERSION}: reading traces": [
            Check("Python", State.READY, f"{platform.python_version()} at {sys.executable}")
        ],
        f"Running models on this computer (downloads go to {cache_dir()})": _host(),
        "Running models on a phone or an emulator": [
            check for abi in cross.TARGETS for check in _phone(abi)
        ],
        "The demo, and --runtime java on this computer, which also compile C++": _java(),
        "Building the AAR, and --runtime java on a phone": _android(),
        "Extras": [_extra(name) for name in EXTRAS if name != "dev"],
    }


def _host() -> list[Check]:
    try:
        executorch.wheel()
    except EtprofError as error:
        return [Check("ExecuTorch", State.MISSING, str(error))]
    if (abi := host_abi()) and is_prebuilt(abi):
        return [_tool("ExecuTorch", executorch.runtime_wheel()), _prebuilt("etprof's programs")]
    return [_tool("ExecuTorch", executorch.wheel()), *_compiling()]


def _phone(abi: str) -> list[Check]:
    target, name = cross.TARGETS[abi], f"ExecuTorch for {abi}"
    if is_prebuilt(abi):
        runtime = _tool(name, executorch.runtime_wheel(target.machine))
        return [runtime, _prebuilt(f"Programs for {abi}")]
    return [_tool(name, executorch.wheel(target.machine)), _tool(f"Compiler for {abi}", target.gcc)]


def _prebuilt(name: str) -> Check:
    return Check(name, State.READY, "prebuilt")


def _compiling() -> list[Check]:
    return [_compiler(), _tool("CMake", native.CMAKE), _tool("Ninja", native.NINJA)]


def _java() -> list[Check]:
    built = State.READY if current_host_build() else State.AUTOMATIC
    return [
        _tool("JDK", java.JDK, java.installed_jdk()),
        _tool("Gradle", java.GRADLE, java.installed_gradle()),
        Check("etprof's build", built, str(build_dir())),
    ]


def _compiler() -> Check:
    if not native.installed_compiler() and platform.system() == "Darwin":
        return Check("C++ compiler", State.MISSING, native.MACOS_COMPILER_FIX)
    return _tool("C++ compiler", native.GCC, native.installed_compiler())


def _tool(name: str, package: Package, installed: Path | None = None) -> Check:
    if place := installed or package.cached():
        return Check(name, State.READY, str(place))
    return Check(name, State.AUTOMATIC, f"{package.name} {package.version}")


def _android() -> list[Check]:
    if tools := sdk_properties().get("buildTools"):
        sdk = Check("SDK tools", State.READY, str(tools))
    else:
        sdk = Check("SDK tools", State.AUTOMATIC, "no Android SDK, so they come from Maven")
    missing = [Check("Native library", State.MISSING, reason) for reason in find_missing()]
    return [sdk, *(missing or [Check("Native library", State.READY, "the NDK and ExecuTorch")])]


def _extra(name: str) -> Check:
    if has_extra(name):
        return Check(name, State.READY, "")
    if is_launcher_environment():
        return Check(name, State.AUTOMATIC, "")
    return Check(name, State.MISSING, f"Run: {install_command(name)}")
