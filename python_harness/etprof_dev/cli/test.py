"""`etprof test`."""

from enum import Enum
from typing import Annotated

import typer


class CheckGroup(str, Enum):
    lint = "lint"
    cpp = "cpp"
    java = "java"
    art = "art"
    python = "python"


def command(
    only: Annotated[
        list[CheckGroup] | None, typer.Option(help="Run this part alone. Can be repeated.")
    ] = None,
) -> None:
    """Run the project's linters and its tests: C++, Java on a JVM and on ART, and Python.

    Example: python harness test --only cpp --only java
    """
    from etprof_dev.checks import run_parts

    if not run_parts([part.value for part in only or CheckGroup]):
        raise typer.Exit(1)
