"""Measuring each request, profiling the first, and scoring the text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from etprof._analysis.llm_quality import TextScore
from etprof._base.console import progress
from etprof._base.files import write_atomically
from etprof._devices.interface import Device, DeviceInfo
from etprof._document.report.build import report_on
from etprof._document.report.content import Report
from etprof._measure.arrays import Array
from etprof._measure.conditions import Conditions
from etprof._measure.generation import Generated, Generator, LanguageModel, Request
from etprof._measure.scoring import score_text
from etprof._measure.text import TextWindows
from etprof._trace import read


@dataclass(frozen=True)
class LlmPlan:
    requests: Sequence[Request]
    repeats: int
    timeout_s: float
    trace: Path | None  #: Where to write it. None leaves the profile out.
    text: TextWindows | None


@dataclass(frozen=True)
class LlmRun:
    model: LanguageModel
    plan: LlmPlan
    device: str
    info: DeviceInfo
    conditions: Conditions
    results: Sequence[Generated]
    score: TextScore | None
    report: Report | None


def run_requests(device: Device, model: LanguageModel, plan: LlmPlan) -> LlmRun:
    """Each request has a process of its own, so its memory and its cache are its own too."""
    device.prepare()
    name, timeout_s = model.model.name, plan.timeout_s
    results, score, report = [], None, None
    with TemporaryDirectory(prefix="etprof-") as folder:
        scratch = Path(folder)
        generator = Generator(device, model, scratch)
        with progress(f"Generating with {name} on {device.name}", len(plan.requests)) as advance:
            for request in plan.requests:
                results.append(generator.measure(request, plan.repeats, timeout_s))
                advance(1)
        conditions = generator.conditions()
        if plan.trace:
            with progress(f"Profiling {name}"):
                taken = generator.profile(results[0], timeout_s)
                write_atomically(plan.trace, taken.read_bytes())
                report = report_on(replace(read(taken), source=str(plan.trace)), model.files)
        # It comes last because it warms the device up, and its own speed is not measured.
        if plan.text:
            threads = plan.requests[0].threads
            score = score_text(
                device, model, plan.text, scratch, threads=threads, timeout_s=timeout_s
            )
    return LlmRun(model, plan, device.name, device.describe(), conditions, results, score, report)


def standard_deviation(rates: Array | None) -> float | None:
    """Between a request's repeats."""
    return None if rates is None or len(rates) < 2 else float(rates.std(ddof=1))
