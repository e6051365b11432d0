"""The work that is handed out: a batch of files is read and decoded into one part."""

import gc
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from etprof._base.errors import EtprofError
from etprof._base.filetypes import HEAD_BYTES, TRACE_SUFFIXES, FileType, sniff
from etprof._commands.fleet import schema
from etprof._commands.fleet.exporting.decoding import Source, Unwrapped, decode, short_id, unwrap
from etprof._commands.fleet.exporting.writer import PartWriter
from etprof._commands.fleet.snapshots import capture_key
from etprof._commands.fleet.storage import BucketPath, Location, cause_of, locate
from etprof._trace import limits
from etprof._trace.arrays import Array

_KNOWN_TRACES = "known-traces"
#: A bucket answers slowly, but answers many requests at once.
_DOWNLOADS = 16


class DecodedTrace(NamedTuple):
    source: Source
    trace_id: str
    capture: str  #: as `capture_key` gives it


@dataclass
class StagedPart:
    """A part in the staging folder, and what became of each file of its batch."""

    name: str
    runs: int = 0
    traces: list[DecodedTrace] = field(default_factory=list)
    #: Files whose trace is in the export or earlier in the batch, each with that trace's id.
    copies: list[tuple[Source, str]] = field(default_factory=list)
    others: list[Source] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def share_known_traces(staging: Location, short_ids: Array) -> None:
    """Tell the workers which traces the export holds, so that they decode none of them again."""
    with (staging / _KNOWN_TRACES).create() as file:
        file.write(short_ids.astype("<u8").tobytes())


def write_part(staging: Location, sources: Sequence[Source]) -> StagedPart:
    # A task that Spark tries again gets a new name, and only the one that returns is published.
    part = StagedPart(f"{schema.PART_PREFIX}{os.urandom(8).hex()}.parquet")
    with ExitStack() as stack:
        # Decoding makes many objects and no cycles, so looking for cycles only costs time.
        gc.disable()
        stack.callback(gc.enable)
        writer = PartWriter(stack, staging, part.name)
        for decoded in decode(_new_traces(sources, _known_traces(staging), part)):
            if isinstance(decoded, EtprofError):
                part.errors.append(str(decoded))
                continue
            for source, upload in decoded.uploads:
                capture = upload.capture
                key = capture_key(upload.trace_id, capture.capture_id, capture.labels.get("device"))
                part.traces.append(DecodedTrace(source, upload.trace_id, key))
            for rows in decoded.rows:
                part.runs += len(rows.tables["runs"]["head"]) if "runs" in rows.tables else 0
                writer.add(rows)
    return part


@lru_cache(1)
def _known_traces(staging: Location) -> Array:
    with (staging / _KNOWN_TRACES).open() as file:
        return np.frombuffer(file.read(), "<u8")


def _new_traces(sources: Sequence[Source], known: Array, part: StagedPart) -> Iterator[Unwrapped]:
    """The other files are noted in `part`."""
    met: set[str] = set()
    for source, content in zip(sources, _read_all(sources), strict=True):
        try:
            if isinstance(content, EtprofError):
                raise content
            trace = None if content is None else unwrap(source, content)
        except EtprofError as error:
            part.errors.append(str(error))
            continue
        if trace is None:
            part.others.append(source)
        elif trace.trace_id in met or (len(known) and _holds(known, trace.trace_id)):
            part.copies.append((source, trace.trace_id))
        else:
            met.add(trace.trace_id)
            yield trace


def _holds(known: Array, trace_id: str) -> bool:
    wanted = np.uint64(short_id(trace_id))
    return bool(known.take(known.searchsorted(wanted), mode="clip") == wanted)


def _read_all(sources: Sequence[Source]) -> Iterator[bytes | EtprofError | None]:
    if not any(isinstance(locate(source.address), BucketPath) for source in sources):
        yield from map(_read, sources)
        return
    with ThreadPoolExecutor(_DOWNLOADS) as downloads:
        yield from downloads.map(_read, sources)


def _read(source: Source) -> bytes | EtprofError | None:
    """None if it is no trace. Uploads are often stored under names of the server's choosing."""
    try:
        with locate(source.address).open() as file, limits.blaming(source.address):
            if not (source.named or source.name.lower().endswith(TRACE_SUFFIXES)):
                if sniff(file.read(HEAD_BYTES)) not in (FileType.TRACE, FileType.GZIP):
                    return None
                file.seek(0)
            limits.check_count(source.size, limits.MAX_BYTES, "bytes")
            return file.read()
    except OSError as error:
        return EtprofError(f"{source.address}: cannot read the trace: {cause_of(error)}.")
    except EtprofError as error:
        return error
