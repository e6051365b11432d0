"""Measuring one test of a suite, and checking its outputs."""

from pathlib import Path

from etprof._commands.suite.results import ReplyTiming, TestResult
from etprof._commands.suite.suite import SuiteTest
from etprof._devices.interface import Device
from etprof._measure.conditions import Conditions
from etprof._measure.describe import caveats
from etprof._measure.generation import Generator
from etprof._measure.job import Job
from etprof._measure.prompted import Prompted
from etprof._measure.samples import run_samples, sample_names
from etprof._measure.timing import Timing
from etprof._measure.workload import Workload


def measure(test: SuiteTest, device: Device, scratch: Path, result: TestResult) -> Path:
    """Fills `result` in, and returns the trace of the profiled runs."""
    if isinstance(test.workload, Prompted):
        return _replies(test, test.workload, device, scratch, result)
    return _runs(test, test.workload, device, scratch, result)


def _runs(
    test: SuiteTest, workload: Workload, device: Device, scratch: Path, result: TestResult
) -> Path:
    job = Job(device, [workload], scratch)
    expectation = test.expectation
    [measured] = job.run(test.plan, keep_outputs=expectation is not None)
    conditions = _record(job.conditions(), result)
    result.memory, result.timing = measured.memory, Timing.of(measured)
    result.notes += caveats(result.timing, conditions)
    if expectation:
        names = sample_names(workload)
        if len(names) == 1:
            checked = expectation.check([(names[0], measured.outputs)])
        else:
            samples = run_samples(job, test.plan.timeout_s)
            checked = expectation.check((name, outputs) for name, [outputs] in samples)
        result.samples, result.accuracy = len(names), checked.accuracy.by_output()
        result.outputs_checked = len(result.accuracy)
        result.problems += checked.problems
        result.notes += checked.notes
        if checked.problems and workload.inputs_file is None:
            result.notes.append("The test names no `inputs`, so the model ran on ones.")
        elif checked.problems and expectation.has_default_tolerances:
            result.notes.append("If the model is quantised, allow for that with `min_sqnr`.")
    return measured.trace


def _replies(
    test: SuiteTest, prompted: Prompted, device: Device, scratch: Path, result: TestResult
) -> Path:
    generator = Generator(device, prompted.language_model, scratch)
    generated = generator.measure(prompted.request, test.plan.timed.min_runs, test.plan.timeout_s)
    result.notes += _record(generator.conditions(), result).caveats(generated.threads)
    result.memory, result.llm = generated.memory, ReplyTiming.of(generated)
    return generator.profile(generated, test.plan.timeout_s)


def _record(conditions: Conditions, result: TestResult) -> Conditions:
    result.conditions, result.thermal_state = conditions, conditions.thermal_after
    return conditions
