"""Checking an ExecuTorch install prefix for Android, before any time is spent compiling."""

import re
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from etprof._build.elf import MACHINES, can_trace
from etprof._base.files import read_bytes
from etprof._build.toolchain import executorch

_LARGEST_ARCHIVE = 1 << 30
_HEADER_LEFT_OUT = "include/executorch/extension/flat_tensor/flat_tensor_data_map.h"
_VERSION_HEADER = "include/executorch/runtime/core/version.h"

_OPTION_OF_LIBRARY = {
    "extension_flat_tensor": "EXECUTORCH_BUILD_EXTENSION_FLAT_TENSOR",
    "extension_threadpool": "EXECUTORCH_BUILD_XNNPACK",
}


def prefix_faults(prefix: Path, abi: str) -> list[str]:
    """Everything that is wrong with `prefix`, each as a sentence with its fix."""
    return [f"{prefix}: the ExecuTorch prefix for {abi} {fault}" for fault in _faults(prefix, abi)]


def needs_spare_headers(prefix: Path) -> bool:
    """ExecuTorch's `install` leaves out some public headers, which its wheel has."""
    return not (prefix / _HEADER_LEFT_OUT).is_file()


def _faults(prefix: Path, abi: str) -> Iterator[str]:
    libraries = prefix / "lib"
    core = libraries / "libexecutorch_core.a"
    package = libraries / "cmake" / "ExecuTorch"
    if not prefix.is_dir():
        yield "is not a folder. Check the path."
    elif not core.is_file() and (libraries / "libexecutorch.so").exists():
        yield "is the desktop wheel, which cannot run on Android. Build ExecuTorch with the NDK."
    elif not (core.is_file() and (package / "executorch-config.cmake").is_file()):
        yield (
            "lacks lib/libexecutorch_core.a or lib/cmake/ExecuTorch. Build ExecuTorch's `install` "
            "target, and name the folder that was its CMAKE_INSTALL_PREFIX."
        )
    else:
        code = read_bytes(core, "library", _LARGEST_ARCHIVE)
        yield from _target_faults(code, abi)
        if any((package / f"ExecuTorchTargets-{k}.cmake").exists() for k in ("debug", "noconfig")):
            yield (
                "is not optimised, so its times would mislead. Install it into an empty folder, "
                "built with -DCMAKE_BUILD_TYPE=Release."
            )
        for lack, option in _lacks(code, libraries):
            yield f"lacks {lack}. Build it with -D{option}=ON."
        if needs_spare_headers(prefix):
            yield from _version_faults(prefix)


def _version_faults(prefix: Path) -> Iterator[str]:
    """The wheel's headers fit any build of the same release, whatever its patch number."""
    header = prefix / _VERSION_HEADER
    text = header.read_text(errors="replace") if header.is_file() else ""
    stated = re.search(r'#define ET_VERSION "(\d+\.\d+)\.\d+"', text)
    if not stated or not executorch.VERSION.startswith(f"{stated[1]}."):
        yield (
            f"is of {f'ExecuTorch {stated[1]}' if stated else 'no stated version'} and lacks "
            f"{_HEADER_LEFT_OUT}, which etprof has for {executorch.VERSION} only. Build ExecuTorch "
            f"v{executorch.VERSION}, or copy the headers of your checkout into include/executorch."
        )


def _target_faults(archive: bytes, abi: str) -> Iterator[str]:
    try:
        first_object = ELFFile(BytesIO(archive[archive.index(b"\x7fELF") :]))
    except (ELFError, ValueError):
        yield "has no ELF code in libexecutorch_core.a. Build it with the NDK, without LTO."
        return
    if first_object["e_machine"] != MACHINES[abi]:
        yield f"is built for {first_object.get_machine_arch()}. Build it with -DANDROID_ABI={abi}."
    if b"GCC: (" in archive:
        yield "is built by GCC, so not for Android. Build it with the NDK's toolchain file."


def _lacks(core: bytes, libraries: Path) -> Iterator[tuple[str, str]]:
    # A prefix does not record its options, but each of these leaves its own text in the code.
    if not can_trace(core):
        yield "the event tracer", "EXECUTORCH_ENABLE_EVENT_TRACER"
    if b"Program identifier" not in core:
        yield "logging, which gives errors their reasons", "EXECUTORCH_ENABLE_LOGGING"
    elif b"Verification failed" not in core:
        yield (
            "program verification, so a cut model could crash the app",
            "EXECUTORCH_ENABLE_PROGRAM_VERIFICATION",
        )
    for name, option in _OPTION_OF_LIBRARY.items():
        if not (libraries / f"lib{name}.a").is_file():
            yield f"lib/lib{name}.a", option
