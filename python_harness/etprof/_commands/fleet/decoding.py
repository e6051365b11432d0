"""Trace files to rows. Local processes and Spark's executors both run this."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from etprof._analysis.times.analyse import analyse
from etprof._base.errors import EtprofError
from etprof._base.flatbuffer import Damaged
from etprof._commands.fleet.rows import Rows, Upload, tabulate
from etprof._trace import Capture, limits
from etprof._trace.batches import read_alike
from etprof._trace.container import Container
from etprof._trace.reader import opened, read_container

#: So many bytes of small traces are decoded at once. A larger one gains nothing by company.
_BATCH_BYTES, _SMALL_BYTES = 4 << 20, 1 << 20


class Source(NamedTuple):
    path: str  #: absolute, since Spark's executors have their own working folders
    file: str  #: what the export records: the path below the folder that was given
    size: int
    named: bool = False  #: given by name, and not found in a folder
    trace_id: str = ""


@dataclass(frozen=True)
class Decoded:
    traces: int
    rows: list[Rows]


_Opened = tuple[Source, Container]


def trace_id(path: str) -> str:
    """The same for a trace under any name, gzipped or not."""
    with opened(path) as (_, container):
        return _hash(container)


def decode(sources: Iterable[Source]) -> Iterator[Decoded | EtprofError]:
    """Each source is in one of the results, or has an error of its own."""
    batch: list[_Opened] = []
    held = 0
    for source in sources:
        try:
            container = _open(source)
        except EtprofError as error:
            yield error
            continue
        size = len(container.buffer) + len(container.rest)
        if size > _SMALL_BYTES or not container.rest:
            yield _decode_one(source, container)
            continue
        batch.append((source, container))
        held += size
        if held >= _BATCH_BYTES:
            yield from _decode_together(batch)
            batch, held = [], 0
    yield from _decode_together(batch)


def _open(source: Source) -> Container:
    with opened(source.path) as (name, container):
        if _hash(container) != source.trace_id:
            raise EtprofError(f"{name}: changed during the export. Export again when it is whole.")
        return container


def _decode_together(batch: Sequence[_Opened]) -> Iterator[Decoded | EtprofError]:
    """Whatever is odd is left for a reading of its own, which can name the file."""
    left = dict(enumerate(batch))
    with suppress(EtprofError, limits.Refused, Damaged):
        for members, trace in read_alike([each for _, each in batch]) if len(batch) > 1 else ():
            profiles = analyse(trace)
            if any(profile.unfinished_runs for profile in profiles):
                continue
            sources = [left.pop(member.index)[0] for member in members]
            uploads = [
                Upload(source.trace_id, source.file, member.capture, member.runs)
                for source, member in zip(sources, members, strict=True)
            ]
            yield Decoded(len(uploads), list(tabulate(uploads, profiles)))
    for source, container in left.values():
        yield _decode_one(source, container)


def _decode_one(source: Source, container: Container) -> Decoded | EtprofError:
    try:
        with limits.blaming(source.path):
            trace = read_container(source.path, container)
        profiles = analyse(trace)
    except EtprofError as error:
        return error
    if any(profile.time_unit != "ns" for profile in profiles):
        return EtprofError(
            f"{source.path}: its times are CPU cycles. Read it with `etprof report`."
        )
    upload = Upload(source.trace_id, source.file, trace.capture or Capture(), trace.runs)
    return Decoded(1, list(tabulate([upload], profiles)))


def _hash(container: Container) -> str:
    digest = hashlib.sha256(container.buffer)
    digest.update(container.rest)
    return digest.hexdigest()[:32]
