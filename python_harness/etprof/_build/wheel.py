"""The wheel that needs no compiler: the package, with our programs and the monitor prebuilt."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from etprof._base.errors import EtprofError
from etprof._base.files import atomic_path
from etprof._base.project import IS_CHECKOUT, PREBUILT, SOURCES, VERSION
from etprof._build import sources
from etprof._build.monitor import monitor_aar, monitor_jar
from etprof._build.programs import programs_for
from etprof._build.toolchain.cross import TARGETS
from etprof._build.toolchain.process import run_tool

_PACKAGE = "python_harness/etprof"
#: What packaging reads, besides the sources. It leaves out the files that .gitignore names.
_PACKAGING_FILES = (".gitignore", "LICENSE", "NOTICE", "README.md", "pyproject.toml")


def build_wheel(folder: Path) -> Path:
    """Write the wheel into `folder`, and return its path.

    It suits every system, since the programs are only data to a computer that drives a phone.
    """
    if not IS_CHECKOUT:
        raise EtprofError(
            "--wheel needs a checkout. Run `python harness build --wheel DIR` in one."
        )
    wheel = folder / f"etprof-{VERSION}-py3-none-any.whl"
    # The file is opened first, so that a folder which cannot be written costs no build.
    with atomic_path(wheel) as draft, TemporaryDirectory(prefix="etprof-") as scratch:
        draft.touch()
        project = Path(scratch, "project")
        _copy_project(project)
        prebuilt = project / PREBUILT.relative_to(SOURCES)
        for abi in TARGETS:
            shutil.copytree(programs_for(abi).folder, prebuilt / abi)
        for file in (monitor_aar(), monitor_jar()):
            shutil.copy(file, prebuilt)
        pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir", "--quiet"]
        run_tool("Packing the wheel", [*pip, "--wheel-dir", scratch, project])
        shutil.copyfile(next(Path(scratch).glob("*.whl")), draft)
    return wheel


def _copy_project(folder: Path) -> None:
    for name in (*sources.FOLDERS, _PACKAGE):
        shutil.copytree(SOURCES / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in (*sources.FILES, *_PACKAGING_FILES):
        shutil.copy(SOURCES / name, folder)
