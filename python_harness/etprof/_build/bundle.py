"""The bundle: our programs with every library that they need, the C library and its loader too.

A phone's kernel is Linux, so its adb shell can run the folder as it is. An app cannot load it.
"""

import shutil
from dataclasses import dataclass
from pathlib import Path

from etprof._build.elf import copy_needed
from etprof._build.host import describe_sources
from etprof._build.llm_kernels import write_stand_ins
from etprof._build.native import build_native
from etprof._base.errors import EtprofError
from etprof._base.files import atomic_path, write_atomically
from etprof._base.project import SOURCES, build_dir
from etprof._build.toolchain import executorch
from etprof._build.toolchain.cross import TARGETS, CrossCompiler
from etprof._build.toolchain.store import refresh

JOB_RUNNER = "etprof_job"
EXECUTOR_RUNNER = "executor_runner"


@dataclass(frozen=True)
class Bundle:
    #: Flat.
    folder: Path
    loader: str

    def files(self) -> list[Path]:
        return sorted(self.folder.iterdir())

    def command(self, place: str, program: str) -> list[str]:
        """How to start `program` in a copy of the folder at `place`."""
        return [f"{place}/{self.loader}", "--library-path", place, f"{place}/{program}"]


def build_bundle(abi: str) -> Bundle:
    """Build what is out of date, from any thread. Starts no tool when no source changed."""
    bundle = Bundle(build_dir() / "bundles" / abi, TARGETS[abi].loader)
    stamp = bundle.folder.with_suffix(".sources")
    refresh(stamp, describe_sources(), [bundle.folder], lambda: _assemble(abi, bundle))
    return bundle


def copy_bundle(abi: str, folder: Path) -> Bundle:
    """Write the bundle and its licences into a user's folder, and leave its other files."""
    if abi not in TARGETS:
        raise EtprofError(f"{abi}: not an ABI that etprof has. Use {' or '.join(TARGETS)}.")
    for licence in ("LICENSE", "NOTICE"):  # first, so that a bad folder costs no build
        write_atomically(folder / f"etprof-{licence}", (SOURCES / licence).read_bytes())
    bundle = build_bundle(abi)
    for file in bundle.files():
        with atomic_path(folder / file.name) as copy:
            shutil.copy(file, copy)
    return Bundle(folder, bundle.loader)


def _assemble(abi: str, bundle: Bundle) -> None:
    target = TARGETS[abi]
    compiler = CrossCompiler(target)
    sdk = executorch.sdk(target.machine)
    defines: dict[str, str | Path] = {
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_SYSTEM_PROCESSOR": target.machine,
        "CMAKE_CXX_COMPILER": compiler.program("g++"),
        "CMAKE_SKIP_RPATH": "ON",
        "ETPROF_JNI": "OFF",
    }
    programs = (EXECUTOR_RUNNER, JOB_RUNNER)
    built = build_native(f"bundle-{abi}", programs, defines, sdk) / "bin"
    shutil.rmtree(bundle.folder, ignore_errors=True)
    bundle.folder.mkdir()

    def find(name: str) -> Path:
        return sdk / "lib" / name if (sdk / "lib" / name).is_file() else compiler.library(name)

    for program in programs:
        copy_needed(Path(shutil.copy(built / program, bundle.folder)), find)
    # The wheel's files stay as they were published.
    compiler.strip([file for file in bundle.files() if not (sdk / "lib" / file.name).exists()])
    write_stand_ins(bundle.folder, sdk, compiler.program("g++"))
    for file in bundle.files():
        file.chmod(0o755)
