"""Profiling one model on one device."""

from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._base.console import printable, progress
from etprof._base.units import duration, plural
from etprof._commands.profile.like import FieldTimes
from etprof._devices.interface import Device
from etprof._devices.setup import Runtime
from etprof._document import formats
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
from etprof._measure.recorder_cost import RecorderCost, recorder_cost
from etprof._measure.report import keep_and_report
from etprof._measure.shapes import shape_text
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
    recorder_cost: RecorderCost | None
    field: FieldTimes | None

    def render(self, form: str, top: int, details: bool) -> bytes:
        if form == "json":
            measured = {
                "trace": str(self.trace),
                "timing": asdict(self.timing),
                "conditions": asdict(self.conditions),
                "memory": self.memory and asdict(self.memory),
                "recorder_cost": self.recorder_cost and asdict(self.recorder_cost),
                "field": self.field and asdict(self.field),
                "notes": self.sentences,
            }
            content = {**as_json.document(self.report), "measured": measured}
            return formats.json_bytes(content)
        footer = f"\nTrace: {printable(str(self.trace))}\n" if form == "table" else ""
        before = [*map(Paragraph, self.sentences)]
        return render(self.report, form, top, details, before) + footer.encode()


def profile(
    device: Device, workload: Workload, plan: Plan, trace: Path, field: FieldTimes | None = None
) -> Profiled:
    """Measure the workload, and write its trace."""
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
        timing = Timing.of(measured)
        cost = recorder_cost(device, report.sections[0].profile, timing.p50_ns, Path(scratch))
    info = device.describe()
    caveats = [*describe.caveats(timing, conditions), *(cost.caveats() if cost else ())]
    caller = "Java" if device.runtime is Runtime.java else "C++"
    sentences = [
        f"On {describe.device_line(device.name, info, conditions.runtime)}",
        describe.cores_line(conditions),
        f"Runtime start-up {duration(timing.start_up_ns)}, once a process. "
        f"Model load {duration(timing.load_ns)}, first run {duration(timing.first_run_ns)}, "
        f"warm-up {plural(timing.warm_up_runs, 'run')}; {_inputs(workload)}",
        describe.memory_line(measured.memory) if measured.memory else None,
        f"Called from {caller} with profiling off: {describe.timing_line(timing)}",
        *(
            field.sentences(timing, "host" if device.name == "host" else info.model)
            if field
            else ()
        ),
        _verdict(expectation.differences(measured.outputs)) if expectation else None,
        *(f"Note: {caveat}" for caveat in caveats),
    ]
    said = [*filter(None, sentences)]
    return Profiled(report, trace, said, timing, conditions, measured.memory, cost, field)


def _inputs(workload: Workload) -> str:
    if workload.inputs_file:
        return f"inputs from {workload.inputs_file.name}"
    tensors = (value.tensor for value in workload.method.inputs)
    pairs = zip(workload.shapes, tensors, strict=True)
    dynamic = shape_text(shape for shape, tensor in pairs if shape and tensor and tensor.dynamic)
    return "inputs of ones" + (f", shaped {dynamic}" if dynamic else "")


def _verdict(differences: list[str]) -> str:
    if differences:
        return f"Warning: against the bundled test case, {'; '.join(differences)}"
    return "The outputs are those of the bundled test case"
