"""The bundle on a phone: putting it there, checking that it runs, and starting its programs."""

import re
from collections.abc import Sequence

from etprof._base.errors import EtprofError
from etprof._build.bundle import Bundle
from etprof._build.programs import EXECUTOR_RUNNER
from etprof._devices.adb.link import Link
from etprof._devices.adb.route import ANSWER_TIMEOUT
from etprof._devices.interface import Finished
from etprof._devices.pushed_files import Staging

_USE_JAVA = "Use --runtime java, which needs the NDK (see docs/android-build.md)."
#: What the shell or the loader says, and what that means.
_CAUSES = {
    "Permission denied": "the device does not let its adb shell run programs from there",
    "kernel too old": "its kernel is older than Linux 3.7",
    "Exec format error": "its kernel cannot run 64-bit programs for this processor",
    "not executable": "its kernel cannot run 64-bit programs for this processor",
    "error while loading shared libraries": "a library of the folder does not load",
}
_SIGILL = 4
_SIGNAL_CAUSES = {
    _SIGILL: "its processor lacks an instruction that ExecuTorch uses",
    9: "the device most likely ran out of memory",
    31: "the device forbids a system call that the C library makes",
}
_LAST_SIGNAL = 64
_FALSE_FEATURES = (
    "this emulator announces SME or SVE instructions, which XNNPACK then uses. Emulators on Apple "
    "M4 are reported to announce them without being able to run them. Use a phone, or an older "
    "system image that does not announce them"
)
#: adbd is shielded from the kernel's out-of-memory killer, and its children inherit that.
_BE_KILLED_FIRST = ["eval", "{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null; true"]


class PushedBundle:
    """Making one pushes what the phone lacks, and raises unless the result runs."""

    def __init__(self, link: Link, staging: Staging, bundle: Bundle, *, is_emulator: bool) -> None:
        self._link = link
        self._bundle = bundle
        self._is_emulator = is_emulator
        self._check_page_size()
        self._place = staging.stage_programs(bundle.files())
        # Starting a program loads every library, and registers the kernels and backends.
        asking = [*self.command(EXECUTOR_RUNNER), "--help"]
        started = run_in(link, self._place, asking, ANSWER_TIMEOUT)
        if started.exit_code:
            raise EtprofError(
                f"{link.name}: the native runtime in {self._place} does not start: "
                f"{self._likely_cause(started)}. {_USE_JAVA}"
            )

    def command(self, program: str) -> list[str]:
        return self._bundle.command(self._place, program)

    def cause_of_signal(self, finished: Finished) -> str | None:
        """Why one of the programs got the signal that ended it, if there is a usual reason."""
        if finished.exit_code == -_SIGILL and self._is_emulator:
            features = self._link.run(["grep", "Features", "/proc/cpuinfo"], check=False).text
            if re.search(r"\b(sme|sve)2?\b", features):
                return _FALSE_FEATURES
        return _SIGNAL_CAUSES.get(-finished.exit_code)

    def _check_page_size(self) -> None:
        """An Android that lacks `getconf` is too old to have large pages."""
        answer = self._link.run(["getconf", "PAGESIZE"], check=False).text.strip()
        largest = self._bundle.target.largest_page_bytes
        if answer.isdecimal() and int(answer) > largest:
            raise EtprofError(
                f"{self._link.name}: it has {int(answer) >> 10} KB pages, and ExecuTorch's "
                f"libraries for its processor load only with pages of up to {largest >> 10} KB. "
                "Use a system image with 4 KB pages, an arm64 device, or --runtime java (see "
                "docs/android-build.md)."
            )

    def _likely_cause(self, started: Finished) -> str:
        code = started.exit_code
        said = " ".join((started.stderr or started.stdout).split())[-300:]
        facts = (f"signal {-code}" if code < 0 else f"exit code {code}") + (said and f": {said}")
        known = (cause for words, cause in _CAUSES.items() if words in said)
        cause = next(known, None) or self.cause_of_signal(started)
        return f"{cause} ({facts})" if cause else f"it ended with {facts}"


def run_in(link: Link, folder: str, command: Sequence[str], timeout: float) -> Finished:
    """After a time-out or Ctrl-C the link hangs up, and the phone ends the program with SIGHUP."""
    done = link.run(["cd", folder], _BE_KILLED_FIRST, command, timeout=timeout, check=False)
    # A shell reports a signal as 128 plus its number.
    code = 128 - done.status if 128 < done.status <= 128 + _LAST_SIGNAL else done.status
    return Finished(code, done.text, done.stderr and f"{done.stderr}\n")
