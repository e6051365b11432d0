"""Folders of traces to Parquet: identify every file, then decode those that are new."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from etprof._base.console import note, progress
from etprof._base.errors import EtprofError
from etprof._commands.fleet import dataset, schema
from etprof._commands.fleet.decoding import Source
from etprof._commands.fleet.parts import identify, write_part
from etprof._commands.fleet.workers import Workers

# A part is what an interruption can lose. Below the minimum, sharing out costs more than it saves.
_MIN_FILES, _MAX_FILES = 200, 2_000
_MIN_BYTES, _MAX_BYTES = 2 << 20, 32 << 20


@dataclass
class Tally:
    added: int = 0
    runs: int = 0
    known: int = 0  #: exported before, or met twice
    skipped: int = 0
    other_files: int = 0

    def skip(self, errors: Sequence[str]) -> None:
        self.skipped += len(errors)
        for error in errors:
            note(f"skipped {error}")


def export(paths: Sequence[Path], folder: Path, workers: Workers) -> Tally:
    for path in paths:
        if not (path.is_file() or path.is_dir()):
            raise EtprofError(f"{path}: no such trace or folder. Check the path.")
    tally = Tally()
    # A database with no name lives in a temporary file, so the list of traces takes no memory.
    with dataset.writing(folder) as staging, closing(sqlite3.connect("")) as index:
        index.execute("CREATE TABLE traces (id PRIMARY KEY, path, file, size) WITHOUT ROWID")
        known = ((identity,) for identity in dataset.trace_ids(folder))
        index.executemany("INSERT OR IGNORE INTO traces (id) VALUES (?)", known)
        found = _identify_all(_find(paths, folder, tally), index, workers, tally)

        count, size = index.execute("SELECT count(path), total(size) FROM traces").fetchone()
        tally.known = found - count
        rows = index.execute("SELECT * FROM traces WHERE path IS NOT NULL ORDER BY path")
        new = (Source(os.fsdecode(row[1]), row[2], row[3], trace_id=row[0]) for row in rows)
        batches = _batches(new, count // workers.count + 1, size // workers.count + 1)
        with progress(f"Decoding {count:,} new", count) as advance:
            for part in workers.map(partial(write_part, staging), batches):
                if part.traces:
                    dataset.publish(folder, staging, part.name)
                tally.added += part.traces
                tally.runs += part.runs
                tally.skip(part.errors)
                advance(part.traces + len(part.errors))
    return tally


def _identify_all(
    sources: Iterable[Source], index: sqlite3.Connection, workers: Workers, tally: Tally
) -> int:
    """Of several copies of a new trace, the index keeps the first path in sorted order."""
    found = 0
    with progress("Looking for traces"):
        for result in workers.map(identify, _batches(sources, _MAX_FILES, _MAX_BYTES)):
            index.executemany(
                "INSERT INTO traces VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE "
                "SET path = excluded.path, file = excluded.file WHERE excluded.path < path",
                ((s.trace_id, os.fsencode(s.path), s.file, s.size) for s in result.traces),
            )
            found += len(result.traces)
            tally.other_files += result.other_files
            tally.skip(result.errors)
    return found


def _find(paths: Sequence[Path], output: Path, tally: Tally) -> Iterator[Source]:
    own = {str(output.resolve() / name) for name in (*schema.TABLES, dataset.MARKER)}
    for path in paths:
        if path.is_file():
            yield Source(str(path.resolve()), _text(path.name), path.stat().st_size, named=True)
            continue
        pending = [(str(path.resolve()), "")]
        while pending:
            folder, prefix = pending.pop()
            try:
                # Unlike os.walk, this never holds a whole folder's names.
                with os.scandir(folder) as entries:
                    for entry in entries:
                        # Hidden files are uploads in progress, or an operating system's own.
                        if entry.name.startswith(".") or entry.path in own:
                            continue
                        if entry.is_dir(follow_symlinks=False):
                            pending.append((entry.path, f"{prefix}{entry.name}/"))
                        elif entry.is_file():
                            yield Source(entry.path, _text(prefix + entry.name), _size(entry))
            except OSError as error:
                tally.skip([f"{folder}: cannot list the folder: {error.strerror}."])


def _size(entry: os.DirEntry[str]) -> int:
    try:
        return entry.stat().st_size
    except OSError:  # it has just gone, which the reader will report
        return 0


def _text(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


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
