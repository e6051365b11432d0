"""The operators of a gap, as a table."""

from etprof._base.units import percent
from etprof._commands.fleet.querying.gaps import Gap, Operator
from etprof._document.blocks import Cell, Column, Table, TableRow
from etprof._document.cells import time_cell

#: How many operators are shown, except on a page.
_BRIEF = 3


def gap_table(gap: Gap, titles: tuple[str, str], on_a_page: bool) -> Table:
    """`titles` head the time of the slower runs, and that of the runs they are set against."""

    def row(operator: Operator) -> TableRow:
        share = Cell(percent(operator.share), operator.share, bar=min(operator.share, 1))
        times = map(time_cell, (operator.mean_ns, operator.mean_ns - (operator.extra_ns or 0)))
        return TableRow([operator.label, time_cell(operator.extra_ns), share, *times])

    columns = [
        Column("Operator" if gap.matched_by == "instruction" else "Kind of operator", text=True),
        Column("Extra"),
        Column("Of the gap"),
        *(Column(title, minor=True) for title in titles),
    ]
    return Table(columns, list(map(row, gap.operators[: None if on_a_page else _BRIEF])))
