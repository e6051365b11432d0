"""A phone or an emulator, reached over adb."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from zlib import crc32

from etprof._adb.errors import LinkError
from etprof._adb.link import Link
from etprof._adb.properties import Properties, read_properties, thermal_state
from etprof._console import note
from etprof._devices import testapp
from etprof._devices.interface import Device, DeviceInfo, Finished
from etprof._devices.staging import FOLDER, Staging
from etprof._errors import EtprofError
from etprof._extras import require_extra
from etprof._project import cache_dir
from etprof._toolchain.store import locked

if TYPE_CHECKING:
    from etprof._build.android import AndroidBuild

# The user chose how long it runs, and can press Ctrl-C.
_EXECUTOR_RUNNER_TIMEOUT = 24 * 3600.0

_building = threading.Lock()


def attached_phones() -> list[Device]:
    """The phones on the adb server or on USB that can be used."""
    try:
        require_extra("adb", "Looking for phones")
    except EtprofError as missing:
        note(str(missing))
        return []
    return [AndroidDevice(link) for link in usable_links()]


def phone(name: str) -> Device:
    return AndroidDevice(link_to(name))


def link_to(name: str) -> Link:
    """The phone with this serial or HOST:PORT."""
    require_extra("adb", "Using a phone")
    from etprof._adb.discovery import find

    return find(name)


def usable_links() -> list[Link]:
    from etprof._adb.discovery import attached

    phones = attached()
    for found in phones:
        if found.obstacle:
            note(f"Leaving out {found.link.name}: the adb server lists it as {found.obstacle}.")
    return [found.link for found in phones if not found.obstacle]


class AndroidDevice(Device):
    def __init__(self, link: Link) -> None:
        self.name = link.name
        self._link = link
        self._staging = Staging(link)
        self._known_properties: Properties | None = None

    def describe(self) -> DeviceInfo:
        return DeviceInfo(
            model=self._properties.model,
            os=f"Android {self._properties.release}",
            abi=self._properties.abis[0],
            thermal_state=thermal_state(self._link),
        )

    def java_obstacle(self) -> str | None:
        return None

    def shell(self, script: str) -> str:
        return self._link.run(["sh", "-c", script], check=False).text

    def prepare(self) -> None:
        build = self._build()
        if not (build.java_only and self._properties.is_stand_in):
            self._choose_abi(build)
        with self._exclusive():
            testapp.install(self._link, build.apk)

    def stage(self, file: Path) -> str:
        return self._staging.stage(file)

    def run_job(self, job: str, results: Path, timeout_s: float) -> None:
        with self._exclusive(), self._new_folder() as folder:
            self._link.push(job.encode(), f"{folder}/job")
            testapp.run_job(self._link, f"{folder}/job", results, timeout_s)

    def run_executor_runner(self, arguments: Sequence[str], results: Path) -> Finished:
        build = self._build()
        program = self._staging.stage(build.executor_runners[self._choose_abi(build)], 0o755)
        with self._exclusive(), self._new_folder() as folder:
            done = self._link.run(
                ["cd", folder], [program, *arguments], timeout=_EXECUTOR_RUNNER_TIMEOUT, check=False
            )
            left = self._link.run(["cd", folder], ["find", ".", "-type", "f", "-print0"])
            for name in left.text.split("\0")[:-1]:
                self._link.pull(f"{folder}/{name}", testapp.inside(results, name))
        return Finished(done.status, done.text, done.stderr and f"{done.stderr}\n")

    def clean_up(self) -> None:
        with self._exclusive():
            self._staging.remove_all()
            testapp.uninstall(self._link)

    def close(self) -> None:
        self._link.close()

    @property
    def _properties(self) -> Properties:
        # Before Python 3.12, cached_property has one lock for all phones, and connecting can wait.
        self._known_properties = self._known_properties or read_properties(self._link)
        return self._known_properties

    def _build(self) -> "AndroidBuild":
        from etprof._build.android import build_android

        _ = self._properties  # a phone that is out of reach should not cost a build first
        with _building:
            return build_android()

    def _choose_abi(self, build: "AndroidBuild") -> str:
        if build.java_only:
            raise EtprofError(
                f"{self.name}: this build is java-only. It holds no native code, so it cannot run "
                "on a phone (see docs/android-build.md).\n"
                + "\n".join(f"  {line}" for line in build.missing)
            )
        for abi in self._properties.abis:
            if abi in build.abis:
                return abi
        raise EtprofError(
            f"{self.name}: it runs {', '.join(self._properties.abis)}, and this build is for "
            f"{', '.join(build.abis)}. Give an ExecuTorch prefix for arm64-v8a or x86_64, "
            "whichever the device runs (see docs/android-build.md)."
        )

    def _exclusive(self) -> AbstractContextManager[None]:
        """A phone may be attached twice, or used from two terminals, and one job ends another."""
        return locked(cache_dir() / "phones" / f"{crc32(self._properties.serial.encode()):08x}")

    @contextmanager
    def _new_folder(self) -> Iterator[str]:
        folder = f"{FOLDER}/runs/{os.urandom(8).hex()}"
        self._staging.make_folder(folder)
        try:
            yield folder
        finally:
            with suppress(LinkError):
                self._link.run(["rm", "-rf", folder], timeout=5, check=False)
