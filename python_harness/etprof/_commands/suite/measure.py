"""Measuring one test of a suite, and checking its outputs."""

from pathlib import Path

from etprof._analysis.llm_quality import TextFigures
from etprof._commands.suite.results import ReplyTiming, SizeTiming, TestResult
from etprof._commands.suite.suite import SuiteTest
from etprof._devices.interface import Device
from etprof._measure.conditions import Conditions
from etprof._measure.describe import caveats
from etprof._measure.generation import Generator
from etprof._measure.job import Job
from etprof._measure.prompted import Prompted
from etprof._measure.samples import run_samples, sample_names
from etprof._measure.scoring import score_text
from etprof._measure.timed_sizes import timed_sizes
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
    sizes = timed_sizes(workload)
    job = Job(device, [size.of(workload) for size in sizes], scratch, share_loads=True)
    expectation, names = test.expectation, sample_names(workload)
    each = job.run(
        test.plan, keep_outputs=bool(expectation) and not workload.samples, one_trace=True
    )
    conditions = _record(job.conditions(), result)
    measured = each[0]
    result.memory, result.timing = measured.memory, Timing.of(measured)
    if len(sizes) > 1:
        alone = [job.run_alone(index, test.plan.timeout_s) for index in range(len(sizes))]
        result.sizes = [
            SizeTiming(size.name, names[size.run], Timing.of(timed, own))
            for size, timed, own in zip(sizes, each, alone, strict=True)
        ]
        result.timing = max((size.timing for size in result.sizes), key=lambda t: t.p50_ns)
        memories = (own.memory for own in alone if own.memory)
        result.memory = max(memories, key=lambda memory: memory.peak_bytes, default=None)
    result.notes += caveats(result.timing, conditions)
    if expectation:
        if not workload.samples:
            checked = expectation.check([(names[0], measured.outputs)])
        else:
            samples = run_samples(Job(device, [workload], scratch), test.plan.timeout_s)
            checked = expectation.check((name, outputs) for name, [outputs] in samples)
        result.samples, result.accuracy = checked.accuracy.samples, checked.accuracy.by_output()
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
    trace = generator.profile(generated, test.plan.timeout_s)
    # A comparison with a baseline scores the text too, but only after the budgets are checked.
    if prompted.text and (not test.baseline or "max_perplexity" in result.budgets):
        model, threads = prompted.language_model, prompted.request.threads
        score = score_text(
            device, model, prompted.text, scratch, threads=threads, timeout_s=test.plan.timeout_s
        )
        result.text = TextFigures.of(score)
    return trace


def _record(conditions: Conditions, result: TestResult) -> Conditions:
    result.conditions, result.thermal_state = conditions, conditions.thermal_after
    return conditions
