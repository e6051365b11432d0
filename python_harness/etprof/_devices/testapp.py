"""The test app on a phone: installing it, running a job in it, and fetching the results."""

import hashlib
import os
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from etprof._base.console import note, progress
from etprof._base.errors import EtprofError
from etprof._devices.adb import packages, providers
from etprof._devices.adb.errors import LinkError, LinkTimeoutError
from etprof._devices.adb.instrumentation import InstrumentationError, instrument
from etprof._devices.adb.link import Link
from etprof._devices.interface import JobError
from etprof._devices.pushed_files import FOLDER, local_hash, remote_hash

PACKAGE = "dev.etprof.testapp"

_INSTRUMENTATION = f"{PACKAGE}/{PACKAGE}.JobInstrumentation"
_FETCH_TIMEOUT = 600.0
_CRASH_LINES = 25


def install(link: Link, apk: Path) -> None:
    """Install the APK unless the phone has exactly this one."""
    present = packages.installed_apk(link, PACKAGE)
    if present and remote_hash(link, present, apk.stat().st_size) == local_hash(apk):
        return
    remote = f"{FOLDER}/testapp.apk"
    link.push(apk, remote)
    try:
        with progress(f"{link.name}: installing the test app"):
            _install_over_any_other(link, remote)
    finally:
        with suppress(LinkError):
            link.run(["rm", "-f", remote], timeout=5, check=False)


def uninstall(link: Link) -> None:
    packages.uninstall(link, PACKAGE)


def run_job(link: Link, remote_job: str, results: Path, timeout_s: float) -> None:
    """Results are asked for by a new random id, so an earlier run's can never be returned."""
    run = os.urandom(8).hex()
    started_at = link.run(["date", "+%m-%d %H:%M:%S.000"]).text.strip()
    try:
        outcome = instrument(link, _INSTRUMENTATION, {"job": remote_job, "run": run}, timeout_s)
    except InstrumentationError as error:
        raise JobError(f"the test app {error}{_crash_log(link, started_at)}") from None
    except LinkTimeoutError:
        _stop(link)
        raise JobError(
            f"the test app did not finish in {timeout_s:g} s and was stopped. "
            "Give smaller inputs (--shape or --inputs), fewer runs or a longer --timeout."
        ) from None
    except KeyboardInterrupt:
        with suppress(LinkError):
            _stop(link)
        raise
    if not {"size", "sha256"} <= outcome.keys():
        raise JobError(
            f"the test app wrote no results: {outcome.get('error', 'it gave no reason')}"
        )
    with TemporaryFile() as archive:
        _fetch(link, run, outcome, archive)
        with zipfile.ZipFile(archive) as files:
            for name in files.namelist():
                with files.open(name) as source, inside(results, name).open("wb") as copy:
                    shutil.copyfileobj(source, copy)


def inside(folder: Path, name: str) -> Path:
    """Where to keep a file that a device named."""
    path = (folder / name).resolve()
    if folder.resolve() not in path.parents:
        raise EtprofError(f"{name}: the device named a file outside its results. Check the device.")
    return path


def _install_over_any_other(link: Link, remote: str) -> None:
    try:
        packages.install(link, remote)
    except packages.InstallError as error:
        if not error.clashes_with_installed:
            raise
        # It holds nothing but the last job's results.
        note(f"{link.name}: replacing a test app from another computer or version of etprof.")
        uninstall(link)
        packages.install(link, remote)


def _stop(link: Link) -> None:
    link.run(["am", "force-stop", PACKAGE], check=False)


def _fetch(link: Link, run: str, outcome: dict[str, str], archive: IO[bytes]) -> None:
    digest = hashlib.sha256()
    size = int(outcome["size"])
    with progress(f"{link.name}: pulling the results", size) as advance:

        def keep(data: bytes) -> None:
            digest.update(data)
            advance(archive.write(data))

        try:
            providers.read(link, f"content://{PACKAGE}.results/{run}", keep, _FETCH_TIMEOUT)
        except providers.ProviderError as error:
            raise JobError(f"the test app's results cannot be read: {error.cause}") from None
    if (archive.tell(), digest.hexdigest()) != (size, outcome["sha256"]):
        raise JobError(
            f"the results arrived damaged: {archive.tell()} of {size} bytes, and another hash. "
            "Run the command again."
        )


def _crash_log(link: Link, since: str) -> str:
    log = link.run(["logcat", "-d", "-b", "crash", "-v", "tag", "-T", since], check=False).text
    lines = [line for line in log.expandtabs().splitlines() if not line.startswith("---------")]
    return "".join(f"\n  {line}" for line in lines[:_CRASH_LINES])
