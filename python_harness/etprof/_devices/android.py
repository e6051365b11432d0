"""A phone or an emulator, reached over adb."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from etprof._base.console import note
from etprof._base.errors import EtprofError
from etprof._build import android, android_native
from etprof._build.bundle import build_bundle
from etprof._build.programs import EXECUTOR_RUNNER, JOB_RUNNER
from etprof._devices import testapp
from etprof._devices.adb.errors import LinkError, LinkTimeoutError
from etprof._devices.adb.link import Link
from etprof._devices.adb.properties import Properties, read_properties, thermal_state
from etprof._devices.bundle import PushedBundle, run_in
from etprof._devices.interface import Device, DeviceInfo, Finished, job_died, job_overran
from etprof._devices.pushed_files import FOLDER, Staging
from etprof._devices.setup import Runtime
from etprof._devices.sharing import PhoneSharing

# The user chose how long it runs, and can press Ctrl-C.
_EXECUTOR_RUNNER_TIMEOUT = 24 * 3600.0

_building = threading.Lock()


def attached_phones() -> list[Device]:
    """The phones on the adb server or on USB that can be used."""
    return [AndroidDevice(link) for link in usable_links()]


def phone(name: str) -> Device:
    return AndroidDevice(link_to(name))


def link_to(name: str) -> Link:
    """The phone with this serial or HOST:PORT."""
    from etprof._devices.adb.discovery import find

    return find(name)


def usable_links() -> list[Link]:
    """The phones to use when the user names none. As for adb, ANDROID_SERIAL chooses one."""
    from etprof._devices.adb.discovery import attached

    if serial := os.environ.get("ANDROID_SERIAL", "").strip():
        try:
            return [link_to(serial)]
        except LinkError as error:
            raise LinkError(f"ANDROID_SERIAL={error}") from None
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
        self._pushed_bundle: PushedBundle | None = None
        self._joined: PhoneSharing | None = None

    def describe(self) -> DeviceInfo:
        return DeviceInfo(
            model=self._properties.model,
            os=f"Android {self._properties.release}",
            abi=self._properties.abis[0],
            thermal_state=thermal_state(self._link),
        )

    def shell(self, script: str) -> str:
        return self._link.run(["eval", script], check=False).text

    def prepare(self) -> None:
        if self.runtime is Runtime.native:
            self._bundle()
            return
        build, _ = self._android_build()
        with self._sharing().turn():
            testapp.install(self._link, build.apk)

    def stage(self, file: Path) -> str:
        self._sharing()
        return self._staging.stage(file)

    def unstage(self, file: Path) -> None:
        self._staging.unstage(file)

    def run_job(self, job: str, results: Path, timeout_s: float) -> None:
        runner = self._bundle().command(JOB_RUNNER) if self.runtime is Runtime.native else None
        with self._sharing().turn(), self._new_folder() as folder:
            self._link.push(job.encode(), f"{folder}/job")
            if not runner:
                testapp.run_job(self._link, f"{folder}/job", results, timeout_s)
                return
            try:
                finished = run_in(self._link, folder, [*runner, "job", "results"], timeout_s)
            except LinkTimeoutError:
                raise job_overran(timeout_s) from None
            if finished.exit_code:
                raise job_died(finished, self._bundle().cause_of_signal(finished))
            self._pull_all(f"{folder}/results", results)

    def run_executor_runner(self, arguments: Sequence[str], results: Path) -> Finished:
        if self.runtime is Runtime.native:
            program = self._bundle().command(EXECUTOR_RUNNER)
        else:  # the NDK's build has the backends of the user's ExecuTorch, such as Vulkan
            build, abi = self._android_build()
            self._sharing()
            program = [self._staging.stage(build.executor_runners[abi], 0o755)]
        with self._sharing().turn(), self._new_folder() as folder:
            finished = run_in(self._link, folder, [*program, *arguments], _EXECUTOR_RUNNER_TIMEOUT)
            self._pull_all(folder, results)
        return finished

    def clean_up(self) -> None:
        sharing = self._sharing()
        with sharing.turn():
            sharing.leave()
            self._joined = self._pushed_bundle = None
            self._staging.forget()
            if sharing.has_users():
                note(f"{self.name}: not cleaning up, since another etprof is using this phone.")
                return
            self._staging.remove_all()
            testapp.uninstall(self._link)

    def close(self) -> None:
        if self._joined:
            self._joined.leave()
            self._joined = None
        self._link.close()

    @property
    def _properties(self) -> Properties:
        # Before Python 3.12, cached_property has one lock for all phones, and connecting can wait.
        self._known_properties = self._known_properties or read_properties(self._link)
        return self._known_properties

    def _abis(self) -> list[str]:
        """The phone's ABIs that etprof supports, best first."""
        if abis := [abi for abi in self._properties.abis if abi in android_native.ABIS]:
            return abis
        raise EtprofError(
            f"{self.name}: it runs only {', '.join(self._properties.abis)}, and etprof needs a "
            f"64-bit Android: {' or '.join(android_native.ABIS)}. Use another device."
        )

    def _bundle(self) -> PushedBundle:
        if not self._pushed_bundle:
            abi = self._abis()[0]
            with _building:
                bundle = build_bundle(abi)
            with self._sharing().turn():
                self._pushed_bundle = PushedBundle(
                    self._link, self._staging, bundle, is_emulator=self._properties.is_emulator
                )
        return self._pushed_bundle

    def _android_build(self) -> tuple[android.AndroidBuild, str]:
        """The build, and its ABI for this phone. One that cannot serve costs no time."""
        if self.setup.libraries:
            raise EtprofError(
                f"{self.name}: an app cannot load a --library. Use --runtime native, or link it "
                "into your build of ExecuTorch for Android."
            )
        abis, buildable = self._abis(), android_native.buildable_abis()
        abi = next((abi for abi in abis if abi in buildable), None)
        if not abi:
            lacks = android.find_missing() or (
                f"ExecuTorch built for {abis[0]}: set {android_native.prefix_variable(abis[0])}.",
            )
            raise EtprofError(
                f"{self.name}: the Java runtime cannot be built for it. Use --runtime native, or "
                "see docs/android-build.md. Missing:" + "".join(f"\n  {line}" for line in lacks)
            )
        with _building:
            return android.build_android(), abi

    def _pull_all(self, folder: str, results: Path) -> None:
        left = self._link.run(["cd", folder], ["find", ".", "-type", "f", "-print0"])
        for name in left.text.split("\0")[:-1]:
            self._link.pull(f"{folder}/{name}", testapp.inside(results, name))

    def _sharing(self) -> PhoneSharing:
        """From the first call on, no other command's --clean-up removes anything."""
        self._joined = self._joined or PhoneSharing(self._properties.serial)
        return self._joined

    @contextmanager
    def _new_folder(self) -> Iterator[str]:
        folder = f"{FOLDER}/runs/{os.urandom(8).hex()}"
        self._staging.make_folder(folder)
        try:
            yield folder
        finally:
            with suppress(LinkError):
                self._link.run(["rm", "-rf", folder], timeout=5, check=False)
