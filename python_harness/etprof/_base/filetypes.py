"""Telling ExecuTorch's files apart by their first bytes, since their names say little."""

import re
from enum import Enum
from pathlib import Path

#: This many bytes from a file's start are enough to tell its type.
HEAD_BYTES = 12
#: In a folder, the files with these suffixes are taken for traces.
TRACE_SUFFIXES = (".etdump", ".etdp", ".etdump.gz", ".etdp.gz")


class FileType(Enum):
    """Each value is worded to follow "this is" in an error message."""

    MODEL = "a model (.pte)"
    BUNDLE = "a bundled program (.bpte)"
    WEIGHTS = "a weights file (.ptd)"
    TRACE = "a trace"
    ZIP = "a zip, such as an ETRecord"
    GZIP = "a gzip file"
    EMPTY = "an empty file"
    UNKNOWN = "no file of ExecuTorch's"


# The digits are the format's version, which the reader of each type checks.
_IDENTIFIER = re.compile(rb"(ET|BP|FT)\d\d")
_BY_LETTERS = {b"ET": FileType.MODEL, b"BP": FileType.BUNDLE, b"FT": FileType.WEIGHTS}


def sniff(head: bytes) -> FileType:
    """The type of a file that starts with these bytes."""
    # A trace may start with its size, which can look like any other type's first bytes.
    if b"ED00" in (head[4:8], head[8:12]):
        return FileType.TRACE
    if identifier := _IDENTIFIER.fullmatch(head[4:8]):
        return _BY_LETTERS[identifier[1]]
    if head.startswith(b"PK\x03\x04"):
        return FileType.ZIP
    if head.startswith(b"\x1f\x8b\x08"):
        return FileType.GZIP
    return FileType.UNKNOWN if head else FileType.EMPTY


def sniff_file(path: Path) -> FileType:
    """The file's type. It raises OSError, and it consumes the first bytes of a pipe."""
    with path.open("rb") as file:
        return sniff(file.read(HEAD_BYTES))
