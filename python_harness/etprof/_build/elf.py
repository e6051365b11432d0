"""What a native library needs, and must be like before it goes into an AAR."""

from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection
from elftools.elf.segments import NoteSegment

from etprof._base.errors import EtprofError

MACHINES = {"arm64-v8a": "EM_AARCH64", "x86_64": "EM_X86_64"}

_PAGE_SIZE = 16384
_FIRST_API_WITH_ELF_TLS = 29
_ENTRY_POINTS = {"JNI_OnLoad", "JNI_OnUnload"}
_SYSTEM_LIBRARIES = {
    f"lib{name}.so"
    for name in ("EGL", "GLESv2", "GLESv3", "android", "c", "dl", "log", "m", "vulkan", "z")
}


def can_trace(code: bytes) -> bool:
    """Whether optimised code holds ExecuTorch's tracing hooks, the only users of this name."""
    return b"OPERATOR_CALL\0" in code


def needed_libraries(elf: ELFFile) -> list[str]:
    return [
        tag.needed  # type: ignore[attr-defined]  # set only on tags of this type
        for section in elf.iter_sections()
        if isinstance(section, DynamicSection)
        for tag in section.iter_tags("DT_NEEDED")
    ]


def all_needed(binaries: Iterable[Path], find: Callable[[str], Path]) -> list[Path]:
    """The libraries that `binaries` need, and theirs, as far as `find` leads to files."""
    found: dict[str, Path] = {}
    unread = list(binaries)
    while unread:
        with unread.pop().open("rb") as file:
            names = needed_libraries(ELFFile(file))
        for name in names:
            if name not in found and (library := find(name)).is_file():
                found[name] = library
                unread.append(library)
    return list(found.values())


def check_library(path: Path, abi: str, min_sdk: int) -> None:
    """Refuse, with every fault named, a library that would fail or clash in an app."""
    code = path.read_bytes()
    try:
        faults = list(_faults(ELFFile(BytesIO(code)), abi, min_sdk))
    except ELFError as error:
        raise EtprofError(
            f"{path}: not a readable ELF library ({error}). Build it again with the NDK."
        ) from None
    if not can_trace(code):
        faults.append("It cannot trace. Build ExecuTorch with -DEXECUTORCH_ENABLE_EVENT_TRACER=ON.")
    if faults:
        raise EtprofError("\n  ".join([f"{path}: not fit to ship in an app.", *faults]))


def _faults(elf: ELFFile, abi: str, min_sdk: int) -> Iterator[str]:
    if elf["e_machine"] != MACHINES[abi]:
        yield f"It is for {elf.get_machine_arch()}, not {abi}. Use that ABI's ExecuTorch prefix."
    api = _android_api(elf)
    if api is None:
        yield "It is not for Android: it lacks the NDK's note. Link it with the NDK's toolchain."
    elif api > min_sdk:
        yield f"It needs API level {api}, above minSdk {min_sdk}. Link it for android-{min_sdk}."
    # The note speaks only for the final link, and the linker passes such code without a word.
    if min_sdk < _FIRST_API_WITH_ELF_TLS and any(elf.iter_segments("PT_TLS")):
        yield (
            f"Its thread-local storage needs API level {_FIRST_API_WITH_ELF_TLS}. "
            f"Build ExecuTorch with -DANDROID_PLATFORM=android-{min_sdk}."
        )
    alignment = min((load["p_align"] for load in elf.iter_segments("PT_LOAD")), default=0)
    if alignment < _PAGE_SIZE:
        yield (
            f"It is aligned to {alignment} bytes, so phones with 16 KB pages cannot load it. "
            f"Link it with -Wl,-z,max-page-size={_PAGE_SIZE}."
        )
    for name in needed_libraries(elf):
        if name not in _SYSTEM_LIBRARIES:
            yield f"It needs {name}, which Android does not have. {_how_to_drop(name)}"
    exports = _exports(elf)
    if "JNI_OnLoad" not in exports:
        yield "It does not export JNI_OnLoad, so Java cannot bind to it. Check the version script."
    if extra := sorted(exports - _ENTRY_POINTS):
        yield (
            f"It exports {len(extra)} more than its JNI entry point ({', '.join(extra[:3])}), "
            "which can clash with an app's other libraries. Check the version script."
        )


def _how_to_drop(library: str) -> str:
    if library == "libc++_shared.so":
        return "Build it and ExecuTorch with -DANDROID_STL=c++_static."
    if library == "libfbjni.so":
        return "Build ExecuTorch with -DEXECUTORCH_BUILD_ANDROID_JNI=OFF."
    return "Link that code statically, or build ExecuTorch without it."


def _android_api(elf: ELFFile) -> int | None:
    """The level in the note that the NDK's start-up code puts into all that it links."""
    for segment in (s for s in elf.iter_segments() if isinstance(s, NoteSegment)):
        for note in segment.iter_notes():
            # pyelftools names type 1 after what it means in GNU's notes.
            if note["n_name"] == "Android" and note["n_type"] in (1, "NT_GNU_ABI_TAG"):
                return int.from_bytes(note["n_descdata"][:4], "little")
    return None


def _exports(elf: ELFFile) -> set[str]:
    return {
        symbol.name
        for section in elf.iter_sections("SHT_DYNSYM")
        if isinstance(section, SymbolTableSection)
        for symbol in section.iter_symbols()
        if symbol["st_shndx"] != "SHN_UNDEF" and symbol["st_info"]["bind"] != "STB_LOCAL"
    }
