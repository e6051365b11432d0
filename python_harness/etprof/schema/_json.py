"""A trace as JSON, in the form that `flatc --strict-json --defaults-json` reads and writes."""

import json
import math
from collections.abc import Iterator
from enum import Enum
from typing import Any

from etprof._trace.reader import Source, opened, read_container
from etprof._trace.trailer import load_trailer
from etprof.schema import _legacy, _v0_1, current
from etprof.schema._codec import Decoder
from etprof.schema._fields import fields_of

_RUN_TYPES: dict[str, type[object]] = {
    "current": current.RunData,
    "0.1": _v0_1.RunData,
    "legacy": _legacy.RunData,
}


def json_pieces(source: Source) -> Iterator[str]:
    """One JSON object, a run at a time, with each event on a line of its own."""
    with opened(source) as (name, container):
        trace = read_container(name, container)
        head: dict[str, Any] = {"version": 0, "layout": trace.layout}
        if trace.layout == "0.1":
            head["skipped_debug_events"] = trace.debug_events
        if trace.capture:
            head["trailer"] = load_trailer(container.rest)
        yield json.dumps(head)[:-1] + ', "run_data": ['
        decoder = Decoder(container.buffer)
        for index in range(decoder.root.span(1, 4)[1]):
            run = decoder.decode(decoder.root.table_at(1, index), _RUN_TYPES[trace.layout])
            yield ("," if index else "") + "\n  " + _lay_out(_plain(run), "  ")
        yield "\n]}\n"


def _plain(table: Any) -> dict[str, Any]:
    result: dict[str, Any] = {}
    kind: type = type(table)
    for name, _, shape, *_ in fields_of(kind):
        value = getattr(table, name)
        if value is None:
            continue
        if shape == "union":
            result[f"{name}_type"] = type(value).__name__
        if shape in ("table", "union"):
            value = _plain(value)
        elif shape == "tables":
            value = list(map(_plain, value))
        elif shape == "bytes":
            value = list(value)
        elif isinstance(value, Enum):
            value = value.name
        elif isinstance(value, float) and not math.isfinite(value):
            value = str(value)  # JSON has no number for it
        result[name] = value
    return result


def _lay_out(table: dict[str, Any], indent: str) -> str:
    def text(key: str, value: Any) -> str:
        if not (value and key.endswith(("events", "blocks"))):
            return json.dumps(value)
        inner = indent + "  "
        items = (_lay_out(v, inner) if key.endswith("blocks") else json.dumps(v) for v in value)
        return f"[\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}]"

    return "{" + ", ".join(f'"{key}": {text(key, value)}' for key, value in table.items()) + "}"
