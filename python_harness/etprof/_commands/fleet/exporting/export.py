"""Folders of traces to Parquet: list the files, and decode those that are new."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from etprof._base.console import note, progress
from etprof._commands.fleet import dataset, schema
from etprof._commands.fleet.exporting import parts
from etprof._commands.fleet.exporting.decoding import Source
from etprof._commands.fleet.exporting.index import NO_TRACE, Index
from etprof._commands.fleet.exporting.workers import Workers
from etprof._commands.fleet.snapshots import StoredTrace, earlier_snapshots
from etprof._commands.fleet.storage import Address, Location, check_exists, locate, unreadable

# A part is what an interruption can lose. Below the minimum, sharing out costs more than it saves.
_MIN_FILES, _MAX_FILES = 200, 2_000
_MIN_BYTES, _MAX_BYTES = 2 << 20, 32 << 20


@dataclass
class ExportCounts:
    added: int = 0
    runs: int = 0
    known: int = 0  #: exported before, or met twice
    replaced: int = 0  #: earlier snapshots of a capture
    skipped: int = 0
    other_files: int = 0

    def skip(self, error: str) -> None:
        self.skipped += 1
        note(f"skipped {error}")


def export(
    sources: Sequence[Address], output: Address, workers: Workers, *, mirror: bool = False
) -> ExportCounts:
    """With `mirror`, the export also loses the traces whose files are no longer there."""
    locations, folder = [locate(each) for each in sources], locate(output)
    for location in locations:
        check_exists(location)
    with dataset.writing(folder) as staging, closing(Index(folder)) as index:
        job = _Export(folder, staging, index)
        with progress("Looking for traces"):
            index.add_found(_find(locations, folder, job.counts))
        if mirror:
            job.remove(index.traces_without_files())
        index.forget_unreadable()
        try:
            job.add_new_files(workers)
        finally:
            index.save_files_read(staging)
        earlier = earlier_snapshots(folder, index.traces_sharing_a_capture())
        job.counts.replaced = len(earlier)
        job.remove(earlier)
    return job.counts


class _Export:
    def __init__(self, folder: Location, staging: Location, index: Index) -> None:
        self._folder, self._staging, self._index = folder, staging, index
        self._new_parts: set[str] = set()
        self.counts = ExportCounts()

    def add_new_files(self, workers: Workers) -> None:
        self.counts.known, self.counts.other_files = self._index.count_old()
        count, size, sources = self._index.take_new()
        if not count:
            return
        parts.share_known_traces(self._staging, self._index.short_ids())
        batches = _batches(sources, count // workers.count + 1, size // workers.count + 1)
        with progress(f"Decoding {count:,} new", count) as advance:
            for part in workers.map(partial(parts.write_part, self._staging), batches):
                self._publish(part)
                advance(len(part.traces) + len(part.copies) + len(part.others) + len(part.errors))

    def remove(self, traces: Iterable[StoredTrace]) -> None:
        by_part: dict[str, list[str]] = defaultdict(list)
        for trace in traces:
            by_part[trace.part].append(trace.trace_id)
        for part, trace_ids in by_part.items():
            runs = dataset.remove_traces(self._folder, self._staging, part, trace_ids)
            self._index.remove_traces(trace_ids)
            if part in self._new_parts:
                self.counts.added -= len(trace_ids)
                self.counts.runs -= runs

    def _publish(self, part: parts.StagedPart) -> None:
        """Parts come in the order of their files, so of several copies the first one is kept."""
        index, counts = self._index, self.counts
        repeated = {t.trace_id for t in part.traces if index.capture_of(t.trace_id) is not None}
        new = [trace for trace in part.traces if trace.trace_id not in repeated]
        if new:
            counts.runs += part.runs - self._leave_out(part.name, repeated)
            dataset.publish(self._folder, self._staging, part.name)
            self._new_parts.add(part.name)
            index.add_traces(StoredTrace(t.trace_id, t.capture, part.name) for t in new)
        # A copy of a trace that could not be decoded has no capture, and is tried again next time.
        copies = [(source, index.capture_of(trace_id)) for source, trace_id in part.copies]
        index.add_files_read((trace.source, trace.capture) for trace in part.traces)
        index.add_files_read((source, capture) for source, capture in copies if capture)
        index.add_files_read((source, NO_TRACE) for source in part.others)
        counts.added += len(new)
        counts.known += len(repeated) + sum(capture is not None for _, capture in copies)
        counts.other_files += len(part.others)
        for error in part.errors:
            counts.skip(error)
        for source in (source for source, capture in copies if capture is None):
            counts.skip(f"{source.address}: it is a copy of a file that was skipped.")

    def _leave_out(self, part: str, trace_ids: set[str]) -> int:
        """Rewrite a part that is not yet published. Returns how many runs it lost."""
        removed = {"runs": 0}
        for table in schema.TABLES if trace_ids else ():
            file, copy = dataset.staged(self._staging, table, part), self._staging / "copy"
            removed[table] = dataset.copy_without(file, copy, trace_ids)
            copy.move(file)
        return removed["runs"]


def _find(
    locations: Sequence[Location], output: Location, counts: ExportCounts
) -> Iterator[Source]:
    # The export may lie inside a folder that is searched.
    home = output.absolute()
    own_files = {(home / name).address for name in (dataset.MARKER, dataset.FILES_READ)}
    own_parts = tuple((home / table / "part-").address for table in schema.TABLES)
    for location in locations:
        try:
            named = location.file()
            for address, name, size, modified_ns in (
                [named] if named else location.walk(counts.skip)
            ):
                if address not in own_files and not address.startswith(own_parts):
                    text = os.fsencode(name).decode(errors="replace")
                    yield Source(address, text, size, modified_ns, named is not None)
        except OSError as error:
            raise unreadable(location, error) from None


def _batches(sources: Iterable[Source], files: int, size: float) -> Iterator[list[Source]]:
    files = min(max(files, _MIN_FILES), _MAX_FILES)
    size = min(max(size, _MIN_BYTES), _MAX_BYTES)
    batch: list[Source] = []
    held = 0
    for source in sources:
        batch.append(source)
        held += source.size
        if len(batch) >= files or held >= size:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch
