"""The figures that can be compared."""

from typing import Literal, NamedTuple


class Figure(NamedTuple):
    title: str
    #: A rate is judged by the time that one token takes.
    unit: Literal["ns", "bytes", "rate"]


#: By their names in JSON, in the order in which they are shown.
FIGURES = {
    "decode_tokens_per_s": Figure("Decode", "rate"),
    "prefill_tokens_per_s": Figure("Prefill", "rate"),
    "ttft_ns": Figure("First token", "ns"),
    "p50_ns": Figure("Usual run", "ns"),
    "p90_ns": Figure("90th percentile", "ns"),
    "load_ns": Figure("Load", "ns"),
    "loaded_bytes": Figure("Memory after the load", "bytes"),
    "peak_bytes": Figure("Memory at its peak", "bytes"),
    "file_bytes": Figure("Size of the files", "bytes"),
}
