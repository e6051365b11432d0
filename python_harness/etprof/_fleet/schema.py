"""The tables of an export. docs/fleet.md describes them; a version only gains columns."""

import pyarrow as pa

VERSION = 1

LABELS = (
    "device", "manufacturer", "os_version", "abi",
    "app", "app_version", "library_version", "executorch_version",
)  # fmt: skip

#: Every table starts with these, so that no query needs a join. Parquet stores repeats as runs.
CONTEXT = pa.schema(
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

OWN_COLUMNS = {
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
    "traces": pa.schema(
        [
            ("file", pa.string()),
            ("capture_id", pa.string()),
            ("runs", pa.int64()),
            ("failed_runs", pa.int64()),
            ("dropped_runs", pa.int64()),
        ]
    ),
}

#: In the order that a part's files are published: `traces` comes last and completes it.
TABLES = {name: pa.schema([*CONTEXT, *own]) for name, own in OWN_COLUMNS.items()}
