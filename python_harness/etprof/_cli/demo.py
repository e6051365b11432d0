"""`etprof demo`."""

import inspect
from pathlib import Path

from etprof._bundled import DEMO_INPUTS, DEMO_MODEL
from etprof._cli import profile
from etprof._cli._output import (
    REPORT_FORMATS,
    TRACE,
    Output,
    with_output,
)
from etprof._cli._table import Details, Top
from etprof._devices.setup import Runtime, Setup
from etprof._document.terminal import DEFAULT_TOP


@with_output(REPORT_FORMATS, TRACE)
def command(
    top: Top = DEFAULT_TOP,
    details: Details = False,
    *,
    output: Output,
) -> None:
    """Profile a bundled, partly delegated model on this computer, through Java and JNI.

    The trace goes to ./demo.etdump, unless -o names another.

    Example: etprof demo
    """
    # The command as it was before it was given its options, which are already read here.
    inspect.unwrap(profile.command)(
        DEMO_MODEL,
        inputs=[DEMO_INPUTS],
        device="host",
        trace=None if output.product else Path("demo.etdump"),
        top=top,
        details=details,
        setup=Setup(Runtime.java),
        output=output,
    )
