"""The tables of an export. docs/formats.md describes them; a version only gains columns."""

from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

VERSION = 1

LABELS = (
    "device", "manufacturer", "os_version", "abi",
    "app", "app_version", "library_version", "executorch_version",
)  # fmt: skip

LATER_LABELS = ("soc", "ram_gb")

#: Every table has the shared columns, so that no query needs a join. Parquet stores repeats once.
_LEADING = pa.schema(
    [
        ("trace_id", pa.string()),
        ("model", pa.string()),
        ("model_id", pa.string()),
        ("method", pa.string()),
        ("threads", pa.int64()),
        *((label, pa.string()) for label in LABELS),
        ("level", pa.string()),
        ("sample_rate", pa.float64()),
        ("slower_than_ns", pa.int64()),
    ]
)

#: They come last, so that the first release's columns keep their places.
_TRAILING = pa.schema([*((label, pa.string()) for label in LATER_LABELS), ("counted", pa.bool_())])

#: What can differ between the runs of one method in one trace. `traces` lacks these.
CIRCUMSTANCES = ("tag", "shapes", "thermal_status", "battery_saver")

SHARED = pa.schema([*_LEADING, *_TRAILING, *((name, pa.string()) for name in CIRCUMSTANCES)])
_AFTER_OWN = list(SHARED)[len(_LEADING) :]

_OWN_COLUMNS = {
    "events": pa.schema(
        [
            ("run", pa.int64()),
            ("failed", pa.bool_()),
            ("instruction_id", pa.int64()),
            ("name", pa.string()),
            ("role", pa.string()),
            ("kind", pa.string()),
            ("ordinal", pa.int64()),
            ("start_ns", pa.int64()),
            ("duration_ns", pa.int64()),
            ("self_ns", pa.int64()),
            ("label", pa.string()),
        ]
    ),
    "runs": pa.schema(
        [
            ("run", pa.int64()),
            ("failed", pa.bool_()),
            ("first", pa.bool_()),
            ("started", pa.timestamp("us", "UTC")),
            ("duration_ns", pa.int64()),
            ("cpu_ns", pa.int64()),
        ]
    ),
    "counts": pa.schema(
        [
            ("runs", pa.int64()),
            ("failed_runs", pa.int64()),
            ("dropped_runs", pa.int64()),
            ("all_runs", pa.int64()),
            ("all_failed_runs", pa.int64()),
            ("all_max_ns", pa.int64()),
            ("bucket_ns", pa.list_(pa.float64())),
            ("bucket_runs", pa.list_(pa.int64())),
        ]
    ),
    "generations": pa.schema(
        [
            ("failed", pa.bool_()),
            ("started", pa.timestamp("us", "UTC")),
            ("duration_ns", pa.int64()),
            ("prompt_tokens", pa.int64()),
            ("generated_tokens", pa.int64()),
            ("ttft_ns", pa.int64()),
            ("prefill_tokens_per_s", pa.float64()),
            ("decode_tokens_per_s", pa.float64()),
        ]
    ),
    "deaths": pa.schema(
        [
            ("generation", pa.bool_()),
            ("exit_reason", pa.string()),
            ("exit_status", pa.int64()),
            ("ended", pa.timestamp("us", "UTC")),
            ("harmless", pa.bool_()),
        ]
    ),
    "losses": pa.schema([("reason", pa.string()), ("lost_runs", pa.int64())]),
    "traces": pa.schema(
        [
            ("file", pa.string()),
            ("capture_id", pa.string()),
            ("runs", pa.int64()),
            ("failed_runs", pa.int64()),
            ("dropped_runs", pa.int64()),
            ("process_id", pa.string()),
            ("uncounted_runs", pa.int64()),
        ]
    ),
}

#: Columns of the third release. Like `_TRAILING`, they follow those that were there before.
_NEWEST = {
    "counts": [("first_bucket_runs", pa.list_(pa.int64())), ("cancelled_runs", pa.int64())],
    "generations": [("cancelled", pa.bool_())],
    "traces": [("recorded", pa.timestamp("us", "UTC")), ("reports_deaths", pa.bool_())],
}

#: In the order that a part's files are published: `traces` comes last and completes it.
TABLES = {
    name: pa.schema(
        [*_LEADING, *own, *(_TRAILING if name == "traces" else _AFTER_OWN), *_NEWEST.get(name, ())]
    )
    for name, own in _OWN_COLUMNS.items()
}

#: Readers of a folder take their columns from its first file, and fail if a later one lacks some.
#: So newer parts have names that sort later. The first release's have hex digits here.
PART_PREFIX = "part-r3-"


_TIMES = ("start_ns", "duration_ns", "self_ns", "cpu_ns", "started", "recorded", "ended")


def tables_of(part: str) -> tuple[str, ...]:
    """The tables in which a part of this name has a file."""
    if part.startswith(PART_PREFIX):
        return tuple(TABLES)
    if part.startswith("part-r2-"):
        return "events", "runs", "counts", "generations", "traces"
    return "events", "runs", "traces"


def parquet_writer(file: IO[bytes], columns: pa.Schema) -> pq.ParquetWriter:
    # Without Arrow's own schema in the file, dictionary-coded text is read as plain text.
    writer = pq.ParquetWriter(
        file,
        columns,
        compression="zstd",
        store_schema=False,
        # Times seldom repeat. Every part mixes all labels, so their ranges would skip no rows.
        use_dictionary=[field.name for field in columns if field.name not in _TIMES],
        write_statistics=[field.name for field in columns if field.name in _TIMES],
        write_batch_size=1 << 16,
    )
    writer.add_key_value_metadata({"etprof_export": str(VERSION)})
    return writer
