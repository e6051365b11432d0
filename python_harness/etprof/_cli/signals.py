"""Ending tidily when a CI server, `timeout` or a closed terminal says so."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def interrupted_by_signals() -> Iterator[None]:
    """Treat them as Ctrl-C, which stops the processes that we started and removes our folders."""
    received = []

    def interrupt(number: int, frame: FrameType | None) -> None:
        received.append(number)
        if len(received) == 1:  # a second must not cut the tidying short
            raise KeyboardInterrupt

    known = (getattr(signal, name, None) for name in ("SIGTERM", "SIGHUP", "SIGBREAK"))
    # Under nohup, for one, a signal is ignored and should stay so.
    handled = [n for n in known if n and signal.getsignal(n) is signal.SIG_DFL]
    for number in handled:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)
        if received:
            sys.exit(128 + received[0])
