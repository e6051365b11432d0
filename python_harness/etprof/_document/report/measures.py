"""What is no part of a run's time: backends' own values, memory and loading."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from etprof._analysis.stats import Stats
from etprof._base.units import measure, size
from etprof._document.blocks import Cell, Column, Panel, Table, TableRow
from etprof._document.cells import count_cell, number_cell
from etprof._document.report.content import Section
from etprof._document.terminal import clip


def panels(section: Section, top: int, details: bool) -> list[Panel]:
    """Each shows its `top` largest entries; 0 shows all."""
    return [
        _values(section, top),
        _memory(section, top),
        *([_loads(section, top)] if details else []),
    ]


def _values(section: Section, top: int) -> Panel:
    # Units do not compare, so each has its own ranking.
    values = sorted(section.profile.values, key=lambda value: (value.unit, -value.stats.total))
    rows = []
    seen: Counter[str] = Counter()
    for value in values:
        seen[value.unit] += 1
        if not top or seen[value.unit] <= top:
            spread = _spread(value.stats, partial(measure, unit=value.unit))
            rows.append(
                [
                    *spread,
                    Cell(str(value.instruction_id), value.instruction_id),
                    Cell(clip(value.label)),
                ]
            )
    title = "Backends' own values, which are not added to the times above"
    return _panel(title, ["p50", "Max", "Count", "Instr", "Name"], rows, len(values))


def _memory(section: Section, top: int) -> Panel:
    uses = section.profile.memory
    rows = [
        [
            *(Cell(size(n), n) for n in (use.total_bytes, use.peak_run_bytes, use.largest_bytes)),
            count_cell(use.allocations),
            Cell(clip(use.name)),
        ]
        for use in uses[: top or None]
    ]
    titles = ["Total", "Most in a run", "Largest", "Allocations", "Allocator"]
    return _panel("Memory by allocator", titles, rows, len(uses))


def _loads(section: Section, top: int) -> Panel:
    steps = sorted(section.profile.loads, key=lambda step: -step.stats.total)
    rows = [
        [*_spread(step.stats, section.time), Cell(clip(step.label))]
        for step in steps[: top or None]
    ]
    return _panel("Loading", ["p50", "Max", "Count", "Step"], rows, len(steps))


def _spread(stats: Stats, text: Callable[[float], str]) -> list[Cell]:
    return [number_cell(stats.p50, text), number_cell(stats.max, text), count_cell(stats.count)]


def _panel(title: str, titles: Sequence[str], rows: Sequence[list[Cell]], count: int) -> Panel:
    """The last column holds the names. A phone shows only it and the first."""
    first, *minor, name = titles
    columns = [
        Column(first),
        *(Column(each, minor=True) for each in minor),
        Column(name, text=True),
    ]
    shown = [TableRow(cells) for cells in rows]
    if count > len(rows):
        shown.append(TableRow([*[""] * (len(titles) - 1), f"({count - len(rows):,} more)"]))
    return Panel(title, [Table(columns, shown)])
