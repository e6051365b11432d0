"""`etprof generate`."""

from pathlib import Path
from typing import Annotated

import typer

from etprof._base.console import note
from etprof._base.project import SOURCES


def command(
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and exit with 1 if a file is stale.")
    ] = False,
    root: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The source tree, if it is not etprof's own."),
    ] = None,
) -> None:
    """Generate the JNI bindings, shared constants and keep rules from schemas/.

    Examples:

      etprof generate

      etprof generate --check
    """
    from etprof._build.bindings.outputs import find_stale, regenerate

    root = root or SOURCES
    paths = list(find_stale(root)) if check else regenerate(root)
    for path in paths:
        print(f"{'stale' if check else 'wrote'}: {path}")
    if not paths:
        print("The generated files are up to date.")
    elif check:
        note("Run `python harness generate`, and commit the result.")
        raise typer.Exit(1)
