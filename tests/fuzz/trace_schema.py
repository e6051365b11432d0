"""Any bytes that decode give JSON, and dataclasses that survive being written and read again."""

import json

from etprof import read, schema
from etprof.schema._json import json_pieces
from support.traces import one_of_each_kind

SEEDS = one_of_each_kind()


def exercise(data):
    json.dumps(json.loads("".join(json_pieces(data)))["run_data"], allow_nan=False)
    kind = schema.ETDump if read(data).layout == "legacy" else schema.current.ETDump
    dump = schema.deserialize(data, kind)
    assert repr(schema.deserialize(schema.serialize(dump), kind)) == repr(dump)
