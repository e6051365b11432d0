"""Running a build tool."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from etprof._base.console import progress
from etprof._base.errors import EtprofError

_LINES_SHOWN = 60


def refuse_on_windows(work: str) -> None:
    """The tools that etprof builds with are set up for Linux and macOS only."""
    if sys.platform == "win32":
        raise EtprofError(
            f"{work} needs Linux, WSL or macOS. On Windows, install the wheel that `build --wheel` "
            "makes there, which drives a phone with no build (see docs/install.md)."
        )


def run_tool(
    description: str,
    command: Sequence[str | Path],
    *,
    fix: str = "Fix the error shown here, or run `etprof doctor`.",
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    show_output: bool = False,
) -> str:
    """Run `command` with `env` added to the environment, and return what it printed.

    With `show_output` that goes to standard error as it comes, and is not returned.
    """
    try:
        with progress(description):
            result = subprocess.run(
                command,
                env={**os.environ, **(env or {})},
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=sys.stderr if show_output else subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
    except OSError as error:
        raise EtprofError(
            f"{description} failed: cannot start {command[0]}: {error.strerror}. "
            "Run `etprof doctor`."
        ) from None
    output = result.stdout or ""
    if result.returncode != 0:
        tail = output.expandtabs().splitlines()[-_LINES_SHOWN:]
        raise EtprofError("\n".join([f"{description} failed. {fix}", *tail]))
    return output
