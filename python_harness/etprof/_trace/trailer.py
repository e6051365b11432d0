"""The trailer that etprof writes after the FlatBuffer, as docs/trace-format.md defines it."""

import json
import struct
from typing import Any, TypeVar

import numpy as np

from etprof._trace import limits
from etprof._trace.arrays import Array
from etprof._trace.columns import Capture, Method, Runs
from etprof._trace.container import TRAILER_MAGIC
from etprof._trace.limits import Refused

VERSION = 1
_HEADER = struct.Struct("<4sII")
_UNKNOWN = {"method": -1, "thread": 0, "cpu_ns": -1, "error": 0, "sequence": -1}

T = TypeVar("T")


def load_trailer(rest: memoryview) -> dict[str, Any] | None:
    """The trailer's JSON, or None if the bytes after the FlatBuffer are not etprof's."""
    if not rest or not TRAILER_MAGIC.startswith(rest[:4]):
        return None
    if len(rest) < _HEADER.size:
        raise _damaged("it is cut short")
    _, version, size = _HEADER.unpack_from(rest)
    if version != VERSION:
        raise Refused(
            f"its trailer has version {version}, and this etprof reads version {VERSION}. "
            "Upgrade etprof."
        )
    if len(rest) < _HEADER.size + size:
        raise _damaged("it is cut short")
    if len(rest) > _HEADER.size + size and b"ED00" in bytes(rest[_HEADER.size + size :][:12]):
        raise Refused("holds several traces, one after another. Give each as a file of its own.")
    limits.check_count(size, limits.MAX_TRAILER_BYTES, "bytes of trailer")
    try:
        content = json.loads(str(rest[_HEADER.size : _HEADER.size + size], "utf-8", "replace"))
    except (ValueError, RecursionError):
        raise _damaged("it is not JSON") from None
    if not isinstance(content, dict):
        raise _damaged("it is not a JSON object")
    return content


def read_capture(trailer: dict[str, Any]) -> Capture:
    if _get(trailer, "time_unit", "ns") != "ns":
        raise _damaged("time_unit is not ns")
    rate = trailer.get("sample_rate", 1.0)
    if not isinstance(rate, int | float) or not 0 <= rate <= 1:
        raise _damaged("sample_rate is not from 0 to 1")
    labels: dict[str, Any] = _get(trailer, "labels", {})
    methods: list[Any] = _get(trailer, "methods", [])
    return Capture(
        capture_id=_text(trailer, "capture_id"),
        wall_clock_ns=_integer(trailer, "wall_clock_ns"),
        level=_text(trailer, "level") or "operators",
        sample_rate=float(rate),
        slower_than_ns=_integer(trailer, "slower_than_ns"),
        dropped_runs=_integer(trailer, "dropped_runs"),
        labels={_whole(key): _text(labels, key) for key in labels},
        methods=tuple(
            Method(
                _text(m, "model"),
                _text(m, "fingerprint"),
                _text(m, "method"),
                _integer(m, "threads"),
            )
            for m in methods
        ),
    )


def read_runs(trailer: dict[str, Any], names: Array) -> Runs:
    """Join the runs' names with what the trailer, which may be empty, says about them."""
    stored: dict[str, Any] = _get(trailer, "runs", {})
    columns: dict[str, Array] = {}
    for key, unknown in _UNKNOWN.items():
        if key not in stored:
            columns[key] = np.full(len(names), unknown, np.int64)
            continue
        values: list[Any] = _get(stored, key, [])
        if len(values) != len(names) or not set(map(type, values)) <= {int}:
            raise _damaged(f"runs.{key} is not one integer for each run")
        try:
            columns[key] = np.array(values, np.int64)
        except OverflowError:
            raise _damaged(f"runs.{key} is out of range") from None
    methods = len(trailer.get("methods", ()))
    if ((columns["method"] < -1) | (columns["method"] >= methods)).any():
        raise _damaged("a run names a method that is not listed")
    return Runs(name=names, **columns)


def _get(holder: object, key: str, default: T) -> T:
    value = holder.get(key, default) if isinstance(holder, dict) else None
    if not isinstance(value, type(default)):
        raise _damaged(f"{key[:40]!r} has the wrong type")
    return value


def _integer(holder: object, key: str) -> int:
    value = _get(holder, key, 0)
    if abs(value) >= 1 << 63:
        raise _damaged(f"{key} is out of range")
    return int(value)


def _text(holder: object, key: str) -> str:
    return _whole(_get(holder, key, ""))


def _whole(text: str) -> str:
    """JSON can hold half of a surrogate pair, which no output could encode."""
    return text.encode(errors="replace").decode()


def _damaged(cause: str) -> Refused:
    return Refused(f"the trace's trailer is damaged: {cause}. Copy the file again.")
