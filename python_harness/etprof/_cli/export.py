"""`etprof export`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from etprof._base.console import printable
from etprof._base.errors import EtprofError
from etprof._base.extras import require_extra
from etprof._cli._output import FOLDER


def command(
    traces: Annotated[
        list[Path],
        typer.Argument(
            metavar="TRACE...", readable=False, help="Traces, or folders to search for them."
        ),
    ],
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="DIR", help="The export to create or add to."),
    ],
    jobs: Annotated[
        int | None,
        typer.Option(min=1, max=1024, metavar="N", help="Processes. Default: one for each core."),
    ] = None,
    spark: Annotated[
        str | None,
        typer.Option(metavar="MASTER", help="Decode on Spark, such as spark://HOST:7077 or local."),
    ] = None,
) -> None:
    """Turn traces into Parquet tables, for `fleet` or your own queries.

    Only new traces are added, and copies count once. A bad file is named and skipped.

    Example: etprof export uploads -o parquet
    """
    if not FOLDER.fits(output) and output.suffix.lower() != ".parquet" and not output.is_dir():
        raise EtprofError(
            f"-o {output}: an export is a folder of Parquet tables, not a {output.suffix} file. "
            "Name a folder."
        )
    require_extra("spark" if spark else "fleet", "--spark" if spark else "Writing Parquet")
    if spark and jobs:
        raise EtprofError("--jobs counts local processes. Leave it out with --spark.")
    from etprof._base.units import plural
    from etprof._commands.fleet.export import export
    from etprof._commands.fleet.workers import Processes, Spark

    with closing(Spark(spark) if spark else Processes(jobs)) as workers:
        tally = export(traces, output, workers)
    if not tally.added + tally.known:
        raise EtprofError(
            f"{', '.join(map(str, traces[:3]))}: no readable trace. "
            "Give .etdump files, gzipped or not, or a folder that holds some."
        )
    rest = {"already there": tally.known, "skipped": tally.skipped, "not traces": tally.other_files}
    print(
        f"Added {plural(tally.added, 'trace')} with {plural(tally.runs, 'run')} "
        f"to {printable(str(output))}"
        + "".join(f"; {count:,} {what}" for what, count in rest.items() if count)
    )
