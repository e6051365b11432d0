"""The shared libraries to load before models: the user's, and those that the models need."""

import mmap
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from etprof._base.errors import EtprofError
from etprof._devices import cuda
from etprof._devices.host import HostDevice
from etprof._devices.interface import Device
from etprof._devices.setup import Runtime
from etprof._model.llm import LLM_KERNELS
from etprof._model.program import Program

#: By ELF's number for the processor, the names that a device may have for it.
_PROCESSORS = {62: ("x86_64",), 183: ("arm64-v8a", "aarch64")}


def calls_of(program: Program | None, methods: Iterable[str]) -> set[str]:
    """The operators and backends that loading these methods looks for."""
    known = program.methods if program else {}
    loaded = known.keys() & {"forward", *methods}
    return {instruction.name for name in loaded for instruction in known[name].instructions}


def libraries_for(device: Device, calls: Mapping[Path, Collection[str]]) -> list[Path]:
    """In the order of loading. `calls` has each model's operators and backends."""
    libraries = list(device.setup.libraries)
    for library in libraries:
        _check(library, device)
    for model, names in calls.items():
        if cuda.BACKEND in names:
            libraries += cuda.cuda_libraries(device, model)
    # Registering a kernel twice aborts, so the user's own build of them replaces ours.
    is_needed = any(LLM_KERNELS.intersection(names) for names in calls.values())
    if is_needed and not any(map(_has_llm_kernels, device.setup.libraries)):
        libraries += _llm_kernels(device)
    return libraries


def _check(library: Path, device: Device) -> None:
    try:
        with library.open("rb") as file:
            head = file.read(20)
    except OSError as error:
        raise EtprofError(
            f"--library {library}: cannot read it: {error.strerror}. Check the path."
        ) from None
    if not head.startswith((b"\x7fELF", b"\xcf\xfa\xed\xfe")):
        raise EtprofError(f"--library {library}: not a shared library. Give the built .so file.")
    built_for = _PROCESSORS.get(int.from_bytes(head[18:], "little"), ("another processor",))
    if head.startswith(b"\x7fELF") and (abi := device.describe().abi) not in built_for:
        raise EtprofError(
            f"--library {library}: it is built for {built_for[0]}, and {device.name} is {abi}. "
            "Build it for the device (see docs/profile.md)."
        )


def _has_llm_kernels(library: Path) -> bool:
    with library.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return any(data.find(name.encode()) >= 0 for name in LLM_KERNELS)


def _llm_kernels(device: Device) -> list[Path]:
    from etprof._build import llm_kernels
    from etprof._build.bundle import build_bundle
    from etprof._build.programs import prebuilt_for_host

    if isinstance(device, HostDevice):
        prebuilt = prebuilt_for_host()
        return [prebuilt / llm_kernels.ENTRY if prebuilt else llm_kernels.host_kernels()]
    if device.runtime is Runtime.java:
        return []  # The AAR links them, if its ExecuTorch was built with them.
    return [build_bundle(device.describe().abi).folder / llm_kernels.ENTRY]
