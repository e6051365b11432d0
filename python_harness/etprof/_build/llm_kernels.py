"""ExecuTorch's `llama::` kernels, made loadable without PyTorch.

The wheel has them only in a library that is linked against PyTorch, for PyTorch's own versions of
the same operators. ExecuTorch's kernels in it use nothing of PyTorch. So the library is copied as it
is, and tiny stand-in libraries are generated under the names that it needs.
"""

import hashlib
import os
import platform
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerSymSection
from elftools.elf.sections import SymbolTableSection

from etprof._base.errors import EtprofError
from etprof._build.elf import needed_libraries
from etprof._build.toolchain import executorch, native
from etprof._build.toolchain.process import run_tool
from etprof._build.toolchain.store import provide

#: The one file to load. It names the kernels as its need, so its symbols are found before theirs.
ENTRY = "libtorch_cpu.so"
#: In the wheel's `executorch` folder.
KERNELS = "extension/llm/custom_ops/libcustom_ops_aot_lib.so"

#: Mangled names in PyTorch's namespaces, and in `std`, of which PyTorch exports a few.
_FROM_PYTORCH = re.compile(r"_ZN?[KRO]*(2at|3c10|5torch|6caffe2|St)")
#: This class registers operators with PyTorch at load. If it does nothing, no PyTorch code runs.
_REGISTRAR = re.compile(r"_ZN5torch6detail16TorchLibraryInit[CD]\d")
_UNVERSIONED = ("VER_NDX_LOCAL", "VER_NDX_GLOBAL")
_PREAMBLE = """\
#include <stdio.h>
#include <stdlib.h>

static void absent(const char* name) {
  fprintf(stderr, "A llama:: kernel called %s, which only PyTorch has.\\n", name);
  abort();
}
"""


def host_kernels() -> Path:
    """The file to load on this computer."""
    if platform.system() != "Linux":
        raise EtprofError(
            "etprof has the llama:: kernels for Linux and for phones only. Use a phone, or give "
            "--library your own build of them."
        )
    recipe = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]
    name = f"llm-kernels-{executorch.VERSION}-{platform.machine()}-{recipe}"

    def build(folder: Path) -> None:
        write_stand_ins(folder, executorch.sdk(), native.compiler())

    return provide(name, build) / ENTRY


def write_stand_ins(folder: Path, sdk: Path, compiler: str | Path) -> None:
    """Build the stand-ins in `folder`, beside a copy of the kernels of the wheel at `sdk`."""
    kernels = Path(shutil.copy(sdk / KERNELS, folder))
    with kernels.open("rb") as file:
        elf = ELFFile(file)
        empty = [name for name in needed_libraries(elf) if re.search(r"^libc10|\.cpython-", name)]
        source = "\n".join([_PREAMBLE, *_definitions(elf), ""])

    def link(name: str, *flags: str | Path) -> None:
        common = ["-shared", "-fPIC", "-s", "-nostdlib", f"-Wl,-soname,{name}", "-o"]
        run_tool(f"Linking a stand-in for {name}", [compiler, *common, folder / name, *flags])

    for name in empty:
        link(name, "-x", "c", os.devnull)
    with TemporaryDirectory(prefix="etprof-") as scratch:
        Path(scratch, "stand_ins.c").write_text(source)
        needs = [f"-l:{name}" for name in (*empty, kernels.name)]
        search = [f"-L{folder}", "-Wl,-rpath,$ORIGIN,--no-as-needed"]
        link(ENTRY, "-O2", "-x", "c", Path(scratch, "stand_ins.c"), *search, *needs, "-lc")


def _definitions(elf: ELFFile) -> Iterator[str]:
    """C source for each symbol that the kernels' library expects from PyTorch."""
    symbols, versions = elf.get_section_by_name(".dynsym"), elf.get_section_by_name(".gnu.version")
    assert isinstance(symbols, SymbolTableSection) and isinstance(versions, GNUVerSymSection)
    for symbol, version in zip(symbols.iter_symbols(), versions.iter_symbols(), strict=True):
        name = symbol.name
        is_needed = symbol["st_shndx"] == "SHN_UNDEF" and version["ndx"] in _UNVERSIONED
        if _REGISTRAR.match(name):
            yield f"void {name}(void) {{}}"
        elif is_needed and _FROM_PYTORCH.match(name):
            if symbol["st_info"]["type"] == "STT_OBJECT":
                yield f"char {name}[1];"  # only its address is used
            else:
                yield f"void {name}(void) {{ absent(__func__); }}"
