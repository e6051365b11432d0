"""Sending a command's result to standard output, or to the file given with -o."""

import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum
from pathlib import Path
from typing import IO, Annotated, TypeVar

import typer

from etprof._base.console import note
from etprof._base.errors import EtprofError
from etprof._base.files import atomic_path

_FORMAT_BY_SUFFIX = {
    ".json": "json",
    ".csv": "csv",
    ".md": "markdown",
    ".html": "html",
    ".htm": "html",
    ".pftrace": "perfetto",
    ".perfetto-trace": "perfetto",
}
_NOT_A_TRACE = (*_FORMAT_BY_SUFFIX, ".gz")

_Format = TypeVar("_Format", bound=Enum)


def file_to_write(text: str) -> Path:
    """Path drops a closing slash, so `-o results/` would make a file named results."""
    if not os.path.basename(text):  # noqa: PTH119
        raise EtprofError(f"cannot write to '{text}': that names no file. Add the file's name.")
    return Path(text)


def trace_to_write(text: str) -> Path:
    """In other commands the suffix of -o chooses a format, and a user may expect that here."""
    path = file_to_write(text)
    if text == "-":
        raise EtprofError("-o -: standard output cannot hold the trace. Name a file for it.")
    if path.suffix.lower() in _NOT_A_TRACE:
        raise EtprofError(
            f"{path}: -o names the trace, which is not a {path.suffix} file. End it in .etdump; "
            "`etprof report TRACE -o FILE` then makes other formats."
        )
    return path


Output = Annotated[
    Path | None,
    typer.Option(
        "-o",
        "--output",
        metavar="FILE",
        parser=file_to_write,
        help="Write here, not to standard output.",
    ),
]


FORMAT_OPTION = typer.Option(
    "--format", case_sensitive=False, help="Default: by the suffix of -o, else table."
)


def default_format(formats: type[_Format], output: Path | None) -> _Format:
    """The format that the suffix of -o names, if the command has it, else its table."""
    name = _FORMAT_BY_SUFFIX.get(output.suffix.lower() if output else "", "table")
    return formats.__members__.get(name, formats["table"])


def check_output(output: Path | None, inputs: Iterable[Path | None]) -> None:
    """Refuse to write over one of the command's own inputs."""
    for path in inputs:
        with suppress(OSError):  # reading or writing the file says why
            if output and path and output.is_file() and path.samefile(output):
                raise EtprofError(
                    f"{output}: the result would overwrite this input. Choose another file."
                )


def deliver(content: IO[bytes], output: Path | None) -> None:
    if output is None or str(output) == "-":
        sys.stdout.flush()
        shutil.copyfileobj(content, sys.stdout.buffer)
        return
    with atomic_path(output) as temporary, temporary.open("wb") as file:
        shutil.copyfileobj(content, file)
    note(f"Wrote {output}")
