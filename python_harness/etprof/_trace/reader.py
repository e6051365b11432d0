"""The one way into a trace."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from etprof._base.files import read_bytes
from etprof._trace import limits
from etprof._trace.container import Container, unwrap
from etprof._trace.layouts import read_content
from etprof._trace.trace import Trace
from etprof._trace.trailer import load_trailer, read_capture, read_runs

Source = str | os.PathLike[str] | bytes | bytearray | memoryview


def read(source: Source) -> Trace:
    """Read an ETDump from a path or from bytes.

    It may have the current, the 0.1 or the legacy layout, a size prefix or none, and be gzipped.

    Raises:
        EtprofError: if it is missing, damaged, past a limit or not a trace.
    """
    with opened(source) as (name, container):
        return read_container(name, container)


@contextmanager
def opened(source: Source) -> Iterator[tuple[str, Container]]:
    """Unwrap a trace. The block's complaints about it become one error that names it."""
    if isinstance(source, bytes | bytearray | memoryview):
        name, data = "<bytes>", memoryview(bytes(source))
    else:
        name, data = os.fspath(source), _read_file(os.fspath(source))
    with limits.blaming(name):
        limits.check_count(len(data), limits.MAX_BYTES, "bytes")
        yield name, unwrap(data)


def read_container(name: str, container: Container) -> Trace:
    trailer = load_trailer(container.rest)
    capture = None if trailer is None else read_capture(trailer)
    content = read_content(container.buffer)
    return Trace(
        source=name,
        layout=content.layout,
        runs=read_runs(trailer or {}, content.run_names),
        events=content.events,
        allocations=content.allocations,
        strings=content.strings,
        blobs=content.blobs,
        debug_events=content.debug_events,
        capture=capture,
    )


def _read_file(path: str) -> memoryview:
    # Into NumPy's memory, which has huge pages, a large file is read in a fifth of the time.
    with suppress(OSError):
        if 0 < (size := os.stat(path).st_size) <= limits.MAX_BYTES:  # noqa: PTH116
            with open(path, "rb") as file:  # noqa: PTH123
                content = np.empty(size, np.uint8).data
                return content[: file.readinto(content)].toreadonly()
    # It is a pipe, or it cannot be read, in which case this says why.
    return memoryview(read_bytes(Path(path), "trace", limits.MAX_BYTES))
