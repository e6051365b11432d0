"""What the harness needs from a place that runs models."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from etprof._base.errors import EtprofError
from etprof._devices.setup import Runtime, Setup

_LAST_LINES = 8
#: By Linux's numbers. Python's own table is this computer's, which differs on Windows and macOS.
_SIGNALS = {
    4: "Illegal instruction",
    6: "Aborted",
    7: "Bus error",
    8: "Floating point exception",
    9: "Killed",
    11: "Segmentation fault",
    15: "Terminated",
    31: "Bad system call",
}


class JobError(EtprofError):
    """A job's process crashed, timed out or left no result. The device can take the next job."""


@dataclass(frozen=True)
class DeviceInfo:
    """What a time was measured on."""

    model: str
    """Such as "Pixel 8", or a computer's processor."""
    os: str
    """Such as "Android 14"."""
    abi: str
    thermal_state: str | None
    """Android's thermal status in lower case, from "none" to "shutdown", if it is known."""


@dataclass(frozen=True)
class Finished:
    """How a program ended."""

    exit_code: int
    """If a signal ended the program, this is minus the signal's number."""
    stdout: str
    stderr: str


def job_died(finished: Finished, cause: str | None = None) -> JobError:
    """The error for a job whose process did not exit with 0."""
    code = finished.exit_code
    how = f"signal {-code}" if code < 0 else f"exit code {code}"
    how += f" ({_SIGNALS[-code]})" if -code in _SIGNALS else ""
    how += f": {cause}" if cause else ""
    said = [line for line in (finished.stdout + finished.stderr).splitlines() if line.strip("# ")]
    last_words = "".join(f"\n  {line}" for line in said[-_LAST_LINES:])
    return JobError(f"the process that ran the model died with {how}.{last_words}")


def job_overran(timeout_s: float) -> JobError:
    return JobError(
        f"the run was stopped after {timeout_s:g} s. Give smaller inputs (--shape or --inputs), "
        "fewer runs or a longer --timeout."
    )


class Device(ABC):
    """This computer or one phone, used by one thread at a time.

    Making a device touches nothing: the first call connects. A device that cannot be reached or
    set up raises `EtprofError`.
    """

    name: str
    """The name that the user would give to --device."""
    setup = Setup()
    """`select_devices` sets this before the first call."""

    @property
    def runtime(self) -> Runtime:
        """What runs this device's jobs."""
        return self.setup.runtime or Runtime.native

    @abstractmethod
    def shell(self, script: str) -> str:
        """What a quick `sh` script prints, whatever its exit status. It is for reading /sys."""

    @abstractmethod
    def describe(self) -> DeviceInfo:
        """Say what the device is, and how warm it is now."""

    @abstractmethod
    def prepare(self) -> None:
        """Build and install what `run_job` needs for `runtime`, if it changed.

        Raises if that runtime cannot run here.
        """

    @abstractmethod
    def stage(self, file: Path) -> str:
        """Make a local file readable by jobs and by executor_runner, and return its path there.

        The path is absolute. It ends in the file's own name, since traces record that.
        """

    @abstractmethod
    def unstage(self, file: Path) -> None:
        """Remove the copy of this local file that `stage` has made, if it made one."""

    @abstractmethod
    def run_job(self, job: str, results: Path, timeout_s: float) -> None:
        """Run the job file `job` in a new process of `runtime`.

        That is `dev.etprof.runner.Runner.run(JOB, FOLDER)`, or `etprof_job JOB FOLDER`.

        The runner gets a new, empty output folder, and the files that it leaves there are copied
        to the empty local folder `results`. Raises `JobError` if the process dies or overruns.
        """

    @abstractmethod
    def run_executor_runner(self, arguments: Sequence[str], results: Path) -> Finished:
        """Run executor_runner, building it first if need be. Needs no `prepare`.

        Its working folder is new and empty, and the files that it leaves there are copied to the
        empty local folder `results`.
        """

    @abstractmethod
    def clean_up(self) -> None:
        """Remove from the device all that the harness put there."""

    @abstractmethod
    def close(self) -> None:
        """Drop the connection. Never raises, and may be repeated."""
