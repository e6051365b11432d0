"""Our lists of slots and union members, against the schemas of the installed ExecuTorch."""

import inspect
import re

import pytest

from etprof._build.toolchain.executorch import sdk
from etprof._model import program_slots, xnnpack_slots
from etprof._model.instructions import CALLS
from etprof._model.tensors import DTYPES
from etprof._model.values import VALUE_KINDS
from etprof._model.xnnpack_graph import NODE_TYPES

PROGRAM = "schema/program.fbs"
XNNPACK = "backends/xnnpack/serialization/schema.fbs"
SCHEMAS = {
    program_slots: (PROGRAM, "extension/flat_tensor/serialize/flat_tensor.fbs"),
    xnnpack_slots: (XNNPACK,),
}


def declared(schema, keyword):
    """The body of each table, union or enum, by name."""
    text = re.sub(r"//.*", "", (sdk() / schema).read_text("utf-8"))
    return dict(re.findall(rf"\b{keyword} _?(\w+)[^{{]*{{([^}}]*)}}", text))


def members(schema, union):
    return re.findall(
        r"(\w+)(?:\s*:\s*_?(\w+))?\s*(?:,|$)", declared(schema, "union")[union].strip()
    )


def slots(schema):
    unions, tables = declared(schema, "union"), {}
    for table, body in declared(schema, "table").items():
        names = []
        for name, kind in re.findall(r"(\w+)\s*:\s*\[?([\w.]+)[^;]*;", body):
            names += [f"{name}_type", name] if kind in unions else [name]
        tables[table] = {name: slot for slot, name in enumerate(names)}
    return tables


@pytest.mark.parametrize("module", SCHEMAS, ids=lambda module: module.__name__)
def test_each_slot_is_the_schemas(module):
    theirs = [slots(schema) for schema in SCHEMAS[module]]
    for name, table in inspect.getmembers(module, inspect.isclass):
        ours = {field: slot for field, slot in vars(table).items() if not field.startswith("_")}
        homes = [tables[name] for tables in theirs if name in tables]
        assert homes and all(ours.items() <= home.items() for home in homes), name


def test_every_xnnpack_node_is_known_with_its_output():
    tables, nodes = slots(XNNPACK), members(XNNPACK, "XNodeUnion")
    assert list(NODE_TYPES) == [name for name, _ in nodes]
    for name, table in nodes:
        fields = tables[table or name]
        assert NODE_TYPES[name][1][-1] == fields.get("output_id", fields.get("output_value_id"))


def test_every_value_instruction_and_dtype_is_known():
    kinds = [kind.replace(" ", "").replace("none", "null") for kind in VALUE_KINDS[1:]]
    assert kinds == [name.lower() for name, _ in members(PROGRAM, "KernelTypes")]
    calls = [name.lower() for name, _ in members(PROGRAM, "InstructionArguments")]
    assert all(theirs.startswith(ours) for ours, theirs in zip(CALLS[1:], calls, strict=True))
    codes = re.findall(r"= (\d+)", declared("schema/scalar_type.fbs", "enum")["ScalarType"])
    complex_codes = {code for code, name in DTYPES.items() if name.startswith("complex")}
    assert set(DTYPES) == {*map(int, codes), *complex_codes}  # exports have those too
