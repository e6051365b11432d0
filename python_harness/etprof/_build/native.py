"""Building the C++ code."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from etprof._base.project import SOURCES, build_dir
from etprof._build.toolchain import executorch, java, native
from etprof._build.toolchain.process import run_tool
from etprof._build.toolchain.store import locked, refresh


def native_dir(variant: str = "host") -> Path:
    return build_dir() / "native" / variant


def build_native(
    variant: str = "host",
    targets: Sequence[str] = (),
    defines: Mapping[str, str | Path] | None = None,
    sdk: Path | None = None,
) -> Path:
    """Build `targets`, or all, against the ExecuTorch in `sdk`, and return the build folder.

    Each set of `defines` needs a `variant` name of its own, or it is configured again.
    """
    folder = native_dir(variant)
    settings = _settings(defines or {}, sdk or executorch.sdk())
    cmake = native.cmake()
    flags = [f"-D{name}={value}" for name, value in settings.items()]
    command: list[str | Path] = [cmake, "--fresh", "-GNinja", "-S", SOURCES, "-B", folder, *flags]
    configure = partial(run_tool, f"Configuring the native build ({variant})", command)
    chosen = ["--target", *targets] if targets else []
    with locked(folder):
        refresh(folder / "configured.json", json.dumps([str(SOURCES), settings]), (), configure)
        run_tool(f"Compiling C++ ({variant})", [cmake, "--build", folder, *chosen])
    return folder


def _settings(defines: Mapping[str, str | Path], sdk: Path) -> dict[str, str]:
    settings: dict[str, str | Path] = {
        "CMAKE_BUILD_TYPE": "Release",
        "CMAKE_MAKE_PROGRAM": native.ninja(),
        "CMAKE_PREFIX_PATH": sdk,
    }
    if not {"CMAKE_TOOLCHAIN_FILE", "CMAKE_CXX_COMPILER"} & defines.keys():
        settings["CMAKE_CXX_COMPILER"] = native.compiler()
    if defines.get("ETPROF_JNI") != "OFF":
        settings["JAVA_HOME"] = java.jdk_home()
    if defines.get("ETPROF_TESTS") == "ON":
        settings["DOCTEST_INCLUDE_DIR"] = native.doctest_include()
    return {name: str(value) for name, value in {**settings, **defines}.items()}
