"""The contents of the natives jar: the desktop JNI library with the ExecuTorch that it needs."""

import platform
import shutil
from pathlib import Path

from etprof._build.elf import all_needed
from etprof._build.native import build_native
from etprof._base.console import note
from etprof._base.files import write_atomically
from etprof._base.project import build_dir
from etprof._build.toolchain import executorch, native
from etprof._build.toolchain.process import run_tool


def natives_properties() -> dict[str, str | Path]:
    """Gather the libraries, and return the Gradle properties that publish them."""
    if platform.system() != "Linux":
        note("The natives jar for desktop JVMs is built on Linux only, so it is left out.")
        return {}
    folder = build_dir() / "host-natives"
    shutil.rmtree(folder, ignore_errors=True)
    # Installing replaces the run path into this computer's cache with $ORIGIN.
    command: list[str | Path] = [native.cmake(), "--install", build_native(), "--prefix", folder]
    run_tool("Gathering the desktop's native libraries", [*command, "--component", "natives"])
    for needed in all_needed([folder / "libetprof.so"], (executorch.sdk() / "lib").joinpath):
        shutil.copyfile(needed, folder / needed.name)
    names = sorted(library.name for library in folder.iterdir())
    write_atomically(folder / "files.txt", "".join(f"{name}\n" for name in names))
    return {"hostLibs": folder, "hostPlatform": f"linux-{platform.machine()}"}
