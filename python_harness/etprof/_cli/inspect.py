"""`etprof inspect`."""

from pathlib import Path
from typing import Annotated

import typer

from etprof._cli._output import Output, with_output
from etprof._cli._table import Top
from etprof._document.terminal import DEFAULT_TOP


@with_output()
def command(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", readable=False, help="A .pte for any backend.")
    ],
    data: Annotated[
        list[Path] | None,
        typer.Option(metavar="PTD", readable=False, help="A file of its weights. Repeatable."),
    ] = None,
    etrecord: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Adds layers. Default: the one beside the model."),
    ] = None,
    top: Top = DEFAULT_TOP,
    *,
    output: Output,
) -> None:
    """Show a model's methods, operators, partitions and memory, without running it.

    Example: etprof inspect model.pte

    Example: etprof inspect model.pte --etrecord model.etrecord -o model.html
    """
    from etprof._analysis.export_files import record_candidates
    from etprof._commands.inspect.document import as_json, compose
    from etprof._commands.inspect.summarise import inspect_model
    from etprof._document.formats import render

    output.check([model, *(data or ()), etrecord, *record_candidates(model)])
    inspection = inspect_model(model, data or (), etrecord)
    if output.form == "json":
        content = as_json(inspection)
    else:
        content = render(compose(inspection, top, on_page=output.form == "html"), output.form)
    output.write(content)
