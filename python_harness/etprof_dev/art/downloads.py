"""What ART is built from. Every file is checked against its hash in tests/art."""

import hashlib
import re
from pathlib import Path
from urllib.parse import quote
from urllib.request import urlretrieve

from etprof._base.errors import EtprofError
from etprof._base.project import SOURCES
from etprof._build.gradle import gradle_environment
from etprof._build.toolchain.java import gradle
from etprof._build.toolchain.process import run_tool

FILES = SOURCES / "tests" / "art"
APT_SOURCES = Path("/etc/apt/sources.list.d/debian.sources")


def unpack_debian(folder: Path) -> None:
    """Binary packages go into `root`, and source packages into `art` and `libcore`."""
    mirror = re.findall(r"^URIs: *(\S+)", APT_SOURCES.read_text(), re.MULTILINE)[0].rstrip("/")
    for digest, path in _pins("debian"):
        file = folder / Path(path).name
        try:
            urlretrieve(f"{mirror}/{quote(path)}", file)
        except OSError as error:
            raise EtprofError(f"{path}: cannot fetch it ({error}). Check the network.") from None
        _check(file, digest)
        if file.suffix == ".deb":
            run_tool(f"Unpacking {file.name}", ["dpkg-deb", "-x", file, folder / "root"])
        else:
            sources = folder / Path(path).parent.name.removeprefix("android-platform-")
            sources.mkdir(exist_ok=True)
            run_tool(f"Unpacking {file.name}", ["tar", "-xf", file, "-C", sources])
        file.unlink()


def fetch_jars(folder: Path) -> None:
    command: list[str | Path] = [gradle(), "--project-dir", FILES, f"-Pfolder={folder}", "jars"]
    command += ["--project-cache-dir", folder / "gradle"]
    run_tool("Fetching jars from Maven", command, env=gradle_environment())
    for digest, name in _pins("maven"):
        _check(folder / name, digest)


def _pins(name: str) -> list[list[str]]:
    lines = (FILES / f"{name}.sha256").read_text().splitlines()
    return [line.split() for line in lines if not line.startswith("#")]


def _check(file: Path, digest: str) -> None:
    if hashlib.sha256(file.read_bytes()).hexdigest() != digest:
        raise EtprofError(f"{file.name}: is not the file that tests/art pins. Check the mirror.")
