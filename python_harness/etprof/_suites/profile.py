"""Profiling one model on one device."""

from pathlib import Path
from tempfile import TemporaryDirectory

from etprof._console import printable, progress
from etprof._devices.interface import Device
from etprof._jobs.job import Job
from etprof._jobs.plan import Plan
from etprof._jobs.workload import Workload
from etprof._render import table
from etprof._render.numbers import duration, plural
from etprof._render.terminal import paragraph
from etprof._suites import describe
from etprof._suites.report import keep_and_report
from etprof._suites.results import Timing


def profile(
    device: Device, workload: Workload, plan: Plan, trace: Path, top: int, details: bool
) -> str:
    """Write the trace, and return the report for a terminal."""
    device.prepare()
    with TemporaryDirectory(prefix="etprof-") as scratch:
        job = Job(device, [workload], Path(scratch))
        with progress(f"Running {workload.model.name} on {device.name}"):
            [measured] = job.run(plan)
        report = keep_and_report(measured.trace, trace, workload)
    info, timing = device.describe(), Timing.of(measured)
    inputs = (
        f"inputs from {workload.inputs_file.name}" if workload.inputs_file else "inputs of ones"
    )
    sentences = [
        f"On {describe.device_line(device.name, info)}",
        f"Load {duration(timing.load_ns)}, first run {duration(timing.first_run_ns)}, "
        f"warm-up {plural(timing.warm_up_runs, 'run')}; {inputs}",
        f"Called from Java with profiling off: {describe.timing_line(timing)}",
        *(f"Note: {caveat}" for caveat in describe.caveats(timing, info.thermal_state)),
    ]
    heading = "\n".join(line for text in sentences for line in paragraph(text, rest="  "))
    return f"{heading}\n\n{table.render(report, top, details)}\nTrace: {printable(str(trace))}\n"
