"""A suite's results as text for a terminal, Markdown, a page or JSON."""

from collections.abc import Sequence
from pathlib import Path

from etprof._commands.suite.describe import suite_lines
from etprof._commands.suite.results import DeviceResult, TestResult, summary_of
from etprof._document import formats
from etprof._document.blocks import Cell, Column, Document, Panel, Table, TableRow, Verdict
from etprof._document.cells import time_cell
from etprof._measure.describe import device_line

_COLUMNS = [Column("Test", text=True), Column("Result", text=True), Column("Median")]


def render(devices: Sequence[DeviceResult], folders: Sequence[Path], form: str) -> bytes:
    """The JSON is a list of each device's `summary.json`."""
    if form == "json":
        summaries = [summary_of(device) for device in devices]
        return formats.json_bytes(summaries)
    lines = suite_lines(devices, folders)
    if form == "table":
        return "".join(f"{line}\n" for line in lines).encode()
    passed = all(test.status == "passed" for device in devices for test in device.tests)
    panels = [
        Panel(device_line(each.name, each.info), [Table(_COLUMNS, [*map(_row, each.tests)])])
        for each in devices
    ]
    verdict = Verdict(lines[-1], "good" if passed else "bad")
    return formats.render(Document("Suite", [verdict, *panels]), form)


def _row(test: TestResult) -> TableRow:
    result = Cell(test.status, tone="good" if test.status == "passed" else "bad")
    median = time_cell(test.timing.p50_ns if test.timing else None)
    return TableRow([test.name, result, median], [*test.problems, *test.notes])
