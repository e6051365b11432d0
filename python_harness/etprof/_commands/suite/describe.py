"""A suite's results in words, for a terminal."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from etprof._base.console import printable
from etprof._base.units import duration, percent, plural, size, token_rate
from etprof._commands.suite.results import DeviceResult, ReplyTiming, TestResult
from etprof._document.terminal import paragraph
from etprof._measure.describe import device_line, timing_line

_LABELS = {"passed": "PASS ", "failed": "FAIL ", "error": "ERROR"}
_INDENT = " " * 8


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
    if test.text:
        facts.append(f"perplexity {test.text.perplexity:.4g}")
    if test.memory:
        facts.append(f"peak memory {size(test.memory.peak_bytes)}")
    if test.outputs_checked:
        samples = f" on {test.samples:,} samples" if test.samples > 1 else ""
        facts.append(f"{plural(test.outputs_checked, 'output')} checked{samples}")
    elif test.timing and test.status != "error":
        facts.append("no expected outputs given")
    if explained in test.problems:
        facts.append("not run, for the error below")
    title = test.name + (f": {'; '.join(facts)}" if facts else "")
    lines = paragraph(title, f"  {_LABELS[test.status]} ", _INDENT)
    # Problems are not wrapped, so that a search of a log finds them and their paths stay whole.
    problems = "\n".join(problem for problem in test.problems if problem != explained)
    lines += [_INDENT + printable(line) for line in problems.split("\n") if line]
    notes = list(test.notes)
    if test.sizes:
        medians = "; ".join(f"{each.sizes} {duration(each.timing.p50_ns)}" for each in test.sizes)
        notes.insert(0, f"The times are of the slowest size. Medians: {medians}")
    for row in test.slowest[:1]:
        layer = f" in {row.layer}" if row.layer else ""
        notes.append(f"Slowest: {row.label}{layer}, {percent(row.share)}")
    return lines + [line for note in notes for line in paragraph(note, _INDENT, _INDENT + "  ")]


def _reply_line(llm: ReplyTiming) -> str:
    decode = f", decode {token_rate(llm.decode_tokens_per_s)}" if llm.decode_tokens_per_s else ""
    return (
        f"first token {duration(llm.ttft_ns)}, prefill {token_rate(llm.prefill_tokens_per_s)}"
        f"{decode} on {plural(llm.threads, 'thread')}"
    )
