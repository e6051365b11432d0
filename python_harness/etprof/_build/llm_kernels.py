"""ExecuTorch's `llama::` kernels for this computer. Its wheel has them only linked to PyTorch."""

import json
import os
import platform
from pathlib import Path

from elftools.elf.elffile import ELFFile

from etprof._build.elf import needed_libraries
from etprof._base.errors import EtprofError
from etprof._build.toolchain import executorch, native
from etprof._build.toolchain.process import run_tool
from etprof._build.toolchain.store import provide

_KERNELS = "executorch/extension/llm/custom_ops/libcustom_ops_aot_lib.so"
#: It imports neither package, which would take many seconds.
_ASK = f"""
import json
from importlib import metadata, util
package = next(metadata.distributions(name="executorch"), None)
found = package and util.find_spec("torch")
print(json.dumps(found and [package.version, str(package.locate_file("{_KERNELS}"))]))
"""


def libraries(python: Path) -> list[Path]:
    """What to load, in this order and where it lies, for the kernels in `python`'s environment."""
    if platform.system() != "Linux":
        raise EtprofError(
            "The llama:: kernels are taken from a Python on Linux only. Give --library your own "
            "build of them."
        )
    kernels = _find(python)
    with kernels.open("rb") as file:
        needed = needed_libraries(ELFFile(file))
    return [*(_stand_in(name) for name in needed if ".cpython-" in name), kernels]


def _find(python: Path) -> Path:
    fix = f"Run `pip install executorch=={executorch.VERSION} torch` there, or name another Python."
    said = run_tool(f"Looking for the llama:: kernels in {python}", [python, "-c", _ASK], fix=fix)
    try:
        version, path = json.loads(said.splitlines()[-1])
    except (IndexError, TypeError, ValueError):
        raise EtprofError(f"{python}: it lacks ExecuTorch or PyTorch. {fix}") from None
    if version.partition("+")[0] != executorch.VERSION:
        raise EtprofError(
            f"{python}: it has ExecuTorch {version}, whose kernels do not fit etprof's "
            f"{executorch.VERSION}. {fix} An older export need not be made again."
        )
    if not Path(path).is_file():
        raise EtprofError(f"{python}: its ExecuTorch lacks {_KERNELS}. {fix}")
    return Path(path)


def _stand_in(name: str) -> Path:
    """An empty library with the name of a Python extension.

    The kernels' library names ExecuTorch's Python bindings as a need, but takes nothing from them.
    The real ones would want a shared libpython, which many Pythons lack, and CUDA.
    """

    def build(folder: Path) -> None:
        flags = ["-shared", f"-Wl,-soname,{name}", "-x", "c++", os.devnull, "-o"]
        run_tool("Preparing the llama:: kernels", [native.compiler(), *flags, folder / name])

    return provide(f"empty-{name}", build) / name
