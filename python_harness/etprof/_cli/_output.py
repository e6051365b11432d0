"""Sending a command's result to standard output, or to the file given with -o."""

import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

from etprof._console import note
from etprof._errors import EtprofError
from etprof._files import atomic_path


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
