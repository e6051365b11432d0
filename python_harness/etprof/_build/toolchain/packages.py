"""Pinned packages from PyPI and conda-forge, each in a cache folder of its own."""

import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from etprof._base.project import cache_dir
from etprof._build.toolchain.process import run_tool
from etprof._build.toolchain.store import cached, provide

NETWORK_FIX = "Check the network and the free space, then run the command again."


@dataclass(frozen=True)
class Package(ABC):
    name: str
    version: str

    @property
    def folder_name(self) -> str:
        return f"{self.name}-{self.version}"

    def fetch(self) -> Path:
        """Return the package's folder, downloading it on first use."""
        return provide(self.folder_name, self._install)

    def cached(self) -> Path | None:
        return cached(self.folder_name)

    @abstractmethod
    def _install(self, folder: Path) -> None: ...


@dataclass(frozen=True)
class Wheel(Package):
    """A wheel from PyPI, without its dependencies."""

    def _install(self, folder: Path) -> None:
        pip = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check", "--quiet"]
        pip += ["--no-deps", "--no-compile", "--no-user", "--only-binary", ":all:"]
        run_tool(
            f"Fetching {self.name} {self.version} from PyPI",
            [*pip, "--target", folder, f"{self.name}=={self.version}"],
            fix=NETWORK_FIX,
        )


_RATTLER = Wheel("py-rattler", "0.30.0")


@dataclass(frozen=True)
class CondaPackage(Package):
    """A package from conda-forge. Needs no conda."""

    with_dependencies: bool = True
    also: tuple[str, ...] = ()

    def _install(self, folder: Path) -> None:
        run_tool(
            f"Fetching {self.name} {self.version} from conda-forge",
            [
                sys.executable,
                Path(__file__).with_name("conda_install.py"),
                folder,
                cache_dir() / "conda",
                "all" if self.with_dependencies else self.name,
                f"{self.name}={self.version}",
                *self.also,
            ],
            env={"PYTHONPATH": str(_RATTLER.fetch())},
            fix=NETWORK_FIX,
        )
