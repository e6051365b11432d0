"""`etprof report`."""

import io
import sys
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from etprof._base.console import note
from etprof._base.errors import EtprofError
from etprof._cli._output import FORMAT_OPTION, Output, check_output, default_format, deliver
from etprof._cli._table import Details, Top
from etprof._document.terminal import DEFAULT_TOP


class Format(str, Enum):
    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"
    html = "html"
    perfetto = "perfetto"


def command(
    traces: Annotated[
        list[Path],
        typer.Argument(
            metavar="TRACE...", readable=False, help="ETDump files of any layout, gzipped or not."
        ),
    ],
    model: Annotated[
        Path | None,
        typer.Option(metavar="PTE", help="The model that ran: adds backends, shapes and GFLOP/s."),
    ] = None,
    etrecord: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The model's ETRecord: adds layers and source lines."),
    ] = None,
    form: Annotated[Format | None, FORMAT_OPTION] = None,
    output: Output = None,
    top: Top = DEFAULT_TOP,
    details: Details = False,
    run: Annotated[
        str | None,
        typer.Option(
            metavar="N|slowest",
            help="Set one run against the usual run of its group. Runs count from 1.",
        ),
    ] = None,
) -> None:
    """Show where the time went.

    Each model and method gets a section of its own. A bad trace is named and skipped (exit 2).

    Example: etprof report run.etdump

    Example: etprof report run.etdump --run slowest

    Example: etprof report run.etdump --model model.pte --etrecord model.etrecord -o report.html
    """
    from etprof._document.report.build import make_report, render

    form = form or default_format(Format, output)
    if form is Format.perfetto and output is None and sys.stdout.isatty():
        raise EtprofError("--format perfetto is binary. Add -o FILE, such as -o run.pftrace.")
    if run is not None and form in (Format.csv, Format.perfetto):
        raise EtprofError(f"--run: {form.value} has no place for one run. Use table, json or html.")
    check_output(output, [*traces, model, etrecord])
    report = make_report(traces, model, etrecord, run)
    deliver(io.BytesIO(render(report, form.value, top, details)), output)
    for message in report.skipped:
        note(f"error: skipped {message}")
    if report.skipped:
        raise typer.Exit(2)
