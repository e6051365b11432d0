"""The command line without a new Python, whose start costs more than most commands."""

import io
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

import pytest

from etprof._cli.main import main


def run_etprof(*arguments):
    """As `support.tools.etprof`. An exception that would be a traceback fails the test."""
    command = ["etprof", *map(str, arguments)]
    stdout, stderr = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with (
        patch("sys.argv", command),
        patch("etprof._cli.standard_output.prepare"),  # it needs a real file
        redirect_stdout(stdout),
        redirect_stderr(stderr),
        pytest.raises(SystemExit) as ending,
    ):
        main()
    printed = stdout.buffer.getvalue().decode()
    return subprocess.CompletedProcess(command, ending.value.code, printed, stderr.getvalue())


def unwrapped(text):
    """Sentences as they were before a terminal's lines broke them."""
    return " ".join(text.split())
