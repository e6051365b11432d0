"""The report's rows and backends' values as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re

from etprof._base.console import printable
from etprof._document.report import as_json as json_report
from etprof._document.report.content import Report

_EMPTY_HEADER = ("name", "instruction_id", "self_ns", "share", "count", "total_ns")
#: These come last, so that the others keep their places.
_ADDED_LATER = (
    "label",
    "kind",
    "ordinal",
    "unit",
    "total",
    "min",
    "p50",
    "p90",
    "max",
    "usual_ns",
    "usual_cycles",
)
# Where the separator is taken to be a semicolon, a cell starts after each of those too.
_FORMULA_START = re.compile(r'(?:^|(?<=;))(?=[ "]*[-+=@\uff0d\uff0b\uff1d\uff20])')


def render(report: Report) -> str:
    values = ({**value, "role": "value"} for value in json_report.values(report))
    rows = [
        {**row, "trace": report.sections[row["profile"]].profile.source}
        for row in (*json_report.rows(report), *values)
    ]
    keys = dict.fromkeys(key for row in rows for key in row) or _EMPTY_HEADER
    header = sorted(keys, key=lambda key: key in _ADDED_LATER)
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([cell(row.get(key)) for key in header] for row in rows)
    return text.getvalue()


def cell(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, list):
        value = " ".join(f"{t['dtype']}[{','.join(map(str, t['shape']))}]" for t in value)
    if not isinstance(value, str):
        return value
    return _FORMULA_START.sub("'", printable(value))
