"""Any bytes as the JSON of a sound trace's trailer give a sound report."""

import struct

from fuzz import trace_reader
from support.traces import load, op, run, trace_bytes

_RUNS = load(), run(op("add", 500), cpu_ns=400), run(op("add", 90), model="b.pte", error=18)
_TRACE, _, _TRAILER = trace_bytes(*_RUNS, labels={"device": "Pixel 8"}).partition(b"ETPF")

SEEDS = [_TRAILER[8:], b"{}", b'{"methods": [{}], "runs": {"method": [0, -1, 0]}}']


def exercise(data):
    trace_reader.exercise(_TRACE + b"ETPF" + struct.pack("<II", 1, len(data)) + data)
