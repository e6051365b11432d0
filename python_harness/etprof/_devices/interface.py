"""What the harness needs from a place that runs models."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from etprof._errors import EtprofError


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
    stdout: str
    stderr: str


class Device(ABC):
    """This computer or one phone, used by one thread at a time.

    Making a device touches nothing: the first call connects. A device that cannot be reached or
    set up raises `EtprofError`.
    """

    name: str
    """As the user would give it to --device."""

    @abstractmethod
    def describe(self) -> DeviceInfo:
        """Say what the device is, and how warm it is now."""

    @abstractmethod
    def prepare(self) -> None:
        """Build and install what `run_job` needs, if it changed."""

    @abstractmethod
    def stage(self, file: Path) -> str:
        """Make a local file readable by jobs and by executor_runner, and return its path there.

        The path is absolute. It ends in the file's own name, since traces record that.
        """

    @abstractmethod
    def run_job(self, job: str, results: Path, timeout_s: float) -> None:
        """Call `dev.etprof.runner.Runner.run` in a new process, with `job` as the job file.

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
