"""`etprof fleet`."""

from pathlib import Path
from typing import Annotated

import typer

from etprof._base.errors import EtprofError
from etprof._base.extras import require_extra
from etprof._cli._output import Output, with_output
from etprof._commands.fleet.results import GROUPINGS

_SHORT_NAMES = {"ram": "ram_gb", "thermal": "thermal_status", "shape": "shapes"}


@with_output()
def command(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", readable=False, help="A folder that `export` wrote.")
    ],
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help=f"Group by one or more of: {', '.join(GROUPINGS)}. Default: device.",
        ),
    ] = None,
    top: Annotated[
        int, typer.Option(min=1, metavar="N", help="Show N groups: the slowest, and the baseline.")
    ] = 20,
    *,
    output: Output,
) -> None:
    """Compare devices, models or app versions, and name the operators behind each gap.

    Example: etprof fleet parquet

    Example: etprof fleet parquet --by app_version,device -o fleet.html
    """
    columns = _columns(by or ["device"])
    output.check([])
    require_extra("fleet", "Querying an export")
    from etprof._commands.fleet.analysis import analyse_fleet
    from etprof._commands.fleet.rendering import render

    fleet = analyse_fleet(folder, columns, top)
    output.write(render(fleet, output.form))


def _columns(given: list[str]) -> list[str]:
    names = [name.strip().lower().replace("-", "_") for name in ",".join(given).split(",")]
    names = [_SHORT_NAMES.get(name, name) for name in names]
    for name in names:
        if name not in GROUPINGS:
            raise EtprofError(f"--by: no column {name!r}. Choose from: {', '.join(GROUPINGS)}.")
    return list(dict.fromkeys(names))
