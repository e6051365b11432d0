"""How long a new user waits for a first report, and how much is stored, with the prebuilt wheel."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from etprof._base.project import SOURCES
from etprof._build.toolchain.process import run_tool
from etprof._build.wheel import build_wheel
from etprof_dev.bench.figures import Figure, Settings, small_model

_MEGABYTE = 1e6


def measure(settings: Settings) -> Iterator[Figure]:
    with TemporaryDirectory(prefix="etprof-") as scratch:
        folder = Path(scratch)
        wheel = build_wheel(folder)
        size = wheel.stat().st_size / _MEGABYTE
        yield Figure("install.wheel", "The wheel's size", "", size, "MB", at_most=20)

        venv = folder / "venv"
        first_report: list[list[str | Path]] = [
            [sys.executable, "-m", "venv", venv],
            [venv / "bin" / "pip", "install", wheel],
            [venv / "bin" / "etprof", "profile", small_model("encoder_xnnpack"), "--device=host"],
        ]
        wheel_s = _seconds("Installing the wheel", first_report, folder / "wheel")

        # Writing the bundle fetches and assembles all that a command pushes to a phone.
        bundle: list[str | Path] = [venv / "bin" / "etprof", "build", "--bundle", "bundle"]
        _seconds("Preparing for a phone", [bundle], folder / "phone")
        stored = sum(file.lstat().st_size for file in (folder / "phone" / "cache").rglob("*"))
        cache = stored / _MEGABYTE
        yield Figure("install.cache", "The cache for one phone", "", cache, "MB", at_most=200)

        what, against = "From `pip install` to a report", "a fresh clone's `demo`"
        if settings.quick:
            yield Figure("install.time", what, against, None, note="left out by --quick")
            return
        demo: list[list[str | Path]] = [
            ["git", "clone", "--quiet", SOURCES, "etprof"],
            [sys.executable, Path("etprof", "harness"), "demo"],
        ]
        clone_s = _seconds("Running the demo in a fresh clone", demo, folder / "clone")
        times = {"wheel_s": wheel_s, "clone_s": clone_s}
        yield Figure("install.time", what, against, wheel_s / clone_s, at_most=1 / 3, details=times)


def _seconds(description: str, commands: Sequence[Sequence[str | Path]], folder: Path) -> float:
    """Run them in a new folder, as on a computer that has fetched and compiled nothing yet."""
    folder.mkdir()
    fresh = {
        "ETPROF_CACHE": str(folder / "cache"),
        "GRADLE_USER_HOME": str(folder / "gradle"),
        "GRADLE_OPTS": f"{os.environ.get('GRADLE_OPTS', '')} -Dorg.gradle.daemon=false",
        "PIP_NO_CACHE_DIR": "1",
        "CCACHE_DISABLE": "1",
        "PYTHONPATH": "",
    }
    start = time.monotonic()
    for command in commands:
        run_tool(description, command, env=fresh, cwd=folder)
    return time.monotonic() - start
