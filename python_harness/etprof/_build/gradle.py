"""Running the Gradle build."""

import os
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from etprof._base.errors import EtprofError
from etprof._base.project import IS_CHECKOUT, SOURCES, build_dir, cache_dir
from etprof._build.native import native_dir
from etprof._build.toolchain import java
from etprof._build.toolchain.process import refuse_on_windows, run_tool
from etprof._build.toolchain.store import fill_once, locked


def gradle_dir() -> Path:
    return build_dir() / "gradle"


def gradle_environment() -> dict[str, str]:
    """What to add to the environment to run `java.gradle()`."""
    jdk = java.jdk_home()
    # Gradle reuses a daemon whose JDK has the same path. After an update in place, such a daemon
    # can start no process, so each build of a JDK gets its own list of daemons.
    daemons = cache_dir() / "gradle-daemons" / java.jdk_fingerprint(jdk)
    option = shlex.quote(f"-Dorg.gradle.daemon.registry.base={daemons}")
    options = f"{os.environ.get('GRADLE_OPTS', '')} {option}".strip()
    environment = {"JAVA_HOME": str(jdk), "GRADLE_OPTS": options}
    # Someone who already uses Gradle keeps their caches and proxy settings.
    if "GRADLE_USER_HOME" not in os.environ and not (Path.home() / ".gradle").is_dir():
        environment["GRADLE_USER_HOME"] = str(cache_dir() / "gradle-home")
    return environment


def run_gradle(
    tasks: Sequence[str],
    properties: Mapping[str, str | Path] | None = None,
    *,
    description: str = "Running Gradle",
    show_output: bool = False,
) -> str:
    """Run `tasks`, among which Gradle's own flags may stand, and return what Gradle printed."""
    refuse_on_windows("Building the Java libraries")
    settings = {"buildRoot": gradle_dir(), "nativeDir": native_dir(), **(properties or {})}
    command: list[str | Path] = [java.gradle(), "--console=plain", "--project-dir", _project()]
    command += ["--project-cache-dir", gradle_dir() / "project-cache"]
    command += [f"-P{name}={value}" for name, value in settings.items()]
    environment = gradle_environment()
    with locked(gradle_dir()):
        return run_tool(description, [*command, *tasks], env=environment, show_output=show_output)


def publishing_into(repository: Path) -> dict[str, str | Path]:
    """Make the folder, and return the properties with which `publish` tasks write there."""
    try:
        repository.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise EtprofError(
            f"{repository}: cannot publish there: {error.strerror}. Name a writable folder."
        ) from None
    return {"repository": repository.resolve()}


def _project() -> Path:
    """Gradle refuses a project that it cannot write to, as an installed package may be."""
    if IS_CHECKOUT:
        return SOURCES
    return fill_once(build_dir() / "sources", _copy_sources)


def _copy_sources(folder: Path) -> None:
    for source in SOURCES.rglob("*"):
        if source.is_file():
            copy = folder / source.relative_to(SOURCES)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
