"""Files from ExecuTorch's older releases, and from newer ones than the readers know."""

import struct

import pytest

from etprof._analysis.explain import explain
from etprof._analysis.export_files import export_files
from etprof._base.flatbuffer import Buffer
from etprof._model import program_slots, xnnpack_slots
from etprof._model.files import ModelFiles
from etprof._model.program import parse_program, read_program
from etprof._model.record import read_record
from support.explaining import profile_of
from support.paths import MODELS
from support.traces import delegate, kernel, run, trace_bytes

MATMUL = "Fully Connected (NC, F32) GEMM"


def layers(trace, program, record):
    profile = profile_of(trace)
    origins = explain(profile, ModelFiles(program, read_record(MODELS / record))).origins
    return [origins[row.index].layer for row in profile.rows if row.does_work]


def with_unknown_member(name, find_table, slot):
    """The model, with a union's type in one table changed to a number that no schema has."""
    data = bytearray((MODELS / f"{name}.pte").read_bytes())
    table = find_table(data)
    vtable = table.at - struct.unpack_from("<i", data, table.at)[0]
    data[table.at + struct.unpack_from("<H", data, vtable + 4 + 2 * slot)[0]] = 250
    return parse_program(bytes(data), MODELS / f"{name}.pte")


def in_graph(vector, index):
    return lambda data: Buffer(data).root(data.index(b"XN01") - 4).table_at(vector, index)


def test_the_gelu_of_1_6_has_its_layer():
    program = read_program(MODELS / "tanh_gelu_16.pte")
    assert layers("tanh_gelu_16", program, "tanh_gelu_16.etrecord") == ["up", "act", "down"]


@pytest.mark.parametrize("node", range(3))
def test_an_unknown_node_costs_only_its_own_row(node):
    table = in_graph(xnnpack_slots.XNNGraph.xnodes, node)
    program = with_unknown_member("tanh_gelu_16", table, xnnpack_slots.XNode.xnode_union_type)
    expected = [None if at == node else name for at, name in enumerate(["up", "act", "down"])]
    assert layers("tanh_gelu_16", program, "tanh_gelu_16.etrecord") == expected


def test_an_unknown_kind_of_xnnpack_value_costs_only_shapes():
    table = in_graph(xnnpack_slots.XNNGraph.xvalues, 0)
    program = with_unknown_member("tanh_gelu_16", table, xnnpack_slots.XValue.xvalue_union_type)
    nodes = program.methods["forward"].instructions[0].graph.nodes
    assert [bool(node.outputs) for node in nodes] == [False, True, True]
    assert layers("tanh_gelu_16", program, "tanh_gelu_16.etrecord") == ["up", "act", "down"]


def test_an_unknown_kind_of_value_costs_only_its_shape():
    def first_value(data):
        plan = Buffer(data).root().table_at(program_slots.Program.execution_plan, 0)
        return plan.table_at(program_slots.ExecutionPlan.values, 0)

    program = with_unknown_member("add", first_value, program_slots.EValue.val_type)
    assert [value.kind for value in program.methods["forward"].inputs] == ["unknown", "tensor"]


def test_a_record_of_1_0_explains_the_one_method_whose_graph_it_has():
    program = read_program(MODELS / "release_1_0.pte")
    files = export_files(program, MODELS / "release_1_0.etrecord")

    def explained(method, *steps):
        trace = trace_bytes(run(*steps, method=method, fingerprint=program.fingerprint))
        return explain(profile_of(trace), files)

    call = delegate(kernel(f"{MATMUL} #1", 9000), kernel(f"{MATMUL} #2", 2000))
    assert [layer.name for layer in explained("forward", call).slowest_layers[:2]] == [
        "large",
        "small",
    ]
    other = explained("narrow", call)
    assert not other.layers
    assert "no graph of this method" in other.notes[0]
    assert explained("get_width").notes == ()
