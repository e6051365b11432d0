"""Unpacking Debian packages into the cache, without root and without touching the system's apt."""

import re
import subprocess
import tempfile
from pathlib import Path

from etprof._build.toolchain.store import provide
from support.tools import missing, need_program

_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_SOURCES = Path("/etc/apt/sources.list.d/debian.sources")


def debian_packages(name, suite, packages, architecture=None):
    """Return the cached folder `name`, which holds the files of `packages` (not their needs)."""
    need_program("apt-get")
    if not (_KEYRING.exists() and _SOURCES.exists()):
        missing("these packages are fetched from the mirror of a Debian 12 or later system")
    return provide(name, lambda folder: _unpack(folder, suite, packages, architecture))


def _unpack(folder, suite, packages, architecture):
    mirror = re.search(r"^URIs: *(\S+)", _SOURCES.read_text(), re.MULTILINE)[1]
    with tempfile.TemporaryDirectory() as temporary:
        state = Path(temporary)
        for part in ("lists/partial", "cache/archives/partial", "empty"):
            (state / part).mkdir(parents=True)
        (state / "status").touch()
        (state / "sources.list").write_text(f"deb [signed-by={_KEYRING}] {mirror} {suite} main\n")
        settings = [
            f"Dir::Etc::SourceList={state}/sources.list",
            f"Dir::Etc::SourceParts={state}/empty",
            f"Dir::State::Lists={state}/lists",
            f"Dir::State::status={state}/status",
            f"Dir::Cache={state}/cache",
        ]
        if architecture:
            settings += [f"APT::Architecture={architecture}", f"APT::Architectures={architecture}"]
        apt = ["apt-get", "-qq", *(f"-o{setting}" for setting in settings)]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "download", *packages], cwd=state, check=True)
        for package in state.glob("*.deb"):
            subprocess.run(["dpkg-deb", "-x", package, folder], check=True)
