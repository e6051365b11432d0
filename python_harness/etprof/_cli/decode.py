"""`etprof decode`."""

from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Annotated

import typer

from etprof._cli._output import (
    Output,
    with_output,
)


@with_output(("json",))
def command(
    trace: Annotated[
        Path,
        typer.Argument(
            metavar="TRACE", readable=False, help="An ETDump file of any layout, gzipped or not."
        ),
    ],
    *,
    output: Output,
) -> None:
    """Print everything in a trace as JSON, with the schema's names and the stored values.

    Example: etprof decode run.etdump -o run.json
    """
    from etprof.schema._json import json_pieces

    output.check([trace])
    # Damage can show in the last run, and must not leave half a document behind.
    with SpooledTemporaryFile(max_size=1 << 26) as text:
        for piece in json_pieces(trace):
            text.write(piece.encode())
        text.seek(0)
        output.write(text)
