"""The bundle on a phone: putting it there, checking that it runs, and starting its programs."""

import signal
from collections.abc import Sequence

from etprof._base.errors import EtprofError
from etprof._build.bundle import EXECUTOR_RUNNER, Bundle
from etprof._devices.adb.link import Link
from etprof._devices.adb.route import PATIENCE
from etprof._devices.interface import Finished
from etprof._devices.staging import Staging

_USE_JAVA = "Use --runtime java, which needs the NDK (see docs/android-build.md)."
#: What the shell or the loader says, and what that means.
_CAUSES = {
    "Permission denied": "the device does not let its adb shell run programs from there",
    "kernel too old": "its kernel is older than Linux 3.7",
    "Exec format error": "its kernel cannot run 64-bit programs for this processor",
    "not executable": "its kernel cannot run 64-bit programs for this processor",
    "error while loading shared libraries": "a library of the folder does not load",
}
_SIGNAL_CAUSES = {
    4: "its processor lacks an instruction that ExecuTorch uses",
    31: "the device forbids a system call that the C library makes",
}


class PushedBundle:
    """Making one pushes what the phone lacks, and raises unless the result runs."""

    def __init__(self, link: Link, staging: Staging, bundle: Bundle) -> None:
        self._bundle = bundle
        self._place = staging.stage_programs(bundle.files())
        # Starting a program loads every library, and registers the kernels and backends.
        started = run_in(link, self._place, [*self.command(EXECUTOR_RUNNER), "--help"], PATIENCE)
        if started.exit_code:
            raise EtprofError(
                f"{link.name}: the native runtime in {self._place} does not start: "
                f"{_likely_cause(started)}. {_USE_JAVA}"
            )

    def command(self, program: str) -> list[str]:
        # Android may set LD_PRELOAD or LD_LIBRARY_PATH, which name libraries for its own C library.
        return ["env", "-i", *self._bundle.command(self._place, program)]


def run_in(link: Link, folder: str, command: Sequence[str], timeout: float) -> Finished:
    """After a time-out or Ctrl-C the link hangs up, and the phone ends the program with SIGHUP."""
    done = link.run(["cd", folder], command, timeout=timeout, check=False)
    # A shell reports a signal as 128 plus its number.
    code = 128 - done.status if 128 < done.status < 128 + signal.NSIG else done.status
    return Finished(code, done.text, done.stderr and f"{done.stderr}\n")


def _likely_cause(started: Finished) -> str:
    code = started.exit_code
    said = " ".join((started.stderr or started.stdout).split())[-300:]
    facts = (f"signal {-code}" if code < 0 else f"exit code {code}") + (said and f": {said}")
    known = (cause for words, cause in _CAUSES.items() if words in said)
    cause = next(known, _SIGNAL_CAUSES.get(-code))
    return f"{cause} ({facts})" if cause else f"it ended with {facts}"
