"""Standard output that behaves in pipes."""

import io
import sys
from typing import Any

from etprof._errors import EtprofError


class _Redirected(io.FileIO):
    _abandoned = False

    def write(self, data: Any) -> int:
        if not self._abandoned:
            try:
                return super().write(data)
            except OSError as error:
                self._abandoned = True
                # A reader such as `head` may leave early. The command goes on, so that its exit
                # code still says whether a gate passed.
                if not isinstance(error, BrokenPipeError):
                    raise EtprofError(
                        f"cannot write to standard output: {error.strerror}. "
                        "Redirect it to a disk with free space."
                    ) from None
        return len(data)


def prepare() -> None:
    """Write UTF-8 to files and pipes on every system, and never fail on a character."""
    if sys.stdout.isatty():
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
        return
    redirected = io.BufferedWriter(_Redirected(sys.stdout.fileno(), "w", closefd=False))
    sys.stdout = io.TextIOWrapper(redirected, "utf-8", "replace", newline="\n")
