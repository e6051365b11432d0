import dataclasses
import json
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import etprof
from etprof import schema
from etprof._build.toolchain.executorch import sdk
from etprof.schema import current
from etprof.schema._fields import fields_of
from etprof.schema._json import json_pieces
from support import tools
from support.paths import ROOT, TRACES
from support.traces import op, run, trace_bytes

SCHEMAS = {"current": ROOT / "schemas/etdump.fbs", "legacy": ROOT / "schemas/etdump_legacy.fbs"}
NUMBERS = {
    "i": st.integers(-(2**31), 2**31 - 1),
    "I": st.integers(0, 2**32 - 1),
    "q": st.integers(-(2**63), 2**63 - 1),
    "Q": st.integers(0, 2**64 - 1),
    "f": st.floats(width=32, allow_nan=False),
    "d": st.floats(allow_nan=False),
    "?": st.booleans(),
}


def tables(kind):
    def values(field):
        first = field.types[0]
        strategy = {
            "scalar": lambda: NUMBERS[field.code] if field.code != "b" else st.sampled_from(first),
            "scalars": lambda: st.lists(NUMBERS[field.code], max_size=3),
            "string": lambda: st.text(max_size=5),
            "bytes": lambda: st.binary(max_size=5),
            "table": lambda: tables(first),
            "tables": lambda: st.lists(tables(first), max_size=2),
            "union": lambda: st.one_of(*map(tables, field.types)),
        }[field.shape]()
        optional = kind.__dataclass_fields__[field.name].default is None
        return (
            st.just(0)
            if field.name == "version"
            else st.none() | strategy
            if optional
            else strategy
        )

    return st.builds(kind, *map(values, fields_of(kind)))


def flatc(*arguments):
    subprocess.run([sdk() / "data/bin/flatc", *arguments], check=True, capture_output=True)


def decoded(source):
    return json.loads("".join(json_pieces(source)))


@settings(max_examples=60)
@given(tables(schema.ETDump) | tables(current.ETDump), st.booleans())
def test_both_layouts_round_trip(dump, size_prefixed):
    data = schema.serialize(dump, size_prefixed=size_prefixed)
    assert data.index(b"ED00") == (8 if size_prefixed else 4)
    assert repr(schema.deserialize(data, type(dump))) == repr(dump)
    if isinstance(dump, current.ETDump):
        events = [e.profile_event for run in dump.run_data for e in run.events]
    else:
        events = [e for run in dump.run_data for b in run.profile_blocks for e in b.profile_events]
    assert etprof.read(data).events.end_time.tolist() == [e.end_time for e in events if e]


def test_the_legacy_dataclasses_have_the_names_that_users_know():
    fields = {
        name: " ".join(field.name for field in dataclasses.fields(kind))
        for name, kind in vars(schema).items()
        if dataclasses.is_dataclass(kind)
    }
    assert fields == {
        "ETDump": "version run_data",
        "RunData": "debug_blocks profile_blocks",
        "DebugBlock": "name debug_events",
        "DebugEvent": "debug_handle debug_entries",
        "Value": "val",
        "Null": "",
        "Int": "int_val",
        "Bool": "bool_val",
        "Double": "double_val",
        "String": "string_val",
        "Tensor": "scalar_type sizes strides data",
        "ProfileBlock": "name allocators profile_events allocation_events",
        "ProfileEvent": "name debug_handle start_time end_time",
        "AllocationEvent": "allocator_id allocation_size",
        "Allocator": "name",
        "ContainerMetadata": "encoded_inp_str encoded_out_str",
    }
    assert schema.PROFILE_EVENT_ENUM.RUN_MODEL.value == "Method::execute"
    assert schema.PROFILE_EVENT_ENUM.LOAD_MODEL.value == "Program::load_method"
    assert [int(code) for code in schema.ScalarType] == [
        0,
        1,
        2,
        3,
        4,
        6,
        7,
        11,
        12,
        13,
        14,
        16,
        17,
    ]


