"""Any bytes that are read as a .pte, with its XNNPACK graphs, explain a trace or are refused."""

from pathlib import Path

from etprof._model.arenas import lifetimes_of, live_bytes
from etprof._model.files import ModelFiles
from etprof._model.program import parse_program
from etprof._model.record import read_record
from support.explaining import assert_explains
from support.paths import MODELS

# One has its graph inside the FlatBuffer, one has it in a segment, and one has kernels only.
NAMES = "two_linears", "variety_xnnpack", "choice"
SEEDS = [(MODELS / f"{name}.pte").read_bytes() for name in NAMES]
RECORDS = [read_record(MODELS / f"{name}.etrecord") for name in NAMES]


def exercise(data):
    nearest = min(range(len(SEEDS)), key=lambda seed: abs(len(SEEDS[seed]) - len(data)))
    model = parse_program(data, Path("model.pte"))
    for method in model.methods.values():
        assert min(live_bytes(lifetimes_of(method), method)) >= 0
    assert_explains(NAMES[nearest], ModelFiles(model))
    assert_explains(NAMES[nearest], ModelFiles(model, RECORDS[nearest]))
