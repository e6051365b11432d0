"""`etprof capture`."""

import re
import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from etprof._base.console import note
from etprof._base.errors import EtprofError
from etprof._base.files import atomic_path
from etprof._cli._output import only_one, trace_to_write

DEFAULT_SECONDS = 10.0
MAX_SECONDS = 3600


def command(
    package: Annotated[str, typer.Argument(help="The app's id, such as com.example.app.")],
    seconds: Annotated[
        float | None,
        typer.Option(
            help=f"How long to record: {DEFAULT_SECONDS:g} unless given, at most an hour."
        ),
    ] = None,
    existing: Annotated[
        bool,
        typer.Option("--existing", help="Copy the capture that the app started, and leave it be."),
    ] = False,
    device: Annotated[
        str,
        typer.Option("--device", help="A serial, HOST:PORT, or `android` for the one phone."),
    ] = "android",
    outputs: Annotated[
        list[Path] | None,
        typer.Option(
            "-o",
            "--output",
            metavar="TRACE",
            parser=trace_to_write,
            help="Where the trace goes. Default: ./PACKAGE-TIME.etdump.",
        ),
    ] = None,
) -> None:
    """Profile an installed, running app, with no root, and print the trace's path.

    The app must have opted in with etprof's ControlProvider (docs/app.md). Ctrl-C ends the
    recording early and keeps it. Profiling is off afterwards.

    Example: etprof capture com.example.app --seconds 20 -o app.etdump
    """
    from etprof._devices import capture

    _check(package, seconds, existing)
    output = only_one(outputs or [], "the trace")
    path = output or Path(f"{package}-{time.strftime('%Y%m%d-%H%M%S')}.etdump")
    if path.is_dir():
        raise EtprofError(f"{path}: is a folder. Give --output the name of a file.")
    # Opened first, so that a path which cannot be written does not cost a recording.
    with (
        closing(capture.choose_phone(device)) as link,
        atomic_path(path) as draft,
        draft.open("wb") as file,
    ):
        if existing:
            reply = capture.read_existing(link, package)
        else:
            reply = capture.record(link, package, seconds or DEFAULT_SECONDS)
        file.write(reply.trace)
    dropped = f"; {reply.runs_dropped:,} older ones did not fit" if reply.runs_dropped else ""
    note(f"Runs captured: {reply.runs_kept:,}{dropped}. Next: etprof report {path}")
    print(path)


def _check(package: str, seconds: float | None, existing: bool) -> None:
    if not re.fullmatch(r"[A-Za-z]\w*(\.[A-Za-z]\w*)+", package, re.ASCII):
        raise EtprofError(
            f"{package!r} is not an application id. Give one such as com.example.app; "
            "`adb shell pm list packages` lists them."
        )
    if seconds is None:
        return
    if existing:
        raise EtprofError("--existing records nothing, so it takes no --seconds. Give one of them.")
    if not 0.001 <= seconds <= MAX_SECONDS:
        raise EtprofError(f"--seconds is {seconds:g}. Give a number from 0.001 to {MAX_SECONDS}.")
