import json
from dataclasses import replace

import pytest

from etprof._analysis.layers.pairing import with_lost_handles
from etprof._analysis.layers.results import UNPLACED
from etprof._model.program import read_program
from etprof._model.record import read_record
from support.explaining import RECORDED
from support.paths import MODELS, TRACES
from support.tools import etprof
from support.traces import delegate, kernel, op, run, trace_bytes

MATMUL, CONV = "Fully Connected (NC, F32) GEMM", "Convolution (NHWC, F32) IGEMM"


@pytest.fixture
def origins(explained):
    """Each row with its origin, by name."""

    def of(trace, name=None):
        profile, explanation = explained(trace, name or trace, name or trace)
        return {row.name: (row, explanation.origins[row.index]) for row in profile.rows}

    return of


def layers_trace(*names, ns=100_000):
    """A run of layers_xnnpack in which the delegate reports these events."""
    events = [kernel(f"{name} #{names[: n + 1].count(name)}", ns) for n, name in enumerate(names)]
    fingerprint = read_program(MODELS / "layers_xnnpack.pte").fingerprint
    return trace_bytes(run(delegate(*events), op("mean", 10), fingerprint=fingerprint))


def test_the_wide_convolution_is_named_with_its_line(explained):
    _, explanation = explained("layers_xnnpack", "layers_xnnpack", "layers_xnnpack")
    slowest = explanation.slowest_layers[0]
    assert (slowest.name, slowest.module, slowest.source) == ("wide", "Conv2d", "model.py:87")
    assert slowest.inferred_ns == slowest.self_ns
    assert "self.wide(x)" in explanation.sources[0].code


def test_the_command_shows_it_without_pytorch():
    trace, stem = TRACES / "explain" / "layers_xnnpack.etdump", MODELS / "layers_xnnpack"
    files = "--model", f"{stem}.pte", "--etrecord", f"{stem}.etrecord"
    result = etprof(
        "report", trace, *files, "--format", "json", env={"PYTHONPROFILEIMPORTTIME": "1"}
    )
    slowest = max(json.loads(result.stdout)["rows"], key=lambda row: row["self_ns"])
    assert (slowest["layer"], slowest["source"]) == ("wide", "model.py:87")
    assert "etprof._model.record" in result.stderr
    assert " torch" not in result.stderr


@pytest.mark.parametrize("name", RECORDED)
def test_roll_ups_add_up_to_the_total(explained, name):
    profile, explanation = explained(name, name, name)
    layers, sources = explanation.layers, explanation.sources
    assert sum(layer.self_ns for layer in layers) == profile.total_ns
    assert sum(line.self_ns for line in sources) == profile.total_ns
    assert (layers[-1].name, sources[-1].source) == (UNPLACED, UNPLACED)
    assert layers[0].total_ns + layers[-1].self_ns == profile.total_ns
    below_root = sum(layer.total_ns for layer in layers if layer.depth == 1)
    assert explanation.placed_share == below_root / profile.total_ns


def test_the_tree_holds_containers_that_run_nothing_themselves(explained):
    _, explanation = explained("encoder_xnnpack", "encoder_xnnpack", "encoder_xnnpack")
    tree = {layer.name: layer for layer in explanation.layers}
    assert (tree["layers"].self_ns, tree["layers.0.linear1"].depth) == (0, 3)
    assert tree["layers"].total_ns == sum(tree[f"layers.{n}"].total_ns for n in range(4))


def test_a_calls_own_time_goes_to_the_layer_that_holds_its_whole_partition(explained):
    profile, explanation = explained("encoder_xnnpack", "encoder_xnnpack", "encoder_xnnpack")
    origins = zip(profile.rows, explanation.origins, strict=True)
    partition = {row.name: origin for row, origin in origins if row.partition == 24}
    layers = [partition[name].layer for name in (f"{MATMUL} #1", f"{MATMUL} #2", "DELEGATE_CALL")]
    assert layers == ["layers.0.linear1", "layers.0.linear2", "layers.0"]
    assert not partition["DELEGATE_CALL"].inferred


