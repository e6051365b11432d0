"""The `etprof` command. Each subcommand is the function `command` of the module named after it."""

import atexit
import errno
import gc
import sys
from importlib import import_module
from typing import Annotated

import typer

from etprof._base.console import note
from etprof._base.errors import EtprofError
from etprof._base.project import IS_CHECKOUT, VERSION
from etprof._cli import standard_output
from etprof._cli.signals import interrupted_by_signals

COMMANDS: dict[str, tuple[str, ...]] = {
    "Profile": (
        "demo",
        "profile",
        "llm",
        "run-device-tests",
        "devices",
        "capture",
        "executor-runner",
    ),
    "Explain": ("report", "compare", "inspect", "decode"),
    "Make faster": ("tune", "layer-errors"),
    "In production": ("remote-config", "export", "fleet"),
    "Build and check": ("build", "classpath", "doctor", "generate"),
}

#: These need a checkout, so they are in the package `etprof_dev`, which the wheel leaves out.
CHECKOUT_COMMANDS = ("test", "bench") if IS_CHECKOUT else ()
COMMANDS["Build and check"] += CHECKOUT_COMMANDS


def make_app(only: str | None = None) -> typer.Typer:
    """Build the command line. `only` names the one subcommand to import, for a quick start."""
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_root)
    for panel, names in COMMANDS.items():
        for name in names:
            if only not in (None, name):
                continue
            package = "etprof_dev.cli" if name in CHECKOUT_COMMANDS else "etprof._cli"
            module = import_module(f"{package}.{name.replace('-', '_')}")
            if isinstance(module.command, typer.Typer):
                app.add_typer(module.command, name=name, rich_help_panel=panel)
            else:
                settings = getattr(module, "CONTEXT_SETTINGS", None)
                app.command(name, rich_help_panel=panel, context_settings=settings)(module.command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"etprof {VERSION}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print it and exit."
        ),
    ] = False,
) -> None:
    """Profile ExecuTorch models on a desktop or a phone, and explain the traces.

    Start with: etprof demo
    """


def main() -> None:
    """Exit with 0 on success, 1 when a test or gate fails, and 2 on bad input or a missing tool."""
    first = sys.argv[1] if len(sys.argv) > 1 else None
    known = any(first in names for names in COMMANDS.values())
    standard_output.prepare()
    # Imports make many objects and no garbage, so collecting would only delay the start and exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        try:
            with interrupted_by_signals():
                make_app(first if known else None)(prog_name="etprof")
        finally:
            sys.stdout.flush()
    except EtprofError as error:
        note(f"error: {error}")
        sys.exit(2)
    except (MemoryError, OSError) as error:
        if isinstance(error, OSError) and error.errno != errno.ENOMEM:
            raise
        note(
            "error: there is not enough memory. "
            "Close other programs, or give fewer or smaller files."
        )
        sys.exit(2)
