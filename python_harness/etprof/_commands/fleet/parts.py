"""The work that is handed out: a batch of files is identified, or decoded into one part."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from etprof._base.errors import EtprofError
from etprof._base.filetypes import TRACE_SUFFIXES, FileType, sniff_file
from etprof._commands.fleet import schema
from etprof._commands.fleet.decoding import Source, decode, trace_id
from etprof._commands.fleet.writer import PartWriter


@dataclass
class Identified:
    traces: list[Source] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    other_files: int = 0


@dataclass
class StagedFiles:
    """Files in the staging folder, named `<name>.<table>`."""

    name: str
    traces: int = 0
    runs: int = 0
    errors: list[str] = field(default_factory=list)


def identify(sources: Sequence[Source]) -> Identified:
    result = Identified()
    for source in sources:
        try:
            if source.named or _could_be_a_trace(source.path):
                result.traces.append(source._replace(trace_id=trace_id(source.path)))
            else:
                result.other_files += 1
        except EtprofError as error:
            result.errors.append(str(error))
    return result


def _could_be_a_trace(path: str) -> bool:
    """Uploads are often stored under names of the server's choosing."""
    if path.lower().endswith(TRACE_SUFFIXES):
        return True
    try:
        return sniff_file(Path(path)) in (FileType.TRACE, FileType.GZIP)
    except OSError:
        return True  # so that the reader says why it cannot be read


def write_part(staging: Path, sources: Sequence[Source]) -> StagedFiles:
    # A task that Spark tries again gets a new name, and only the one that returns is published.
    part = StagedFiles(schema.PART_PREFIX + os.urandom(8).hex())
    with ExitStack() as stack:
        writer = PartWriter(stack, staging, part.name)
        for decoded in decode(sources):
            if isinstance(decoded, EtprofError):
                part.errors.append(str(decoded))
                continue
            part.traces += decoded.traces
            for rows in decoded.rows:
                part.runs += len(rows.tables["runs"]["head"]) if "runs" in rows.tables else 0
                writer.add(rows)
    return part