def test_two_linears_in_one_partition_with_an_inline_blob_and_weights_in_a_ptd(origins):
    rows = origins("two_linears")
    for number, layer, flops in (1, "large", 2 * 256 * 32 * 128), (2, "small", 2 * 256 * 128 * 2):
        row, origin = rows[f"{MATMUL} #{number}"]
        assert (row.partition, origin.layer, origin.inferred) == (0, layer, True)
        assert (origin.kind, origin.backend) == ("matmul", "XnnpackBackend")
        assert origin.gflops == pytest.approx(flops / row.time.p50)
    assert rows["DELEGATE_CALL"][1].layer is None


def test_without_the_graph_only_a_partition_of_one_layer_is_placed(explained):
    _, explanation = explained("two_linears", record="two_linears")
    assert {origin.layer for origin in explanation.origins} == {None}
    assert "--model" in explanation.notes[0]

    profile, explanation = explained("mixed_xnnpack", record="mixed_xnnpack")
    placed = {(r.instruction_id, explanation.origins[r.index].layer) for r in profile.rows}
    assert placed == {(0, None), (1, ""), (2, "b"), (3, "")}
    assert not any(origin.inferred for origin in explanation.origins)


def test_events_that_differ_from_their_nodes_in_name_or_number(origins):
    found = {
        name: (origin.kind, origin.layer, origin.gflops and round(origin.gflops * row.time.p50))
        for name, (row, origin) in origins("variety_xnnpack").items()
    }
    assert found[f"{MATMUL} #1"] == ("convolution", "point", 2 * 32 * 32 * 4 * 8)
    assert found[f"{CONV} #1"] == ("convolution", "strided", 2 * 16 * 16 * 8 * 8)
    assert found[f"{CONV} #2"] == ("convolution", "grouped", 2 * 16 * 16 * 4 * 8)
    assert found["Convolution (NHWC, F32) DWConv #1"][1:] == ("depthwise", 2 * 16 * 16 * 8 * 9)
    assert found["Deconvolution (NHWC, F32) Subconv2D #1"][1:] == ("up", 2 * 16 * 16 * 16 * 4 * 4)
    assert found["Clamp (NC) #1"] == ("clamp", "", None)
    assert found["Copy (NC, X32) #1"] == ("cat", "", None)
    assert found["Transpose (ND, X32) #1"] == ("transpose", None, None)  # the backend added it


def test_a_batch_norm_that_runs_as_a_convolution_is_placed(origins):
    convolutions = [o.layer for _, o in origins("norm_first").values() if o.kind == "convolution"]
    assert convolutions == ["steps.0", "steps.2", "last"]


def test_lost_handles_are_restored_only_if_counts_and_sizes_agree():
    graph = read_program(MODELS / "two_linears.pte").methods["forward"].instructions[0].graph
    lost = replace(graph, nodes=tuple(replace(node, handle=None) for node in graph.nodes))
    export = read_record(MODELS / "two_linears.etrecord").methods["forward"]
    handles = export.handles[0]
    assert with_lost_handles(lost, export, handles) == graph != lost
    assert with_lost_handles(lost, export, handles[::-1]) == lost
    assert with_lost_handles(lost, export, handles[:1]) == lost


def test_kernels_get_operators_shapes_and_rates(origins):
    rows = origins("choice")
    row, origin = rows["native_call_convolution.out"]
    assert (origin.operator, origin.backend) == ("aten::convolution.out", None)
    assert (origin.layer, origin.inferred) == ("up", False)
    assert [*map(str, origin.inputs)] == ["float32[1,2,4,4]", "float32[2,3,2,2]", "float32[3]"]
    assert origin.gflops * row.time.p50 == pytest.approx(2 * 4 * 4 * 2 * 3 * 2 * 2)
    row, origin = rows["native_call_addmm.out"]
    assert origin.gflops * row.time.p50 == pytest.approx(2 * 24 * 8 * 4)
    assert (origin.layer, origin.source, origin.inferred) == ("yes", "model.py:61", True)


def test_a_dynamic_shape_gives_no_rate(explained):
    trace = trace_bytes(run(op("permute_copy", 10), op("addmm", 100)), trailer=False)
    _, explanation = explained(trace, "dynamic")
    (matmul,) = (origin for origin in explanation.origins if origin.kind == "matmul")
    assert (str(matmul.outputs[0]), matmul.gflops) == ("float32[<=32,2]", None)


