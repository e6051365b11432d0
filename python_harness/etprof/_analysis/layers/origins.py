"""Each row's operator, shapes, layer and source line."""

from collections import defaultdict
from dataclasses import replace
from math import prod

from etprof._analysis.layers import pairing
from etprof._analysis.layers.matching import kernels_that_ran
from etprof._analysis.layers.placement import Place, kernel_kinds, place_kernels, place_of
from etprof._analysis.layers.results import Origin
from etprof._analysis.times.profile import Profile, Row
from etprof._base.kinds import HEAVY, operator_kind
from etprof._model import program, record, xnnpack_graph
from etprof._model.instructions import Instruction

#: No CPU is this fast. A pairing that implies more has matched a large node with a short event.
IMPOSSIBLE_GFLOPS = 50_000


def find_origins(
    profile: Profile, model: program.CompiledMethod | None, export: record.ExportedMethod | None
) -> list[Origin]:
    origins = [Origin(row.kind) for row in profile.rows]
    by_instruction = defaultdict(list)
    for row in profile.rows:
        if row.role != "run":
            by_instruction[row.instruction_id].append(row)
    steps = dict(enumerate(model.instructions)) if model else {}
    kinds = kernel_kinds(model) if model else kernels_that_ran(profile)
    places = place_kernels(export, kinds, model) if export else {}
    for index, rows in by_instruction.items():
        step = steps.get(index)
        if inside := [row for row in rows if row.partition is not None]:
            found = dict(zip(inside, _of_partition(inside, step, export), strict=True))
        else:
            # A kernel's wrapper shares its layer, so that a layer's time includes the dispatch.
            place = places.get(index, Place())
            outside = [row for row in rows if row.role in ("operator", "wrapper")]
            found = {row: _placed(_of_kernel(row, step), place) for row in outside}
        for row, origin in found.items():
            in_seconds = profile.time_unit == "ns"
            origins[row.index] = origin if in_seconds else replace(origin, gflops=None)
    return origins


def _of_kernel(row: Row, step: Instruction | None) -> Origin:
    if step is None or row.role != "operator":
        return Origin(row.kind)
    rate = _rate(_kernel_flops(step), row)
    return Origin(operator_kind(step.name), step.name, None, step.inputs, step.outputs, gflops=rate)


def _of_partition(
    rows: list[Row], step: Instruction | None, export: record.ExportedMethod | None
) -> list[Origin]:
    index = rows[0].instruction_id
    partition = export.partitions.get(index) if export else None
    backend = step.name if step else partition.backend if partition else None
    kernels = [row for row in rows if row.role == "kernel"]
    handles = export.handles.get(index, ()) if export else ()
    graph = step.graph if step else None
    if graph and export:
        graph = pairing.with_lost_handles(graph, export, handles)
    paired = _pair(kernels, graph) if graph else {}
    members, own_handles = export.nodes_of(handles) if export else [], set(handles)
    # If a whole partition is one layer, there is nothing to infer.
    one_layer = members if len({node.layer for node in members}) == 1 else []

    origins = []
    for row in rows:
        origin = Origin(row.kind, backend=backend)
        nodes = one_layer
        if row.role == "delegate":
            if step:
                origin = replace(origin, inputs=step.inputs, outputs=step.outputs)
            # A call's time outside its kernels counts for the layer that holds all of them.
            if kernels and place_of(members).layer:
                nodes = members
        elif node := paired.get(row):
            origin = _of_node(row, node)
            if export and node.handle in own_handles:
                parts = export.nodes.get(node.handle, [])
                nodes = [part for part in parts if part.kind == origin.kind][:1] or parts or nodes
        elif export and partition and row.name in partition.handles_by_event:
            nodes = export.nodes_of(partition.handles_by_event[row.name])
        origins.append(_placed(origin, place_of(nodes)))
    return origins


def _pair(rows: list[Row], graph: xnnpack_graph.Graph) -> dict[Row, xnnpack_graph.Node]:
    # A node's event can have another name in other runs, since shapes choose the microkernel.
    names = {(row.type, row.ordinal): row.name for row in rows}
    nodes = dict(zip(names, pairing.pair(list(names.values()), graph), strict=True))
    paired = {row: node for row in rows if (node := nodes[row.type, row.ordinal])}
    doubted = {
        row.kind
        for row, node in paired.items()
        # XNNPACK rounds down to whole microseconds.
        if (pairing.flops(node) or 0) > IMPOSSIBLE_GFLOPS * (row.time.max + 1000)
    }
    return {row: node for row, node in paired.items() if row.kind not in doubted}


def _of_node(row: Row, node: xnnpack_graph.Node) -> Origin:
    return Origin(
        operator_kind(node.name),
        node.name,
        xnnpack_graph.BACKEND,
        node.inputs,
        node.outputs,
        inferred=True,
        gflops=_rate(pairing.flops(node), row),
    )


def _placed(origin: Origin, place: Place) -> Origin:
    inferred = origin.inferred or place.inferred
    return replace(origin, layer=place.layer, source=place.source, inferred=inferred)


def _rate(flops: int | None, row: Row) -> float | None:
    return flops / row.time.p50 if flops and row.time.p50 > 0 else None


def _kernel_flops(step: Instruction) -> int | None:
    kind = operator_kind(step.name)
    if kind not in HEAVY or len(step.inputs) < 2 or not step.outputs or step.outputs[0].dynamic:
        return None
    output = step.outputs[0].shape
    if kind == "matmul":
        takes_bias_first = step.name.startswith(("aten::addmm", "aten::baddbmm"))
        return 2 * prod(output) * prod(step.inputs[takes_bias_first].shape[-1:])
    # Each output element uses one filter. In a transposed convolution, each input element does.
    positions = step.inputs[0].shape if step.transposed else output
    return 2 * prod(positions) * prod(step.inputs[1].shape[1:])
