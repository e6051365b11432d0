"""The trailer that etprof writes after the FlatBuffer, as docs/trace-format.md defines it."""

import json
import struct
from collections.abc import Callable
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar

import numpy as np

from etprof._trace import histogram, limits
from etprof._trace.arrays import Array
from etprof._trace.container import TRAILER_MAGIC, refuse_another_trace
from etprof._trace.facts import (
    UNKNOWN,
    VERSION,
    Capture,
    Context,
    Death,
    Generation,
    Method,
    Runs,
    Shapes,
)
from etprof._trace.limits import Refused

_HEADER = struct.Struct("<4sII")
#: No capture counts as many runs, and sums of such counts cannot overflow.
_MOST_RUNS = 1 << 48
_TOO_LARGE = 1 << 63
_INTEGER = frozenset([int])

T = TypeVar("T")
#: Checks the JSON value of a key, and gives it as its field holds it.
_Read = Callable[[str, Any], Any]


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
    refuse_another_trace(rest[_HEADER.size + size :])
    limits.check_count(size, limits.MAX_TRAILER_BYTES, "bytes of trailer")
    try:
        content = json.loads(str(rest[_HEADER.size : _HEADER.size + size], "utf-8", "replace"))
    except (ValueError, RecursionError):
        raise _damaged("it is not JSON") from None
    if not isinstance(content, dict):
        raise _damaged("it is not a JSON object")
    return content


def read_capture(trailer: dict[str, Any]) -> Capture:
    if trailer.get("time_unit", "ns") != "ns":
        raise _damaged("time_unit is not ns")
    capture = _object(Capture, "trailer", trailer)
    if not all(-1 <= method < len(capture.methods) for method in named_methods(capture)):
        raise _damaged("a context, a generation or a death names a method that is not listed")
    if not all(map(_has_sound_counts, capture.contexts)):
        raise _damaged("a context's counts are impossible")
    return capture


def named_methods(capture: Capture) -> list[int]:
    """The index of the method of each context, generation and death."""
    return [
        each.method
        for listed in (capture.contexts, capture.generations, capture.deaths)
        for each in listed
    ]


def read_runs(trailer: dict[str, Any], names: Array) -> Runs:
    """Join the runs' names with what the trailer, which may be empty, says about them."""
    stored = _typed(dict, "runs", trailer.get("runs", {}))
    columns = {key: _typed(list, key, stored[key]) for key in UNKNOWN if key in stored}
    for key, values in columns.items():
        if len(values) != len(names) or not _INTEGER.issuperset(map(type, values)):
            raise _damaged(f"runs.{key} is not one integer for each run")
    try:
        arrays = np.array(list(columns.values()), np.int64)
    except OverflowError:
        raise _damaged("a value in runs is out of range") from None
    for key, listed in (("method", "methods"), ("context", "contexts")):
        indexes = stored.get(key) or [-1]
        if min(indexes) < -1 or max(indexes) >= len(trailer.get(listed, ())):
            raise _damaged(f"a run names a {key} that is not listed")
    return Runs(name=names, **dict(zip(columns, arrays, strict=True)))


def _has_sound_counts(context: Context) -> bool:
    buckets = context.buckets
    counts = (
        *context.counts,
        context.first_runs,
        context.failed,
        context.dropped,
        context.cancelled,
    )
    return (
        len(buckets) == len(context.counts)
        and all(map(int.__lt__, (-1, *buckets), (*buckets, histogram.LAST_BUCKET + 1)))
        and 0 <= min(counts) <= sum(counts) < _MOST_RUNS
        and 0 <= context.min_ns <= context.max_ns
    )


def _object(kind: type[T], key: str, value: object) -> T:
    readers = _readers(kind)  # type: ignore[arg-type]
    stored = _typed(dict, key, value).items()
    return kind(**{name: readers[name](name, each) for name, each in stored if name in readers})


@cache
def _readers(kind: Any) -> dict[str, _Read]:
    by_annotation: dict[object, _Read] = {
        "str": _text,
        "int": _integer,
        "float": _share,
        "bool": lambda key, value: _typed(bool, key, value),
        "tuple[int, ...]": _integers,
        "Shapes | None": _shapes,
        "Mapping[str, str]": _labels,
        **{f"tuple[{k.__name__}, ...]": _list_of(k) for k in (Method, Context, Generation, Death)},
        "Mapping[str, int]": _counts,
    }
    return {field.name: by_annotation[field.type] for field in fields(kind)}


def _list_of(kind: type[object]) -> _Read:
    return lambda key, value: tuple(_object(kind, key, each) for each in _typed(list, key, value))


def _typed(kind: type[T], key: str, value: object) -> T:
    if not isinstance(value, kind):
        raise _wrong_type(key)
    return value


def _integer(key: str, value: object) -> int:
    if not isinstance(value, int):
        raise _wrong_type(key)
    if not -_TOO_LARGE < value < _TOO_LARGE:
        raise _damaged(f"{key[:40]} is out of range")
    return value


def _integers(key: str, value: object) -> tuple[int, ...]:
    if not isinstance(value, list) or not _INTEGER.issuperset(map(type, value)):
        raise _wrong_type(key)
    if value and not -_TOO_LARGE < min(value) <= max(value) < _TOO_LARGE:
        raise _damaged(f"{key} is out of range")
    return tuple(value)


def _counts(key: str, value: object) -> dict[str, int]:
    counts = {_text(key, name): _integer(name, n) for name, n in _typed(dict, key, value).items()}
    if not all(0 <= count < _MOST_RUNS for count in counts.values()):
        raise _damaged(f"{key} holds an impossible count")
    return counts


def _share(key: str, value: object) -> float:
    if not isinstance(value, int | float) or not 0 <= value <= 1:
        raise _damaged(f"{key} is not from 0 to 1")
    return float(value)


def _shapes(key: str, value: object) -> Shapes | None:
    if value is None:
        return None
    return tuple(None if s is None else _integers(key, s) for s in _typed(list, key, value))


def _labels(key: str, value: object) -> dict[str, str]:
    return {_text(key, name): _text(name, text) for name, text in _typed(dict, key, value).items()}


def _text(key: str, value: object) -> str:
    if not isinstance(value, str):
        raise _wrong_type(key)
    # JSON can hold half of a surrogate pair, which no output could encode.
    return value if value.isascii() else value.encode(errors="replace").decode()


def _wrong_type(key: str) -> Refused:
    return _damaged(f"{key[:40]!r} has the wrong type")


def _damaged(cause: str) -> Refused:
    return Refused(f"the trace's trailer is damaged: {cause}. Copy the file again.")
