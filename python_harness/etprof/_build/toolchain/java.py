"""The JDK and Gradle."""

import os
import re
import shutil
from pathlib import Path
from zlib import crc32

from etprof._build.toolchain.packages import CondaPackage


class _CondaJdk(CondaPackage):
    def _install(self, folder: Path) -> None:
        super()._install(folder)
        from etprof._build.toolchain.certificates import add_trusted_authorities

        home = folder / "lib" / "jvm"
        add_trusted_authorities(home / "bin" / "java", home / "lib" / "security" / "cacerts")


JDK = _CondaJdk("openjdk", "17.0.18")
GRADLE = CondaPackage("gradle", "9.3.1", with_dependencies=False)

_JDKS_THAT_RUN_GRADLE = range(17, 26)


def jdk_home() -> Path:
    return installed_jdk() or JDK.fetch() / "lib" / "jvm"


def jdk_fingerprint(home: Path) -> str:
    """A short name that changes when the JDK at `home` is updated."""
    classes = (home / "lib" / "modules").stat()
    facts = f"{classes.st_size} {classes.st_mtime_ns}".encode() + (home / "release").read_bytes()
    return f"{crc32(facts):08x}"


def gradle() -> Path:
    home = f"share/gradle-{GRADLE.version}"
    return installed_gradle() or GRADLE.fetch() / home / "bin" / "gradle"


def installed_jdk() -> Path | None:
    """The JDK that JAVA_HOME or PATH names, if it can run Gradle and compile JNI code."""
    homes = [Path(chosen)] if (chosen := os.environ.get("JAVA_HOME")) else []
    if javac := shutil.which("javac"):
        homes.append(Path(javac).resolve().parents[1])
    return next((home for home in homes if _is_suitable_jdk(home)), None)


def installed_gradle() -> Path | None:
    """The Gradle on PATH, if it is of the pinned major version and at least as new."""
    if not (found := shutil.which("gradle")):
        return None
    major, minor = map(int, GRADLE.version.split(".")[:2])
    # Asking `gradle --version` would start a JVM.
    for jar in Path(found).resolve().parents[1].glob(f"lib/gradle-core-api-{major}.*.jar"):
        if (version := re.search(r"\.(\d+)", jar.name)) and int(version[1]) >= minor:
            return Path(found)
    return None


def _is_suitable_jdk(home: Path) -> bool:
    if not all((home / part).is_file() for part in ("release", "bin/javac", "include/jni.h")):
        return False
    version = re.search(rb'JAVA_VERSION="(\d+)', (home / "release").read_bytes())
    return version is not None and int(version[1]) in _JDKS_THAT_RUN_GRADLE
