"""Running a suite on several devices at once."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from etprof._analysis.llm_quality import TextFigures
from etprof._base.console import note, progress
from etprof._base.errors import EtprofError
from etprof._base.files import write_atomically
from etprof._commands.suite.budgets import overruns
from etprof._commands.suite.folder import ResultFolder
from etprof._commands.suite.measure import measure
from etprof._commands.suite.results import DeviceResult, SlowRow, TestResult
from etprof._commands.suite.suite import SuiteTest, file_name
from etprof._devices.interface import Device, JobError
from etprof._devices.select import Selection, using
from etprof._document.report import ranking
from etprof._document.report.build import render
from etprof._document.report.content import Section
from etprof._measure.report import keep_and_report
from etprof._measure.workload import file_bytes

_SLOWEST_ROWS = 5


@dataclass(frozen=True)
class BaselineVerdict:
    fails: bool
    message: str
    text: TextFigures | None = None


class SuiteRun:
    def __init__(
        self,
        tests: Sequence[SuiteTest],
        output: Path,
        check_baseline: Callable[[SuiteTest, Device], BaselineVerdict],
        *,
        clean_up: bool = False,
    ) -> None:
        self._tests = tests
        self._output = output
        self._check_baseline = check_baseline
        self._clean_up = clean_up
        self._interrupted = threading.Event()

    def folder(self, device_name: str) -> ResultFolder:
        return ResultFolder(self._output / file_name(device_name))

    def run(self, selection: Selection) -> list[DeviceResult]:
        """One thread a device. A device that fails leaves the others running."""
        for name in (*(device.name for device in selection.devices), *selection.absent):
            self.folder(name).reset(self._tests)
        absent = [
            self._finish(DeviceResult(name, error=why)) for name, why in selection.absent.items()
        ]
        if len(selection.devices) == 1:  # on this thread, Ctrl-C stops it at once
            return [self._run_on(selection.devices[0]), *absent]
        with ThreadPoolExecutor(len(selection.devices)) as pool:
            try:
                return [*pool.map(self._run_on, selection.devices), *absent]
            except KeyboardInterrupt:
                note("Stopping as soon as the tests that are under way have ended.")
                raise
            finally:
                self._interrupted.set()

    def _run_on(self, device: Device) -> DeviceResult:
        result = DeviceResult(device.name)
        with using(device, clean_up=self._clean_up):
            try:
                result.info = device.describe()
                result.runtime = device.runtime.value
                device.prepare()
                names = device.name, result.info.model, result.info.abi
                for test in self._tests:
                    if self._interrupted.is_set():
                        raise EtprofError("interrupted")
                    with progress(f"{device.name}: {test.name}"):
                        result.tests.append(self._run_test(test, device, names))
            except EtprofError as error:
                result.error = str(error)
        return self._finish(result)

    def _finish(self, result: DeviceResult) -> DeviceResult:
        """The tests that a lost device did not run count as errors."""
        for test in self._tests[len(result.tests) :]:
            model = test.workload.model.name
            result.tests.append(TestResult(test.name, model, "error", [result.error or ""]))
        self.folder(result.name).write(result)
        return result

    def _run_test(self, test: SuiteTest, device: Device, names: Sequence[str]) -> TestResult:
        workload = test.workload
        result = TestResult(test.name, workload.model.name, budgets=test.budgets.on(names))
        result.budget_ms = result.budgets.get("budget_ms")
        result.file_bytes = file_bytes(workload.model, workload.data)
        start = time.monotonic()
        try:
            with TemporaryDirectory(prefix="etprof-") as scratch:
                trace = measure(test, device, Path(scratch), result)
                self._keep_trace(test, trace, self.folder(device.name), result)
            result.problems += overruns(result)
            if test.baseline:
                verdict = self._check_baseline(test, device)
                (result.problems if verdict.fails else result.notes).append(verdict.message)
                result.text = verdict.text or result.text
            result.status = "failed" if result.problems else "passed"
        except JobError as error:
            result.status = "error"
            result.problems.append(str(error))
        result.seconds = round(time.monotonic() - start, 3)
        return result

    @staticmethod
    def _keep_trace(test: SuiteTest, trace: Path, folder: ResultFolder, result: TestResult) -> None:
        report = keep_and_report(trace, folder.trace(test), test.workload)
        write_atomically(folder.report(test), render(report, "html"))
        result.trace, result.report = folder.trace(test).name, folder.report(test).name
        section = report.sections[0]
        result.slowest = _slowest_rows(section)
        if any(finding.rule == "preempted" for finding in section.explanation.findings):
            result.notes.append("The runs were preempted, so the times overstate the model's cost.")


def _slowest_rows(section: Section) -> list[SlowRow]:
    total = section.profile.total_ns or 1
    return [
        SlowRow(
            line.name,
            line.label,
            line.origin.layer if line.origin else None,
            line.self_ns,
            line.self_ns / total,
        )
        for line in ranking.event_lines(section)[:_SLOWEST_ROWS]
    ]
