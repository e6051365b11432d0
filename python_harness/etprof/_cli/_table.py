"""The options of the commands that print a report as a table."""

from typing import Annotated

import typer

Top = Annotated[
    int, typer.Option(min=0, metavar="N", help="Rows in each list of the table; 0 shows all.")
]
Details = Annotated[
    bool,
    typer.Option("--details", help="Add shapes, partitions, layers and source lines to the table."),
]
