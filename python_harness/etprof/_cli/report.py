"""`etprof report`."""

from pathlib import Path
from typing import Annotated

import typer

from etprof._base.console import note
from etprof._base.errors import EtprofError
from etprof._cli._output import REPORT_FORMATS, Output, with_output
from etprof._cli._table import Details, Top
from etprof._document.terminal import DEFAULT_TOP


@with_output(REPORT_FORMATS)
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
    top: Top = DEFAULT_TOP,
    details: Details = False,
    run: Annotated[
        str | None,
        typer.Option(
            metavar="N|slowest",
            help="Set one run against the usual run of its group. Runs count from 1.",
        ),
    ] = None,
    *,
    output: Output,
) -> None:
    """Show where the time went.

    Each model and method gets a section of its own. A bad trace is named and skipped (exit 2).

    Example: etprof report run.etdump

    Example: etprof report run.etdump --run slowest

    Example: etprof report run.etdump --model model.pte --etrecord model.etrecord -o report.html
    """
    from etprof._document.report.build import make_report, render

    if run is not None and output.form in ("csv", "perfetto"):
        raise EtprofError(
            f"--run: {output.form} has no place for one run. Use table, json or html."
        )
    output.check([*traces, model, etrecord])
    report = make_report(traces, model, etrecord, run)
    output.write(render(report, output.form, top, details))
    for message in report.skipped:
        note(f"error: skipped {message}")
    if report.skipped:
        raise typer.Exit(2)
