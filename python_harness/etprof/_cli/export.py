"""`etprof export`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from etprof._base.console import printable
from etprof._base.errors import EtprofError
from etprof._base.extras import require_extra
from etprof._cli._output import FOLDER, only_one


def command(
    traces: Annotated[
        list[str],
        typer.Argument(
            metavar="TRACE...",
            help="Traces, or folders to search for them. They may be at s3:// or gs://.",
        ),
    ],
    outputs: Annotated[
        list[str],
        typer.Option(
            "-o",
            "--output",
            metavar="DIR",
            help="The folder to create or add to. It may be at s3:// or gs://.",
        ),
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

    Only new files are read, and copies count once. A bad file is named and skipped.

    Example: etprof export uploads -o parquet

    Example: etprof export s3://my-bucket/uploads -o s3://my-bucket/parquet
    """
    output = only_one(outputs, "the export") or ""
    folder = Path(output)
    if not FOLDER.fits(folder) and folder.suffix.lower() != ".parquet" and not folder.is_dir():
        raise EtprofError(
            f"-o {output}: an export is a folder of Parquet tables, not a {folder.suffix} file. "
            "Name a folder."
        )
    require_extra("spark" if spark else "fleet", "--spark" if spark else "Writing Parquet")
    if spark and jobs:
        raise EtprofError("--jobs counts local processes. Leave it out with --spark.")
    from etprof._base.units import plural
    from etprof._commands.fleet.exporting.export import export
    from etprof._commands.fleet.exporting.workers import Processes, Spark

    with closing(Spark(spark) if spark else Processes(jobs)) as workers:
        counts = export(traces, output, workers)
    if not counts.added + counts.known:
        raise EtprofError(
            f"{', '.join(traces[:3])}: no readable trace. "
            "Give .etdump files, gzipped or not, or a folder that holds some."
        )
    rest = {
        "already there": counts.known,
        "replaced by later snapshots": counts.replaced,
        "skipped": counts.skipped,
        "not traces": counts.other_files,
    }
    print(
        f"Added {plural(counts.added, 'trace')} with {plural(counts.runs, 'run')} "
        f"to {printable(output)}"
        + "".join(f"; {count:,} {what}" for what, count in rest.items() if count)
    )
