"""The folder in which a suite leaves one device's results."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from etprof._base.errors import EtprofError
from etprof._base.files import write_atomically
from etprof._commands.suite.junit import to_junit
from etprof._commands.suite.results import DeviceResult, summary_of
from etprof._commands.suite.suite import SuiteTest, file_name
from etprof._document.formats import json_bytes


def remove_earlier(path: Path) -> None:
    """If this run breaks off, an earlier run's file must not pass for its result."""
    try:
        if path.is_file():
            path.resolve().unlink()
    except OSError as error:
        raise EtprofError(
            f"{path}: cannot replace: {error.strerror}. Choose a writable folder."
        ) from None


@dataclass(frozen=True)
class ResultFolder:
    path: Path

    def trace(self, test: SuiteTest) -> Path:
        return self.path / f"{file_name(test.name)}.etdump"

    def report(self, test: SuiteTest) -> Path:
        return self.path / f"{file_name(test.name)}.html"

    def reset(self, tests: Sequence[SuiteTest]) -> None:
        """Remove what this run is to write."""
        for baseline in (test.baseline.path for test in tests if test.baseline):
            if baseline.resolve().is_relative_to(os.path.realpath(self.path)):
                raise EtprofError(
                    f"{baseline}: this baseline is in {self.path}, where the run would replace "
                    "it. Copy it elsewhere, or give -o another folder."
                )
        own = [path for test in tests for path in (self.trace(test), self.report(test))]
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=self.path).close()
        except OSError as error:
            raise EtprofError(
                f"{self.path}: cannot write: {error.strerror}. Give -o a writable folder."
            ) from None
        for path in (*own, self.path / "summary.json", self.path / "junit.xml"):
            remove_earlier(path)

    def write(self, result: DeviceResult) -> None:
        write_atomically(self.path / "summary.json", json_bytes(summary_of(result)))
        write_atomically(self.path / "junit.xml", to_junit([result]))
