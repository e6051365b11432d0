"""Each row's operator, shapes, layer and source line."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from math import prod

from etprof._analysis.profile import Profile, Row
from etprof._explain import pairing
from etprof._explain.results import Origin
from etprof._kinds import HEAVY, operator_kind
from etprof._model import program, record, xnnpack_graph

#: Beyond any CPU. A pairing that implies more has given a large node to a small event.
IMPOSSIBLE_GFLOPS = 50_000


def find_origins(
    profile: Profile, model: program.Method | None, export: record.Method | None
) -> list[Origin]:
    origins = [Origin(row.kind) for row in profile.rows]
    by_instruction = defaultdict(list)
    for row in profile.rows:
        if row.role != "run":
            by_instruction[row.instruction_id].append(row)
    steps = dict(enumerate(model.instructions)) if model else {}
    for index, rows in by_instruction.items():
        step = steps.get(index)
        inside = [row for row in rows if row.partition is not None]
        outside = [row for row in rows if row.role in ("operator", "wrapper")]
        found = _of_partition(inside, step, export) if inside else _of_kernel(outside, step, export)
        for row, origin in zip(inside or outside, found, strict=True):
            if profile.time_unit != "ns":
                origin = replace(origin, gflops=None)
            origins[row.index] = origin
    return origins


def _of_kernel(
    rows: list[Row], step: program.Instruction | None, export: record.Method | None
) -> list[Origin]:
    """A kernel's wrapper shares its layer, so that a layer's time includes the dispatch."""
    origins = []
    for row in rows:
        origin = Origin(row.kind)
        if step and row.role == "operator":
            rate = _rate(_kernel_flops(step), row)
            origin = Origin(
                operator_kind(step.name), step.name, None, step.inputs, step.outputs, gflops=rate
            )
        origins.append(origin)
    if not export or not rows:
        return origins
    kinds = {origin.kind for origin in origins}
    nodes = export.nodes_of(export.handles.get(rows[0].instruction_id, ()))
    node = next((node for node in nodes if node.kind in kinds), None)
    return [_placed(origin, [node]) for origin in origins] if node else origins


def _of_partition(
    rows: list[Row], step: program.Instruction | None, export: record.Method | None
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
            # Beside its kernels, a call's own time is overhead of the layer that holds them all.
            if kernels and _shared_layer(members):
                nodes = members
        elif node := paired.get(row):
            origin = _of_node(row, node)
            if export and node.handle in own_handles:
                parts = export.nodes.get(node.handle, [])
                nodes = [part for part in parts if part.kind == origin.kind][:1] or parts or nodes
        elif export and partition and row.name in partition.handles_by_event:
            nodes = export.nodes_of(partition.handles_by_event[row.name])
        origins.append(_placed(origin, nodes))
    return origins


def _pair(rows: list[Row], graph: xnnpack_graph.Graph) -> dict[Row, xnnpack_graph.Node]:
    nodes = pairing.pair([row.name for row in rows], graph)
    paired = {row: node for row, node in zip(rows, nodes, strict=True) if node}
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
        (node.output,),
        inferred=True,
        gflops=_rate(pairing.flops(node), row),
    )


def _placed(origin: Origin, nodes: Sequence[record.Node]) -> Origin:
    sources = {node.source for node in nodes}
    source = sources.pop() if len(sources) == 1 else None
    return replace(origin, layer=_shared_layer(nodes), source=source)


def _shared_layer(nodes: Sequence[record.Node]) -> str | None:
    """The innermost layer that holds all the nodes."""
    paths = [node.layer.split(".") for node in nodes if node.layer is not None]
    shared = takewhile(lambda names: len(set(names)) == 1, zip(*paths, strict=False))
    return ".".join(names[0] for names in shared) if paths else None


def _rate(flops: int | None, row: Row) -> float | None:
    return flops / row.time.p50 if flops and row.time.p50 > 0 else None


def _kernel_flops(step: program.Instruction) -> int | None:
    kind = operator_kind(step.name)
    if kind not in HEAVY or len(step.inputs) < 2 or not step.outputs or step.outputs[0].dynamic:
        return None
    output = step.outputs[0].shape
    if kind == "matmul":
        takes_bias_first = step.name.startswith(("aten::addmm", "aten::baddbmm"))
        return 2 * prod(output) * prod(step.inputs[takes_bias_first].shape[-1:])
    # Each output uses one filter; in a transposed convolution each input does.
    positions = step.inputs[0].shape if step.transposed else output
    return 2 * prod(positions) * prod(step.inputs[1].shape[1:])
