"""The monitor, which is pure Java. It comes prebuilt in a wheel, and is otherwise built here."""

from functools import partial
from pathlib import Path

from etprof._base.project import PREBUILT, VERSION, build_dir
from etprof._build.gradle import gradle_dir, publishing_into, run_gradle
from etprof._build.sources import describe_sources
from etprof._build.toolchain.store import refresh


def monitor_jar() -> Path:
    """The monitor for a desktop JVM."""
    return _provide(f"etprof-monitor-host-{VERSION}.jar", "monitor", ":monitor:hostJar")


def monitor_aar() -> Path:
    return _provide(f"etprof-monitor-{VERSION}.aar", "android", ":monitor:aar")


def publish_monitor(repository: Path) -> None:
    """Publish its AARs, with and without Firebase, into a folder that is a Maven repository."""
    tasks = [":monitor:publish", ":monitor-firebase:publish"]
    run_gradle(tasks, publishing_into(repository), description="Publishing the monitor")


def _provide(name: str, folder: str, task: str) -> Path:
    if (PREBUILT / name).is_file():
        return PREBUILT / name
    built = gradle_dir() / folder / name
    make = partial(run_gradle, [task], description="Compiling the monitor")
    refresh(build_dir() / f"{name}.sources", describe_sources(), [built], make)
    return built
