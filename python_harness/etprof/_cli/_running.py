"""The options that the commands which run models share."""

import math
import os
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated

import typer

from etprof._errors import EtprofError
from etprof._jobs.plan import MAX_THREADS


def finite(value: float | None) -> float | None:
    """A range check lets `nan` through, and a gate above nan would never fail."""
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter("give a number.")
    return value


def check_writable(path: Path | None) -> None:
    """Find out before the runs, not after them."""
    if path is None or str(path) == "-":
        return
    try:
        if path.is_dir():
            raise EtprofError(f"{path}: cannot write: it is a folder. Name a file.")
        if not (path.is_char_device() or path.is_fifo()):
            parents = Path(os.path.realpath(path)).parents
            TemporaryFile(dir=next(filter(Path.exists, parents))).close()
    except OSError as error:
        raise EtprofError(
            f"{path}: cannot write: {error.strerror}. Choose a file in a writable folder."
        ) from None


OneDevice = Annotated[
    str | None,
    typer.Option(
        "--device",
        metavar="D",
        help="host, android, a serial or HOST:PORT. Default: the attached phone, or else host.",
    ),
]
CleanUp = Annotated[
    bool, typer.Option("--clean-up", help="Afterwards, remove what was put on the phone.")
]
Inputs = Annotated[
    Path | None,
    typer.Option(metavar="NPZ", help="Arrays named input0, input1, ... Default: ones."),
]
MethodName = Annotated[
    str | None, typer.Option("--method", help="The model's method. Default: forward.")
]
Threads = Annotated[
    int, typer.Option(min=0, max=MAX_THREADS, help="Threads; 0 is the library's default.")
]
