"""Messages and progress, on standard error. Results go to standard output, never through here."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_lock = threading.Lock()
_display: "Progress | None" = None


def printable(text: str) -> str:
    """Escape control characters, so that a name from a file cannot steer the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def note(message: str) -> None:
    """Tell the user something that is not a result."""
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Show long work, from any thread. Yields a function that advances it by an amount.

    A terminal gets a bar that vanishes afterwards; a pipe or a log gets one line.
    """
    if not sys.stderr.isatty():
        note(f"{description} ...")
        yield lambda amount: None
        return
    global _display
    with _lock:
        display = _display = _display or _start_display()
        task = display.add_task(printable(description), total=total)
    try:
        yield lambda amount: display.advance(task, amount)
    finally:
        with _lock:
            display.remove_task(task)
            if not display.tasks:
                display.stop()
                _display = None


def _start_display() -> "Progress":
    from rich import progress as bars
    from rich.console import Console

    display = bars.Progress(
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    display.start()
    return display
