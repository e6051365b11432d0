"""The files that builds read."""

import hashlib
import json
from pathlib import Path

from etprof._base.project import SOURCES, cache_dir

FOLDERS = ("android", "cmake", "cpp", "gradle", "jni", "schemas")
FILES = ("CMakeLists.txt", "VERSION", "build.gradle", "gradle.properties", "settings.gradle")


def describe_sources(*others: Path) -> str:
    """A digest that changes when any of those files does, or one of `others`."""
    files = [*others, *(SOURCES / name for name in FILES)]
    files += [path for name in FOLDERS for path in (SOURCES / name).rglob("*")]
    states = [(str(f), f.stat().st_mtime_ns, f.stat().st_size) for f in files if f.is_file()]
    return hashlib.sha256(json.dumps([str(cache_dir()), sorted(states)]).encode()).hexdigest()