def test_legacy_values_are_read():
    dump = schema.deserialize(TRACES / "forms/legacy.etdp", schema.ETDump)
    assert [v.val for v in dump.run_data[0].debug_blocks[0].debug_events[0].debug_entries] == [
        schema.Tensor(schema.ScalarType.FLOAT, [2], [1], bytes([0, 0, 128, 63, 0, 0, 0, 64])),
        schema.Int(-7),
        schema.Bool(True),
        schema.Double(2.5),
        schema.String("größe"),
        schema.Null(),
    ]


def test_the_0_1_layout_is_read_as_the_current_one():
    (stored,) = schema.deserialize(TRACES / "forms/v0_1.etdp", current.ETDump).run_data
    assert stored.allocators == [current.Allocator("planned")]
    assert stored.events[0].profile_event.name == "native_call_add.out"
    assert stored.events[2].allocation_event == current.AllocationEvent(1, 96)


def test_the_wrong_layout_names_the_right_one():
    with pytest.raises(etprof.EtprofError, match=r"legacy layout.*etprof\.schema\.ETDump"):
        schema.deserialize(TRACES / "forms/legacy.etdp", current.ETDump)


@pytest.mark.parametrize(
    "dump",
    [
        schema.ETDump(-1, []),
        schema.ETDump(0, [current.RunData()]),
        current.ETDump(0, [current.RunData(name=7)]),
        current.RunData(),
    ],
)
def test_a_field_that_does_not_fit_is_refused(dump):
    with pytest.raises(etprof.EtprofError, match="cannot serialize"):
        schema.serialize(dump)


def test_our_schema_and_executorchs_conform():
    theirs = sdk() / "devtools/etdump/etdump_schema_flatcc.fbs"
    flatc("--conform", theirs, SCHEMAS["current"])
    flatc("--conform", SCHEMAS["current"], theirs)


@pytest.mark.parametrize(
    "name", ["runtime/debug_events.etdump", "backends/integer_ids.etdump", "forms/legacy.etdp"]
)
def test_decode_prints_what_flatc_does_and_flatc_makes_the_trace_again(name, tmp_path):
    ours = json.loads(tools.etprof("decode", TRACES / name).stdout)
    definition = SCHEMAS[ours["layout"]]
    (tmp_path / "ours.json").write_text(json.dumps(ours))
    flatc("--binary", "--unknown-json", "-o", tmp_path, definition, tmp_path / "ours.json")
    assert decoded(tmp_path / "ours.bin") == ours

    data = (TRACES / name).read_bytes()
    (tmp_path / "theirs").write_bytes(data[data.index(b"ED00") - 4 :])
    options = "--json", "--strict-json", "--defaults-json", "-o", tmp_path
    flatc(*options, definition, "--", tmp_path / "theirs")
    theirs = json.loads((tmp_path / "theirs.json").read_text())
    for stored in theirs["run_data"] if ours["layout"] == "current" else []:
        stored.setdefault("allocators", [])
    assert ours["run_data"] == theirs["run_data"]


def test_decode_keeps_the_trailer_odd_bytes_and_numbers_that_json_lacks():
    assert decoded(trace_bytes(run(op("add", 1)), later=[1]))["trailer"]["later"] == [1]
    values = [schema.Value(schema.Double(float("-inf"))), schema.Value(schema.String("\udcff"))]
    logged = schema.DebugBlock("", [schema.DebugEvent(0, values)])
    text = decoded(schema.serialize(schema.ETDump(0, [schema.RunData([logged], [])])))
    entries = text["run_data"][0]["debug_blocks"][0]["debug_events"][0]["debug_entries"]
    assert [entry["val"] for entry in entries] == [{"double_val": "-inf"}, {"string_val": "\udcff"}]


def test_decode_refuses_a_bad_trace_and_leaves_no_file(tmp_path):
    result = tools.etprof("decode", TRACES / "damaged/truncated.etdump", "-o", tmp_path / "a.json")
    tools.assert_refused(result, "truncated.etdump", "cut short")
    assert not list(tmp_path.iterdir())
