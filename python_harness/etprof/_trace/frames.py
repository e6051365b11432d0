"""Arrow and pandas views of a trace."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from etprof._base.extras import require_extra
from etprof._base.kinds import readable_name
from etprof._trace.arrays import Array
from etprof._trace.columns import Columns
from etprof._trace.identify import IdentifiedEvents, identify_events
from etprof._trace.limits import blaming

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


def event_units(trace: Columns) -> Array:
    identified = _identify(trace)
    units: Array = np.array(_units(identified), object)[identified.signature]
    return units


def to_arrow(trace: Columns) -> pa.Table:
    require_extra("frames", "An Arrow or pandas view")
    import pyarrow as pa

    events, runs, identified = trace.events, trace.runs, _identify(trace)
    methods = trace.capture.methods if trace.capture else ()
    contexts = trace.capture.contexts if trace.capture else ()
    context = runs.context[events.run]
    shapes = [None if each.shapes is None else json.dumps(each.shapes) for each in contexts]
    names, units = [signature.name for signature in identified.signatures], _units(identified)
    is_ns = np.array([unit == "ns" for unit in units], np.bool_)[identified.signature]
    metadata = events.delegate_debug_metadata

    def text(values: Sequence[str | None], index: Array) -> pa.Array:
        given = dict.fromkeys(value for value in values if value is not None)
        distinct: dict[str | None, int] = {value: code for code, value in enumerate(given)}
        codes = np.array([*(distinct.get(value, -1) for value in values), -1], np.int32)[index]
        return pa.DictionaryArray.from_arrays(
            pa.array(codes, mask=codes < 0), pa.array(distinct, pa.string())
        )

    return pa.table(
        {
            "run": events.run,
            "run_name": text(trace.strings, runs.name[events.run]),
            "model": text([method.model for method in methods], runs.method[events.run]),
            "method": text([method.method for method in methods], runs.method[events.run]),
            "thread": runs.thread[events.run],
            "failed": runs.error[events.run] != 0,
            "name": text(names, identified.signature),
            "chain_index": events.chain_index,
            "instruction_id": events.instruction_id,
            "from_delegate": np.array([s.from_delegate for s in identified.signatures], np.bool_)[
                identified.signature
            ],
            "start_time": events.start_time,
            "end_time": events.end_time,
            "unit": text(units, identified.signature),
            "duration_ns": pa.array(
                identified.elapsed.view(np.int64), mask=~(is_ns & identified.closed)
            ),
            "value": pa.array(identified.elapsed, mask=is_ns | ~identified.closed),
            "metadata": pa.array(trace.blobs, pa.large_binary()).take(
                pa.array(metadata, mask=metadata < 0)
            ),
            "tag": text([each.tag or None for each in contexts], context),
            "shapes": text(shapes, context),
            "label": text([readable_name(name) for name in names], identified.signature),
        }
    )


def to_pandas(trace: Columns) -> pd.DataFrame:
    table = to_arrow(trace)
    import pandas as pd

    frame: pd.DataFrame = table.to_pandas()
    # Plain integer columns have no nulls, and floats would round large values.
    for name in ("duration_ns", "value"):
        frame[name] = pd.arrays.ArrowExtensionArray(table[name])
    return frame


def _identify(trace: Columns) -> IdentifiedEvents:
    with blaming(trace.source):
        return identify_events(trace)


def _units(identified: IdentifiedEvents) -> list[str]:
    return [signature.own_unit or identified.time_unit for signature in identified.signatures]
