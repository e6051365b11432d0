"""Our programs for Linux on a phone's processor, with what they need apart from ExecuTorch.

A wheel holds them prebuilt. Otherwise a cross compiler builds them.
"""

import platform
import shutil
from dataclasses import dataclass
from pathlib import Path

from etprof._base.errors import EtprofError
from etprof._base.files import write_atomically
from etprof._base.project import PREBUILT, SOURCES, build_dir
from etprof._build.native import build_native
from etprof._build.sources import describe_sources
from etprof._build.toolchain import executorch, native
from etprof._build.toolchain.cross import TARGETS, CrossCompiler
from etprof._build.toolchain.process import run_tool
from etprof._build.toolchain.store import refresh

JOB_RUNNER = "etprof_job"
EXECUTOR_RUNNER = "executor_runner"
#: See cpp/bundle/spin.cpp.
SPIN_LIBRARY = "libetprof_spin.so"

_OLDEST_GLIBC = (2, 28)


@dataclass(frozen=True)
class Programs:
    folder: Path
    machine: str

    @property
    def own(self) -> Path:
        """The folder of our programs and libraries."""
        return self.folder / "etprof"

    @property
    def system(self) -> Path:
        """The folder of the C and C++ libraries and the loader, which a phone lacks."""
        return self.folder / "system"

    @property
    def licences(self) -> Path:
        return self.folder / "licences"

    @property
    def executorch_list(self) -> Path:
        """The file that names the libraries which they need from ExecuTorch's wheel."""
        return self.folder / "executorch.txt"

    def executorch_libraries(self) -> list[Path]:
        """Fetches them on first use."""
        wheel = executorch.runtime(self.machine)
        return [wheel / name for name in self.executorch_list.read_text("ascii").split()]


def is_prebuilt(abi: str) -> bool:
    return (PREBUILT / abi).is_dir()


def programs_for(abi: str) -> Programs:
    """Build what is out of date. Starts no tool when no source changed."""
    if is_prebuilt(abi):
        return Programs(PREBUILT / abi, TARGETS[abi].machine)
    programs = Programs(build_dir() / "programs" / abi, TARGETS[abi].machine)
    state = describe_sources(Path(__file__), Path(__file__).with_name("llm_kernels.py"))
    stamp = programs.folder.with_suffix(".sources")
    refresh(stamp, state, [programs.executorch_list], lambda: _build(abi, programs))
    return programs


def host_abi() -> str | None:
    """The ABI whose programs also run on this computer, if there is one."""
    abis = (abi for abi, target in TARGETS.items() if target.machine == platform.machine())
    return next(abis, None) if platform.system() == "Linux" else None


def prebuilt_for_host() -> Path | None:
    """A folder in which the prebuilt programs find ExecuTorch, or None if there are none.

    They use this computer's C and C++ libraries, as a user's own kernels expect.
    """
    abi = host_abi()
    if not (abi and is_prebuilt(abi)):
        return None
    _check_c_library()
    programs, folder = programs_for(abi), build_dir() / "programs" / "host"
    libraries = programs.executorch_libraries()

    def assemble() -> None:
        copy_programs(folder, list(programs.own.iterdir()))
        for library in libraries:
            (folder / library.name).symlink_to(library)

    refresh(folder.with_suffix(".sources"), ascii(libraries), [folder / JOB_RUNNER], assemble)
    return folder


def copy_programs(folder: Path, files: list[Path]) -> None:
    """Make `folder` hold only these files, which an installer may have left not executable."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for file in files:
        shutil.copyfile(file, folder / file.name).chmod(0o755)


def _check_c_library() -> None:
    name, version = platform.libc_ver()
    if name != "glibc" or tuple(map(int, version.split(".")[:2])) < _OLDEST_GLIBC:
        raise EtprofError(
            "ExecuTorch's libraries need glibc 2.28 or later, which this computer lacks. "
            "Use a phone, or a newer Linux."
        )


def _build(abi: str, programs: Programs) -> None:
    from etprof._build import llm_kernels
    from etprof._build.elf import all_needed

    compiler = CrossCompiler(TARGETS[abi])
    sdk = executorch.sdk(programs.machine)
    defines: dict[str, str | Path] = {
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_SYSTEM_PROCESSOR": programs.machine,
        "CMAKE_CXX_COMPILER": compiler.program("g++"),
        # A desktop's own C++ library may be older than this compiler's.
        "CMAKE_EXE_LINKER_FLAGS": (
            "-static-libstdc++ -Wl,--exclude-libs,libstdc++.a,--allow-shlib-undefined"
        ),
        "ETPROF_JNI": "OFF",
    }
    targets = (EXECUTOR_RUNNER, JOB_RUNNER, "etprof_spin")
    built = build_native(f"bundle-{abi}", targets, defines, sdk) / "bin"
    shutil.rmtree(programs.folder, ignore_errors=True)
    copy_programs(programs.own, [built / n for n in (EXECUTOR_RUNNER, JOB_RUNNER, SPIN_LIBRARY)])
    llm_kernels.write_stand_ins(programs.own, sdk, compiler.program("g++"))
    kernels = sdk / llm_kernels.KERNELS
    (programs.own / kernels.name).unlink()
    own = sorted(programs.own.iterdir())
    known = {file.name: file for file in (*own, kernels, *(sdk / "lib").iterdir())}
    needed = all_needed(own, lambda name: known.get(name) or compiler.library(name))
    copy_programs(programs.system, [file for file in needed if file.name not in known])
    compiler.strip([*own, *programs.system.iterdir()])
    script = SOURCES / "cmake" / "set_run_path.cmake"
    files = ";".join(file.name for file in own)
    command: list[str | Path] = [native.cmake(), f"-DFILES={files}", "-P", script]
    run_tool("Removing this computer's paths from the programs", command, cwd=programs.own)
    for name, text in compiler.licences().items():
        write_atomically(programs.licences / name, text)
    names = [file.relative_to(sdk).as_posix() for file in needed if file.is_relative_to(sdk)]
    write_atomically(programs.executorch_list, "".join(f"{name}\n" for name in sorted(names)))
