"""The figures as a table for people and as JSON for programs."""

import os
import platform
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from etprof._base.project import VERSION
from etprof_dev.bench.figures import Figure, Settings

_VERDICTS = {True: Text("holds", "green"), False: Text("MISSED", "bold red"), None: Text("")}


def to_json(figures: Sequence[Figure], settings: Settings) -> dict[str, Any]:
    return {
        "version": 1,
        "etprof": VERSION,
        "machine": describe_machine(),
        "quick": settings.quick,
        "rows": [{**asdict(figure), "holds": figure.holds} for figure in figures],
    }


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text() if cpuinfo.exists() else ""
    names = re.findall(r"^model name\s*: (.*)", text, re.MULTILINE) or [platform.processor()]
    parts = [names[0], platform.machine(), f"{os.cpu_count()} cores", platform.system()]
    return ", ".join(filter(None, parts))


def print_table(figures: Sequence[Figure]) -> None:
    columns = (Column("What", no_wrap=True), "Against", "Measured", "Quartiles", "Target", "")
    table = Table(*columns, box=box.SIMPLE_HEAD, caption=describe_machine())
    for figure in figures:
        measured = "not measured"
        if figure.value is not None:
            measured = f"{_number(figure.value)} {figure.unit}"
        table.add_row(
            Text(figure.what),
            Text(figure.against),
            Text(measured).append(f"\n{figure.note}" if figure.note else "", "dim"),
            " to ".join(map(_number, figure.spread or ())),
            _target(figure),
            _VERDICTS[figure.holds],
        )
    console = Console()
    if not console.is_terminal:
        console.width = 200
    console.print(table)


def _target(figure: Figure) -> str:
    bounds = (("at least", figure.at_least), ("at most", figure.at_most))
    return ", ".join(f"{words} {bound:g}" for words, bound in bounds if bound is not None)


def _number(value: float) -> str:
    if value == round(value) or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.1f}" if abs(value) >= 10 else f"{value:.3f}"
