"""Any bytes that are read as an ETRecord explain a trace or are refused.

A zip's checksums would stop most changes to its JSON, so other input is zipped first: each line
becomes one member.
"""

import io
import json
from pathlib import Path

from etprof._model.files import ModelFiles
from etprof._model.program import read_program
from etprof._model.record import parse_record
from support.explaining import MEMBERS, assert_explains, json_members, zipped
from support.paths import MODELS

MODEL = read_program(MODELS / "mixed_xnnpack.pte")
LINES = [json.dumps(member).encode() for member in json_members("mixed_xnnpack").values()]
SEEDS = [b"\n".join(LINES), zipped(zip(MEMBERS, LINES, strict=True))]


def exercise(data):
    if not data.startswith(b"PK"):
        data = zipped(zip(MEMBERS, data.split(b"\n"), strict=False))
    record = parse_record(io.BytesIO(data), Path("model.etrecord"))
    assert_explains("mixed_xnnpack", ModelFiles(None, record))
    assert_explains("mixed_xnnpack", ModelFiles(MODEL, record))
