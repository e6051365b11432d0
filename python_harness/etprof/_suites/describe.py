"""Measurements and suite results in words, for a terminal."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from etprof._console import printable
from etprof._devices.cores import to_ranges
from etprof._devices.interface import DeviceInfo
from etprof._jobs.conditions import Conditions
from etprof._jobs.memory import Memory
from etprof._render.numbers import duration, percent, plural, size
from etprof._render.terminal import paragraph
from etprof._suites.results import DeviceResult, ReplyTiming, TestResult, Timing

_LABELS = {"passed": "PASS ", "failed": "FAIL ", "error": "ERROR"}
_INDENT = " " * 8


def device_line(name: str, info: DeviceInfo | None, runtime: str | None = None) -> str:
    if info is None:
        return name
    thermal = f", thermal state {info.thermal_state}" if info.thermal_state else ""
    return f"{name}: {info.model}, {info.os}, {info.abi}{thermal}" + (
        f", {runtime} runtime" if runtime else ""
    )


def cores_line(conditions: Conditions) -> str | None:
    """Where the runs were pinned, or could be: the cores, by their highest frequency."""
    kinds = []
    for khz, cores in groupby(conditions.cores, lambda core: core.max_khz):
        speed = f" up to {khz / 1e6:.2f} GHz" if khz else ""
        kinds.append(to_ranges(core.number for core in cores) + speed)
    if conditions.pinned_to:
        return f"Pinned to cores {', '.join(kinds)}"
    return f"On any of cores {', '.join(kinds)}; see --cores" if len(kinds) > 1 else None


def memory_line(memory: Memory) -> str:
    return (
        f"Memory: {size(memory.loaded_bytes)} after the load and {size(memory.peak_bytes)} at the "
        f"peak, beside the runtime's {size(memory.runtime_bytes)}"
    )


def token_rate(per_second: float) -> str:
    return f"{per_second:,.1f} tok/s"


def _reply_line(llm: ReplyTiming) -> str:
    decode = f", decode {token_rate(llm.decode_tokens_per_s)}" if llm.decode_tokens_per_s else ""
    return (
        f"first token {duration(llm.ttft_ns)}, prefill {token_rate(llm.prefill_tokens_per_s)}"
        f"{decode} on {plural(llm.threads, 'thread')}"
    )


def timing_line(timing: Timing) -> str:
    return (
        f"median {duration(timing.p50_ns)}, p90 {duration(timing.p90_ns)} over "
        f"{plural(timing.runs, 'run')} on {plural(timing.threads, 'thread')}"
    )


def caveats(timing: Timing, conditions: Conditions) -> list[str]:
    """Why these times may not be the usual ones."""
    found = []
    if not timing.warm_up_settled:
        found.append(
            f"The cap ended the warm-up after {plural(timing.warm_up_runs, 'run')}, "
            "before the times had settled."
        )
    return [*found, *conditions.caveats(timing.threads)]


def suite_lines(devices: Sequence[DeviceResult], folders: Sequence[Path]) -> list[str]:
    lines = []
    for device, folder in zip(devices, folders, strict=True):
        lines += paragraph(device_line(device.name, device.info, device.runtime), rest="  ")
        for test in device.tests:
            lines += _test_lines(test, explained=device.error)
        lines += [f"  Results: {printable(str(folder))}", ""]
    counts = Counter(test.status for device in devices for test in device.tests)
    errors = plural(counts["error"], "error")
    return [*lines, f"{counts['passed']} passed, {counts['failed']} failed, {errors}"]


def _test_lines(test: TestResult, explained: str | None) -> list[str]:
    facts = [timing_line(test.timing)] if test.timing else []
    if test.timing and test.budget_ms:
        facts.append(f"budget {test.budget_ms:g} ms")
    if test.llm:
        facts.append(_reply_line(test.llm))
    if test.memory:
        facts.append(f"peak memory {size(test.memory.peak_bytes)}")
    if test.timing:
        samples = f" on {test.samples:,} samples" if test.samples > 1 else ""
        facts.append(f"{plural(test.outputs_checked, 'output')} checked{samples}")
    if explained in test.problems:
        facts.append("not run, for the error below")
    title = test.name + (f": {'; '.join(facts)}" if facts else "")
    lines = paragraph(title, f"  {_LABELS[test.status]} ", _INDENT)
    # Problems are not wrapped, so that a search of a log finds them and their paths stay whole.
    problems = "\n".join(problem for problem in test.problems if problem != explained)
    lines += [_INDENT + printable(line) for line in problems.split("\n") if line]
    notes = list(test.notes)
    for row in test.slowest[:1]:
        layer = f" in {row.layer}" if row.layer else ""
        notes.append(f"Slowest: {row.label}{layer}, {percent(row.share)}")
    return lines + [line for note in notes for line in paragraph(note, _INDENT, _INDENT + "  ")]
