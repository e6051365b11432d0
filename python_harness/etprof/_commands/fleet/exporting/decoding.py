"""Trace files to rows. Local processes and Spark's executors both run this."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from etprof._analysis.times.analyse import analyse
from etprof._analysis.times.profile import Profile
from etprof._base.errors import EtprofError
from etprof._base.flatbuffer import Damaged
from etprof._commands.fleet.exporting.rows import Rows, Upload, tabulate
from etprof._trace import Capture, Runs, container, limits
from etprof._trace.batches import read_alike
from etprof._trace.container import Container
from etprof._trace.reader import read_container

#: So many bytes of small traces are decoded at once. A larger trace is as fast alone.
_BATCH_BYTES, _SMALL_BYTES = 4 << 20, 1 << 20


class Source(NamedTuple):
    """A file to read. The first fields are those of `storage.Entry`."""

    address: str
    name: str
    size: int
    modified_ns: int = 0
    named: bool = False  #: given by name, and not found in a folder


class Unwrapped(NamedTuple):
    source: Source
    trace_id: str  #: the same for a trace under any name, gzipped or not
    container: Container


@dataclass(frozen=True)
class Decoded:
    uploads: list[tuple[Source, Upload]]
    rows: list[Rows]


def unwrap(source: Source, content: bytes) -> Unwrapped:
    with limits.blaming(source.address):
        found = container.unwrap(content)
    digest = hashlib.sha256(found.buffer)
    digest.update(found.rest)
    return Unwrapped(source, digest.hexdigest()[:32], found)


def short_id(trace_id: str) -> int:
    return int(trace_id[:16], 16)


def decode(traces: Iterable[Unwrapped]) -> Iterator[Decoded | EtprofError]:
    """Each trace is in one of the results, or has an error of its own."""
    batch: list[Unwrapped] = []
    held = 0
    for trace in traces:
        size = len(trace.container.buffer) + len(trace.container.rest)
        if size > _SMALL_BYTES or not trace.container.rest:
            yield _decode_one(trace)
            continue
        batch.append(trace)
        held += size
        if held >= _BATCH_BYTES:
            yield from _decode_together(batch)
            batch, held = [], 0
    yield from _decode_together(batch)


def _decode_together(batch: Sequence[Unwrapped]) -> Iterator[Decoded | EtprofError]:
    """A trace that cannot be decoded with others is decoded alone, so that errors can name it."""
    left = dict(enumerate(batch))
    with suppress(EtprofError, limits.Refused, Damaged):
        containers = [trace.container for trace in batch]
        for members, joined in read_alike(containers) if len(batch) > 1 else ():
            profiles = analyse(joined)
            if not any(profile.unfinished_runs for profile in profiles):
                yield _tabulate([(left.pop(m.index), m.capture, m.runs) for m in members], profiles)
    yield from map(_decode_one, left.values())


def _decode_one(unwrapped: Unwrapped) -> Decoded | EtprofError:
    address = unwrapped.source.address
    try:
        with limits.blaming(address):
            trace = read_container(address, unwrapped.container)
        profiles = analyse(trace)
    except EtprofError as error:
        return error
    if any(profile.time_unit != "ns" for profile in profiles):
        return EtprofError(f"{address}: its times are CPU cycles. Read it with `etprof report`.")
    return _tabulate([(unwrapped, trace.capture or Capture(), trace.runs)], profiles)


def _tabulate(traces: list[tuple[Unwrapped, Capture, Runs]], profiles: list[Profile]) -> Decoded:
    uploads = [
        (source, Upload(trace_id, source.name, source.modified_ns, capture, runs))
        for (source, trace_id, _), capture, runs in traces
    ]
    return Decoded(uploads, tabulate([upload for _, upload in uploads], profiles))
