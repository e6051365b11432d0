"""Finding the user's Android SDK and NDK. Neither is ever downloaded."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

TOOLCHAIN_FILE = "build/cmake/android.toolchain.cmake"

_OLDEST_BUILD_TOOLS = 30
_OLDEST_PLATFORM = 23
_OLDEST_NDK = 25


def path_from_environment(*names: str) -> Path | None:
    """The first of these variables that is set and not empty."""
    value = next(filter(None, map(os.environ.get, names)), None)
    return Path(value).expanduser().resolve() if value else None


def sdk_properties() -> dict[str, Path]:
    """Gradle properties that name the SDK's newest tools. What it lacks comes from Maven."""
    if not (sdk := _sdk()):
        return {}
    complete_tools = (
        folder
        for folder in sdk.glob("build-tools/*")
        if any(folder.glob("aapt2*"))
        and all((folder / "lib" / jar).is_file() for jar in ("d8.jar", "apksigner.jar"))
    )
    tools = _newest(complete_tools, _OLDEST_BUILD_TOOLS)
    if not tools:
        return {}
    platforms = (jar.parent for jar in sdk.glob("platforms/android-*/android.jar"))
    platform = _newest(platforms, _OLDEST_PLATFORM)
    return {"buildTools": tools} | ({"androidJar": platform / "android.jar"} if platform else {})


def default_ndk() -> Path | None:
    """The NDK that the environment names, else the SDK's newest."""
    if named := path_from_environment("ANDROID_NDK_HOME", "ANDROID_NDK_ROOT", "ANDROID_NDK"):
        return named
    return _newest(sdk.glob("ndk/*"), _OLDEST_NDK) if (sdk := _sdk()) else None


def ndk_fault(ndk: Path) -> str | None:
    if not all((ndk / part).is_file() for part in (TOOLCHAIN_FILE, "source.properties")):
        return (
            f"{ndk}: not an Android NDK: it lacks {TOOLCHAIN_FILE} or source.properties. "
            "Name one version's folder, such as <SDK>/ndk/28.2.13676358."
        )
    revision = re.search(rb"Pkg\.Revision\s*=\s*(\d+)", (ndk / "source.properties").read_bytes())
    if revision and int(revision[1]) < _OLDEST_NDK:
        return f"{ndk}: NDK r{int(revision[1])} is too old. Install r{_OLDEST_NDK} or later."
    if not strip_program(ndk):
        return f"{ndk}: the NDK has no toolchains/llvm/prebuilt/*/bin/llvm-strip. Install it again."
    return None


def strip_program(ndk: Path) -> Path | None:
    return next(ndk.glob("toolchains/llvm/prebuilt/*/bin/llvm-strip*"), None)


def _sdk() -> Path | None:
    if named := path_from_environment("ANDROID_HOME", "ANDROID_SDK_ROOT"):
        return named
    # Where Android Studio puts it on Linux, macOS and Windows.
    usual = ("Android/Sdk", "Library/Android/sdk", "AppData/Local/Android/Sdk")
    return next((Path.home() / place for place in usual if (Path.home() / place).is_dir()), None)


def _newest(folders: Iterable[Path], oldest: int) -> Path | None:
    """The folder whose name has the highest version, such as 35.0.1 or android-34."""
    versions = [([int(n) for n in re.findall(r"\d+", folder.name)], folder) for folder in folders]
    return max((pair for pair in versions if pair[0] >= [oldest]), default=(None, None))[1]
