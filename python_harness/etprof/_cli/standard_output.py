"""Standard output that behaves in pipes."""

import errno
import io
import sys
from typing import Any

from etprof._base.errors import EtprofError

# Windows reports a closed pipe as an invalid argument.
_READER_LEFT = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)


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
                if error.errno not in _READER_LEFT:
                    raise EtprofError(
                        f"cannot write to standard output: {error.strerror}. "
                        "Redirect it to a disk with free space."
                    ) from None
        return len(data)


def prepare() -> None:
    """Write UTF-8 to files and pipes on every system, and never fail on a character."""
    if not sys.stderr.isatty():
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    if sys.stdout.isatty():
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
        return
    redirected = io.BufferedWriter(_Redirected(sys.stdout.fileno(), "w", closefd=False))
    sys.stdout = io.TextIOWrapper(redirected, "utf-8", "replace", newline="\n")
