"""This computer as a device: the same C++ as a phone runs, alone or under a desktop JVM."""

import os
import platform
import subprocess
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from etprof._build.host import build_host, build_programs
from etprof._devices.interface import Device, DeviceInfo, Finished, job_died, job_overran
from etprof._devices.setup import Runtime

# A job is short and its work is native: start quickly, and keep the JVM's own threads quiet.
_JVM_FLAGS = ("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")


class HostDevice(Device):
    name = "host"

    @cached_property
    def _programs(self) -> Path:
        return build_programs()

    @cached_property
    def _runner(self) -> list[str]:
        if self.runtime is Runtime.native:
            return [str(self._programs / "etprof_job")]
        build = build_host()
        return [str(build.java), *_JVM_FLAGS, "-cp", build.classpath, "dev.etprof.runner.Runner"]

    def describe(self) -> DeviceInfo:
        system = f"{platform.system()} {platform.release()}"
        return DeviceInfo(_processor(), system, platform.machine(), thermal_state=None)

    def shell(self, script: str) -> str:
        return _run(["/bin/sh", "-c", script], Path("/"), None).stdout

    def prepare(self) -> None:
        _ = self._runner

    def stage(self, file: Path) -> str:
        return str(file.absolute())

    def unstage(self, file: Path) -> None:
        """Files are used where they lie, so there is no copy."""

    def run_job(self, job: str, results: Path, timeout_s: float) -> None:
        # A JVM that crashes leaves its log in its working folder.
        with TemporaryDirectory(prefix="etprof-") as folder:
            Path(folder, "job").write_text(job, encoding="ascii")
            command = [*self._runner, "job", str(results.absolute())]
            try:
                finished = _run(command, Path(folder), timeout_s)
            except subprocess.TimeoutExpired:
                raise job_overran(timeout_s) from None
        if finished.exit_code:
            raise job_died(finished)

    def run_executor_runner(self, arguments: Sequence[str], results: Path) -> Finished:
        return _run([str(self._programs / "executor_runner"), *arguments], results, None)

    def clean_up(self) -> None:
        """Files are used where they lie, so nothing was put here."""

    def close(self) -> None:
        """There is no connection."""


def _run(command: list[str], folder: Path, timeout_s: float | None) -> Finished:
    process = subprocess.run(
        command,
        cwd=folder,
        # In an ASCII locale, a JVM cannot open a file whose name is not ASCII.
        env={**os.environ, "LC_ALL": "C.UTF-8"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=timeout_s,
    )
    return Finished(process.returncode, process.stdout, process.stderr)


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())
