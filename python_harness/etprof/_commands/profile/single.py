"""Profiling one model on one device."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._base.console import printable, progress
from etprof._base.units import duration, plural
from etprof._devices.interface import Device
from etprof._devices.setup import Runtime
from etprof._document.blocks import Paragraph
from etprof._document.report import as_json
from etprof._document.report.build import render
from etprof._document.report.content import Report
from etprof._measure import describe
from etprof._measure.conditions import Conditions
from etprof._measure.expected import load_expectation
from etprof._measure.job import Job
from etprof._measure.memory import Memory
from etprof._measure.plan import Plan
from etprof._measure.report import keep_and_report
from etprof._measure.timing import Timing
from etprof._measure.workload import Workload
from etprof._model.bundled import count_cases


@dataclass(frozen=True)
class Profiled:
    report: Report
    trace: Path
    #: What was measured with profiling off, and under which conditions.
    sentences: list[str]
    timing: Timing
    conditions: Conditions
    memory: Memory | None

    def render(self, form: str, top: int, details: bool) -> bytes:
        if form == "json":
            measured = {
                "trace": str(self.trace),
                "timing": asdict(self.timing),
                "conditions": asdict(self.conditions),
                "memory": self.memory and asdict(self.memory),
                "notes": self.sentences,
            }
            content = {**as_json.document(self.report), "measured": measured}
            return f"{json.dumps(content, indent=2)}\n".encode()
        footer = f"\nTrace: {printable(str(self.trace))}\n" if form == "table" else ""
        before = [*map(Paragraph, self.sentences)]
        return render(self.report, form, top, details, before) + footer.encode()


def profile(device: Device, workload: Workload, plan: Plan, trace: Path) -> Profiled:
    """Also writes the trace."""
    expectation = None
    if workload.inputs_file and count_cases(workload.inputs_file):
        expectation = load_expectation(workload.inputs_file, workload, None, None, Thresholds())
    device.prepare()
    with TemporaryDirectory(prefix="etprof-") as scratch:
        job = Job(device, [workload], Path(scratch))
        with progress(f"Running {workload.model.name} on {device.name}"):
            [measured] = job.run(plan, keep_outputs=bool(expectation))
        conditions = job.conditions()
        report = keep_and_report(measured.trace, trace, workload)
    info, timing = device.describe(), Timing.of(measured)
    inputs = (
        f"inputs from {workload.inputs_file.name}" if workload.inputs_file else "inputs of ones"
    )
    caller = "Java" if device.runtime is Runtime.java else "C++"
    sentences = [
        f"On {describe.device_line(device.name, info, conditions.runtime)}",
        describe.cores_line(conditions),
        f"Runtime start-up {duration(timing.start_up_ns)}, once a process. "
        f"Model load {duration(timing.load_ns)}, first run {duration(timing.first_run_ns)}, "
        f"warm-up {plural(timing.warm_up_runs, 'run')}; {inputs}",
        describe.memory_line(measured.memory) if measured.memory else None,
        f"Called from {caller} with profiling off: {describe.timing_line(timing)}",
        _verdict(expectation.differences(measured.outputs)) if expectation else None,
        *(f"Note: {caveat}" for caveat in describe.caveats(timing, conditions)),
    ]
    return Profiled(report, trace, [*filter(None, sentences)], timing, conditions, measured.memory)


def _verdict(differences: list[str]) -> str:
    if differences:
        return f"Warning: against the bundled test case, {'; '.join(differences)}"
    return "The outputs are those of the bundled test case"
