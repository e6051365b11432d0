"""Measuring each request, and then profiling the first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from etprof._base.console import progress
from etprof._base.files import write_atomically
from etprof._devices.interface import Device, DeviceInfo
from etprof._document.report.build import report_on
from etprof._document.report.content import Report
from etprof._measure.conditions import Conditions
from etprof._measure.generation import Generated, Generator, LanguageModel, Request
from etprof._trace import read


@dataclass(frozen=True)
class LlmRun:
    model: LanguageModel
    device: str
    info: DeviceInfo
    conditions: Conditions
    results: Sequence[Generated]
    trace: Path | None
    report: Report | None


def run_requests(
    device: Device,
    model: LanguageModel,
    requests: Sequence[Request],
    repeats: int,
    timeout_s: float,
    trace: Path | None,
) -> LlmRun:
    """Each request has a process of its own, so its memory and its cache are its own too."""
    device.prepare()
    results, report = [], None
    with TemporaryDirectory(prefix="etprof-") as scratch:
        generator = Generator(device, model, Path(scratch))
        with progress(
            f"Generating with {model.model.name} on {device.name}", len(requests)
        ) as done:
            for request in requests:
                results.append(generator.measure(request, repeats, timeout_s))
                done(1)
        conditions = generator.conditions()
        if trace:
            with progress(f"Profiling {model.model.name}"):
                taken = generator.profile(results[0], timeout_s)
                write_atomically(trace, taken.read_bytes())
                report = report_on(replace(read(taken), source=str(trace)), model.files)
    return LlmRun(model, device.name, device.describe(), conditions, results, trace, report)
