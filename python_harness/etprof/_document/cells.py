"""Table cells that show a number and sort by it."""

from collections.abc import Callable

from etprof._base.units import duration
from etprof._document.blocks import Cell


def number_cell(value: float | None, show: Callable[[float], str], missing: str = "") -> Cell:
    return Cell(missing if value is None else show(value), value)


def time_cell(ns: float | None, missing: str = "") -> Cell:
    return number_cell(ns, duration, missing)


def count_cell(count: float | None, missing: str = "") -> Cell:
    return number_cell(count, "{:,.0f}".format, missing)
