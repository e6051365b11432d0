"""The size of a trace, and of what an app must ship."""

import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from etprof._build.gradle import gradle_dir
from etprof._build.host import build_host
from etprof._build.monitor import monitor_aar
from etprof._build.native import native_dir
from etprof._build.toolchain.process import run_tool
from etprof_dev.bench.figures import Figure, Settings, small_model
from etprof_dev.bench.native import timer

_RUNS_IN_FILE = 20


def measure(settings: Settings) -> Iterator[Figure]:
    for name in ("chain400", "encoder_xnnpack"):
        with timer(small_model(name)) as native:
            ours, theirs = native.ask("bytes", _RUNS_IN_FILE)
        yield Figure(
            f"size.file.{name}",
            f"File size, {_RUNS_IN_FILE} runs: {name}",
            f"ETDumpGen's {theirs:.0f}",
            ours,
            "bytes an event",
            at_most=48,
            details={"etdumpgen_bytes_per_event": theirs},
        )
    build_host()
    yield Figure("size.jni", "Stripped JNI library", "", _stripped_size() / 1e3, "KB", at_most=300)
    (jar,) = (gradle_dir() / "host").glob("etprof-host-*.jar")
    yield Figure("size.jar", "The library's jar", "", jar.stat().st_size / 1e3, "KB", at_most=150)
    size = monitor_aar().stat().st_size / 1e3
    yield Figure("size.monitor", "The monitor's AAR", "", size, "KB", at_most=110)


def _stripped_size() -> int:
    """On a desktop ExecuTorch is in libraries of its own, so all of this one is our code."""
    cache = (native_dir() / "CMakeCache.txt").read_text(encoding="utf-8")
    (strip,) = re.findall(r"^CMAKE_STRIP:FILEPATH=(.*)$", cache, re.MULTILINE)
    library = native_dir() / "classpath" / "etprof-native" / "libetprof.so"
    with TemporaryDirectory() as folder:
        stripped = Path(folder) / library.name
        run_tool("Stripping the JNI library", [strip, "-x", "-o", stripped, library])
        return stripped.stat().st_size