def test_one_model_does_the_same_arithmetic_on_either_backend(explained):
    def work(name):
        profile, explanation = explained(name, name)
        rows = zip(profile.rows, explanation.origins, strict=True)
        return [round(o.gflops * row.time.p50) for row, o in rows if o.kind == "convolution"]

    assert len(work("convnet_cpu")) == 15
    assert work("convnet_cpu") == work("convnet_xnnpack")


@pytest.mark.parametrize(
    ("events", "layers"),
    [
        ([MATMUL, MATMUL, CONV, MATMUL, MATMUL], ["stem", "left", "wide", "right", "head"]),
        ([CONV] * 5, ["stem", "left", "wide", "right", "head"]),
        ([MATMUL, MATMUL, CONV, MATMUL], [None, None, "wide", None]),
        ([CONV, MATMUL, MATMUL, MATMUL, MATMUL], [None] * 5),
        (["Novel (NC)", CONV], [None, "wide"]),
    ],
    ids=["usual", "1x1 stays a convolution", "one is missing", "out of order", "unknown kind"],
)
def test_a_pairing_in_doubt_is_left_out(origins, events, layers):
    rows = origins(layers_trace(*events), "layers_xnnpack").values()
    assert [origin.layer for row, origin in rows if row.role == "kernel"] == layers


def test_a_pairing_that_no_cpu_could_achieve_is_left_out(origins, monkeypatch):
    monkeypatch.setattr("etprof._analysis.layers.origins.IMPOSSIBLE_GFLOPS", 5000)
    for ns, layer in (1000, None), (100_000, "wide"):
        assert origins(layers_trace(CONV, ns=ns), "layers_xnnpack")[f"{CONV} #1"][1].layer == layer


def test_whole_runs_have_no_layers_and_say_so(explained):
    _, explanation = explained(trace_bytes(run(overhead=500), trailer=False), "choice", "choice")
    assert explanation.placed_share == 0
    assert "whole runs only" in explanation.notes[0]


def test_custom_mutating_and_symbolic_operators_have_layers_and_shapes(explained):
    profile, explanation = explained("llama_custom", "llama_custom", "llama_custom")
    found = {}
    for row in filter(lambda row: row.role == "operator", profile.rows):
        origin = explanation.origins[row.index]
        found.setdefault(origin.operator, []).append(origin)
    attention, updates = found["llama::custom_sdpa.out"], found["llama::update_cache.out"]
    assert [o.layer for o in attention] == ["layers.0.attention.SDPA", "layers.1.attention.SDPA"]
    assert str(attention[0].inputs[1]) == "float32[1,512,2,8]"
    assert [o.layer for o in updates] == ["layers.0.attention"] * 2 + ["layers.1.attention"] * 2
    assert "custom_kv_cache.py" in updates[0].source
    assert (attention[0].inferred, updates[0].inferred) == (False, True)
    assert found["aten::_local_scalar_dense"][1].layer == "layers.0.attention"
    views = found["executorch_prim::et_view.default"]
    assert None not in {origin.layer for origin in views}
    assert (views[0].layer, views[-1].layer) == ("layers.0.attention", "layers.1.attention")


def test_a_node_keeps_its_layer_when_its_microkernel_changes_between_runs(explained):
    def timed(first):
        call = delegate(kernel(f"{first} #1", 90_000), kernel(f"{MATMUL} #2", 2000))
        return run(call, fingerprint="")

    trace = trace_bytes(timed(MATMUL), timed("Fully Connected (NC, PF32) GEMM"))
    profile, explanation = explained(trace, "two_linears", "two_linears")
    layers = [explanation.origins[row.index].layer for row in profile.rows if row.does_work]
    assert layers == ["large", "small", "large"]


def test_work_inside_a_loop_has_names_and_layers(explained):
    profile, explanation = explained("loop", "loop", "loop")
    origins = [explanation.origins[row.index] for row in profile.rows if row.role == "operator"]
    assert all(origin.operator for origin in origins)
    (product,) = (origin for origin in origins if origin.kind == "matmul")
    assert (product.layer, product.source.partition(":")[0]) == ("inside", "model.py")
