"""The tables of an export. docs/formats.md describes them; a version only gains columns."""

import pyarrow as pa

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

#: In the order that a part's files are published: `traces` comes last and completes it.
TABLES = {
    name: pa.schema([*_LEADING, *own, *(_TRAILING if name == "traces" else _AFTER_OWN)])
    for name, own in OWN_COLUMNS.items()
}

#: The first release's parts have only these tables.
FIRST_TABLES = ("events", "runs", "traces")

#: Readers of a folder take their columns from its first file, and fail if a later one lacks some.
#: The first release's parts have hex digits here, so they sort first.
PART_PREFIX = "part-r2-"
