"""The desktop build: the same Java, JNI and C++ as on a phone."""

import json
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from etprof._base.files import write_atomically
from etprof._base.project import build_dir
from etprof._build.sources import describe_sources


@dataclass(frozen=True)
class HostBuild:
    java: Path
    classpath: str
    executor_runner: Path


def build_host() -> HostBuild:
    """Build what is out of date. Starts no tool when no source changed."""
    inputs = describe_sources()
    if current := _load(inputs):
        return current
    from etprof._build.gradle import gradle_dir, run_gradle
    from etprof._build.native import build_native
    from etprof._build.toolchain.executorch import sdk
    from etprof._build.toolchain.java import jdk_home

    native = build_native()
    run_gradle(["hostJars"], description="Compiling Java")
    entries = [*sorted((gradle_dir() / "host").glob("*.jar")), native / "classpath"]
    built = HostBuild(
        java=jdk_home() / "bin" / "java",
        classpath=os.pathsep.join(map(str, entries)),
        executor_runner=native / "bin" / "executor_runner",
    )
    fields = {name: str(value) for name, value in vars(built).items()}
    needs = [str(path) for path in (*entries, built.java, built.executor_runner, sdk())]
    write_atomically(_stamp(), json.dumps({"inputs": inputs, "needs": needs, **fields}))
    return built


def build_programs() -> Path:
    """The folder of executor_runner and etprof_job. They need no JDK and no Gradle."""
    from etprof._build.programs import prebuilt_for_host

    if prebuilt := prebuilt_for_host():
        return prebuilt
    if current := current_host_build():
        return current.executor_runner.parent
    from etprof._build.native import build_native, native_dir
    from etprof._build.toolchain.executorch import sdk
    from etprof._build.toolchain.store import refresh

    folder = native_dir("programs") / "bin"
    make = partial(build_native, "programs", defines={"ETPROF_JNI": "OFF"})
    needs = [folder / "executor_runner", folder / "etprof_job", sdk()]
    refresh(build_dir() / "programs.sources", describe_sources(), needs, make)
    return folder


def current_host_build() -> HostBuild | None:
    """The last build, if no source changed since."""
    return _load(describe_sources())


def _stamp() -> Path:
    return build_dir() / "host.json"


def _load(inputs: str) -> HostBuild | None:
    if not _stamp().exists():
        return None
    saved = json.loads(_stamp().read_bytes())
    if saved["inputs"] != inputs or not all(Path(path).exists() for path in saved["needs"]):
        return None
    return HostBuild(Path(saved["java"]), saved["classpath"], Path(saved["executor_runner"]))
