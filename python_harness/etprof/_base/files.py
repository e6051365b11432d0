"""Reading and writing users' files, so that a failure is explained and loses nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from etprof._base.errors import EtprofError


def read_bytes(path: Path, what: str, limit: int) -> bytes:
    """Read a file of at most `limit` bytes. `what` names its kind in errors, such as "suite"."""
    try:
        with path.open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > limit
            # A pipe or a device has no size, and may have no end.
            data = b"" if too_large else file.read(-1 if path.is_file() else limit + 1)
    except OSError as error:
        advice = f"{error.strerror}. Check the path."
        with suppress(OSError):
            if path.is_dir():  # Windows reports a folder as "Permission denied".
                advice = "it is a folder. Name a file in it."
        raise EtprofError(f"{path}: cannot read the {what}: {advice}") from None
    if too_large or len(data) > limit:
        raise EtprofError(
            f"{path}: larger than the limit of {limit:,} bytes for a {what}. "
            "Check that it is the right file."
        )
    return data


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write, which replaces `path` only if the block succeeds."""
    try:
        if path.is_char_device() or path.is_fifo():
            yield path  # /dev/null and pipes must not be replaced by a file.
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = target.parent / f".etprof-{os.urandom(6).hex()}.tmp"
        try:
            yield temporary
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise EtprofError(
            f"{path}: cannot write: {error.strerror or error}. "
            "Choose a file in a writable folder with free space."
        ) from None


def write_atomically(path: Path, content: bytes | str) -> None:
    """Write bytes, or text as UTF-8, creating folders."""
    with atomic_path(path) as temporary:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)
