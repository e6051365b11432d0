"""`etprof demo`."""

from pathlib import Path
from typing import Annotated

import typer

from etprof._bundled import DEMO_INPUTS, DEMO_MODEL
from etprof._cli import profile
from etprof._cli._output import trace_to_write
from etprof._cli._table import Details, Top
from etprof._document.terminal import DEFAULT_TOP


def command(
    output: Annotated[
        Path,
        typer.Option(
            "-o", "--output", metavar="TRACE", parser=trace_to_write, help="Where the trace goes."
        ),
    ] = Path("demo.etdump"),
    top: Top = DEFAULT_TOP,
    details: Details = False,
) -> None:
    """Profile a bundled, partly delegated model on this computer, through Java and JNI.

    Example: etprof demo
    """
    profile.command(
        DEMO_MODEL, inputs=[DEMO_INPUTS], device="host", output=output, top=top, details=details
    )
