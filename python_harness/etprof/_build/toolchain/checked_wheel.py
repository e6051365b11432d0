"""A wheel from PyPI whose hash is pinned, unpacked without being installed."""

import os
import re
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory

from etprof._base.console import progress
from etprof._base.errors import EtprofError
from etprof._build.toolchain.packages import NETWORK_FIX, Package

_PROGRESS = re.compile(r"Progress (\d+) of ([1-9]\d*)")
_LINES_SHOWN = 12


@dataclass(frozen=True)
class CheckedWheel(Package):
    #: A wheel platform tag. It need not be this computer's.
    platform: str
    sha256: str
    #: Patterns for the files to keep, and a name for that part of the wheel.
    keep: tuple[str, ...] = ("*",)
    part: str = ""

    @property
    def folder_name(self) -> str:
        return "-".join(filter(None, [self.name, self.version, self.platform, self.part]))

    def _install(self, folder: Path) -> None:
        with TemporaryDirectory(dir=folder) as scratch:
            self._unpack(self._download(Path(scratch)), folder)

    def _download(self, folder: Path) -> Path:
        """pip does this, so that the user's index, proxy and certificates apply."""
        pin = folder / "requirements.txt"
        pin.write_text(f"{self.name}=={self.version} --hash=sha256:{self.sha256}\n", "ascii")
        command: list[str | Path] = [sys.executable, "-m", "pip", "download", "--dest", folder]
        command += ["--require-hashes", "--requirement", pin, "--no-deps", "--no-cache-dir"]
        command += ["--only-binary=:all:", f"--platform={self.platform}", "--python-version=3.11"]
        command += ["--progress-bar=raw", "--disable-pip-version-check"]
        work = f"Fetching {self.name} {self.version} from PyPI"
        said, shown = [], 0.0
        with (
            progress(work, total=1) as advance,
            subprocess.Popen(
                command,
                env={**os.environ, "PYTHONUTF8": "1"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            ) as pip,
        ):
            try:
                for line in pip.stdout or ():
                    if counts := _PROGRESS.match(line):
                        share = int(counts[1]) / int(counts[2])
                        advance(share - shown)
                        shown = share
                    else:
                        said.append(line.rstrip())
            except KeyboardInterrupt:
                pip.kill()
                raise
        if any("DO NOT MATCH THE HASHES" in line for line in said):
            raise EtprofError(
                f"{work} failed: the file does not have the expected hash, {self.sha256}. Check "
                "that pip's index serves the wheel as PyPI has it."
            )
        if pip.returncode:
            raise EtprofError("\n".join([f"{work} failed. {NETWORK_FIX}", *said[-_LINES_SHOWN:]]))
        return next(folder.glob("*.whl"))

    def _unpack(self, wheel: Path, folder: Path) -> None:
        try:
            with zipfile.ZipFile(wheel) as archive:
                for member in archive.infolist():
                    if any(fnmatchcase(member.filename, pattern) for pattern in self.keep):
                        file = Path(archive.extract(member, folder))
                        if (member.external_attr >> 16) & 0o100:
                            file.chmod(0o755)
        except OSError as error:
            raise EtprofError(
                f"{folder}: cannot write: {error.strerror}. Free some space, or set ETPROF_CACHE "
                "to another folder."
            ) from None
