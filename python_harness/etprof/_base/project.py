"""Where the project's sources, downloads and build outputs are."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_PACKED_SOURCES = _PACKAGE / "_sources"

IS_CHECKOUT = not _PACKED_SOURCES.is_dir()

#: Holds android/, cpp/, jni/ and schemas/. Read-only when the package is installed.
SOURCES = _PACKAGE.parents[1] if IS_CHECKOUT else _PACKED_SOURCES

#: Only a wheel from `build --wheel` has this folder.
PREBUILT = _PACKAGE / "_prebuilt"

VERSION = (SOURCES / "VERSION").read_text().strip()


def cache_dir() -> Path:
    """The folder for downloaded tools, which several checkouts can share."""
    if IS_CHECKOUT and not os.environ.get("ETPROF_CACHE"):
        return SOURCES / ".harness"
    return user_cache_dir()


def user_cache_dir() -> Path:
    """The folder that all of a user's installations and checkouts share."""
    if chosen := os.environ.get("ETPROF_CACHE"):
        return Path(chosen).resolve()
    from platformdirs import user_cache_path

    return user_cache_path("etprof", appauthor=False)


def build_dir() -> Path:
    """The folder for everything that is built from these sources."""
    if IS_CHECKOUT:
        return SOURCES / "build"
    from zlib import crc32

    # One folder for each installation, so that none meets another's outputs.
    installation = f"{SOURCES}{(SOURCES / 'VERSION').stat().st_mtime_ns}"
    return cache_dir() / "builds" / f"{VERSION}-{crc32(os.fsencode(installation)):08x}"
