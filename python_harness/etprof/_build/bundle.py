"""The bundle: our programs with every library that they need, the C library and its loader too.

A phone's kernel is Linux, so its adb shell can run the folder as it is. An app cannot load it.
"""

import shutil
from dataclasses import dataclass
from pathlib import Path

from etprof._base.errors import EtprofError
from etprof._base.files import atomic_path, write_atomically
from etprof._base.project import SOURCES, build_dir
from etprof._build.programs import SPIN_LIBRARY, copy_programs, programs_for
from etprof._build.toolchain import executorch
from etprof._build.toolchain.cross import TARGETS, Target
from etprof._build.toolchain.store import refresh


@dataclass(frozen=True)
class Bundle:
    #: It has no subfolders.
    folder: Path
    target: Target

    def files(self) -> list[Path]:
        return sorted(self.folder.iterdir())

    def command(self, place: str, program: str) -> list[str]:
        """How to start `program` in a copy of the folder at `place`."""
        # Android may set LD_PRELOAD or LD_LIBRARY_PATH, which name libraries for its own C library.
        environment = ["env", "-i", f"LD_PRELOAD={place}/{SPIN_LIBRARY}"]
        loader = [f"{place}/{self.target.loader}", "--library-path", place]
        return [*environment, *loader, f"{place}/{program}"]


def build_bundle(abi: str) -> Bundle:
    """Build what is out of date, from any thread. Starts no tool when no source changed."""
    programs = programs_for(abi)
    files = [*programs.own.iterdir(), *programs.system.iterdir(), *programs.executorch_libraries()]
    folder = build_dir() / "bundles" / abi
    state = ascii(sorted((str(file), file.stat().st_mtime_ns) for file in files))
    copies = [folder / file.name for file in files]
    refresh(folder.with_suffix(".sources"), state, copies, lambda: copy_programs(folder, files))
    return Bundle(folder, TARGETS[abi])


def copy_bundle(abi: str, folder: Path) -> Bundle:
    """Write the bundle and its licences into a user's folder, and leave its other files."""
    if abi not in TARGETS:
        raise EtprofError(f"{abi}: not an ABI that etprof has. Use {' or '.join(TARGETS)}.")
    licences = folder / "licences"
    # These come first, so that a folder which cannot be written costs no build.
    for name in ("LICENSE", "NOTICE"):
        write_atomically(licences / f"etprof-{name}", (SOURCES / name).read_bytes())
    for file in build_bundle(abi).files():
        with atomic_path(folder / file.name) as copy:
            shutil.copy(file, copy)
    for file in programs_for(abi).licences.iterdir():
        write_atomically(licences / file.name, file.read_bytes())
    theirs = executorch.licence(TARGETS[abi].machine)
    write_atomically(licences / "executorch-LICENSE", theirs.read_bytes())
    return Bundle(folder, TARGETS[abi])
