"""An app may write one capture several times. The latest file counts the others' runs too."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from etprof._commands.fleet import dataset, schema
from etprof._commands.fleet.storage import Location

#: Their sums never fall from one snapshot to the next. `traces` counts only the kept runs.
_GROWING = {
    "traces": ("runs", "dropped_runs", "uncounted_runs"),
    "counts": ("all_runs", "all_failed_runs"),
    "generations": ("duration_ns",),
}


class StoredTrace(NamedTuple):
    trace_id: str
    capture: str  #: as `capture_key` gives it
    part: str


def capture_key(trace_id: str, capture_id: str | None, device: str | None) -> str:
    """What the snapshots of one capture share. Traces of two phones are never taken for such."""
    return f"{capture_id} {device or ''}" if capture_id else trace_id


def stored_traces(folder: Location, part: str) -> Iterator[StoredTrace]:
    """A trace is listed once for each of its methods."""
    table = dataset.read_table(folder, f"traces/{part}", ["trace_id", "capture_id", "device"])
    if table.num_columns < 3:
        raise dataset.damaged(folder, f"{folder / 'traces' / part} is not a table of traces")
    for row in table.to_pylist():
        yield StoredTrace(row["trace_id"], capture_key(**row), part)


def earlier_snapshots(folder: Location, traces: Iterable[StoredTrace]) -> list[StoredTrace]:
    """All but the latest of each capture. Give only the traces that share a capture."""
    by_capture: dict[str, set[StoredTrace]] = defaultdict(set)
    sizes: dict[str, Counter[str]] = {}
    for trace in traces:
        by_capture[trace.capture].add(trace)
        sizes[trace.trace_id] = Counter()
    for part in {trace.part for each in by_capture.values() for trace in each}:
        for table in _GROWING.keys() & set(schema.tables_of(part)):
            rows = dataset.read_table(folder, f"{table}/{part}", ["trace_id", *_GROWING[table]])
            for trace_id, *counts in zip(*rows.to_pydict().values(), strict=True):
                if trace_id in sizes:
                    sizes[trace_id][table] += sum(filter(None, counts))

    def age(trace: StoredTrace) -> tuple[int, int, int, str]:
        size = sizes[trace.trace_id]
        return size["counts"], size["generations"], size["traces"], trace.trace_id

    return [trace for each in by_capture.values() for trace in sorted(each, key=age)[:-1]]
