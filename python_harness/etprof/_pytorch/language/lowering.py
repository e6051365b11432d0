"""Putting the rounded weights into the graph, and lowering it to a .pte."""

from collections.abc import Callable, Mapping

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge_transform_and_lower
from executorch.exir.passes import MemoryPlanningPass
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from torch import Tensor
from torch.export import ExportedProgram
from torch.fx import Node

from etprof._pytorch.formats import GROUP
from etprof._pytorch.language.delegating import delegate_more
from etprof._pytorch.language.network import Network, Roundings
from etprof._pytorch.language.rounding import Rounded
from etprof._pytorch.language.sharing import share_constants
from etprof._pytorch.rewriting.editor import Editor, aten
from etprof._pytorch.rewriting.graphs import arguments, shape
from etprof._pytorch.rewriting.quantising import by_row, quantized


def quantised(network: Network, roundings: Roundings) -> ExportedProgram:
    editor = Editor(network.program)
    nodes = dict(zip(network.program.graph.nodes, editor.graph.nodes, strict=True))
    prepared: dict[Node, tuple[Rounded, Node]] = {}
    for original, weight in sorted(network.weight_of.items(), key=lambda pair: pair[0]):
        node, rounded = nodes[original], roundings[weight.layer.name]
        given = arguments(node)
        with editor.before(node):
            if node.target is aten.embedding.default:
                editor.replace(node, _lookup(editor, given["indices"], rounded))
                continue
            x = given["input"]
            if x not in prepared or not _take_same_input(prepared[x][0], rounded):
                prepared[x] = rounded, _prepare_input(editor, x, rounded)
            bias = rounded.bias(given["bias"] and editor.value(given["bias"]))
            bias = None if bias is None else editor.store(bias)
            node.args = by_row(editor, prepared[x][1]), _weight(editor, rounded), bias
            node.kwargs = {}
    delegate_more(editor)
    return editor.finish()


def lower(
    program: ExportedProgram, constants: Mapping[str, object], progress: Callable[[float], None]
) -> bytearray:
    """`constants` become the methods from which a runner learns the context, and the like."""
    with torch.no_grad():
        edge = to_edge_transform_and_lower(
            program,
            partitioner=[XnnpackPartitioner()],
            compile_config=EdgeCompileConfig(_check_ir_validity=False, _skip_dim_order=True),
            constant_methods=dict(constants),
        )
        progress(0.8)
        config = ExecutorchBackendConfig(
            # The cache of a sliding window marks its empty places with -1.
            passes=[InitializedMutableBufferPass(["cache_positions"])],
            memory_planning_pass=MemoryPlanningPass(alloc_graph_input=False),
        )
        return share_constants(edge.to_executorch(config).buffer)


def _take_same_input(first: Rounded, second: Rounded) -> bool:
    def same(a: Tensor | None, b: Tensor | None) -> bool:
        return a is b if a is None or b is None else bool(a.equal(b))

    return same(first.centre, second.centre) and same(first.balance, second.balance)


def _prepare_input(editor: Editor, x: Node, rounded: Rounded) -> Node:
    if rounded.centre is not None:
        x = editor.call(aten.sub.Tensor, x, editor.store(rounded.centre))
    return _unbalance(editor, x, rounded)


def _unbalance(editor: Editor, x: Node, rounded: Rounded) -> Node:
    if rounded.balance is None:
        return x
    return editor.call(aten.mul.Tensor, x, editor.store(1 / rounded.balance))


def _weight(editor: Editor, rounded: Rounded) -> Node:
    if rounded.bits == 8:
        steps = rounded.steps[:, 0]
        stored = map(editor.store, (rounded.codes, steps, torch.zeros_like(steps).long()))
        dequantise = quantized.dequantize_per_channel.default
        return editor.call(dequantise, *stored, 0, -127, 127, torch.int8)
    stored = map(editor.store, (rounded.codes, rounded.steps, torch.zeros_like(rounded.steps)))
    dequantise = quantized.dequantize_per_channel_group.default
    return editor.call(dequantise, *stored, -8, 7, torch.int8, GROUP, torch.float32)


def _lookup(editor: Editor, ids: Node, rounded: Rounded) -> Node:
    """The tables hold the very bytes that XNNPACK stores for a linear layer, so that a tied
    embedding can share them."""

    def rows(table: Tensor) -> Node:
        found = editor.call(aten.embedding.default, editor.store(table), ids)
        return editor.call(aten._to_copy.default, found, dtype=torch.float32)

    if rounded.bits == 8:
        steps = editor.call(aten.embedding.default, editor.store(rounded.steps), ids)
        return _unbalance(editor, editor.call(aten.mul.Tensor, rows(rounded.codes), steps), rounded)
    unsigned = (rounded.codes + 8).to(torch.uint8)
    packed = rows(unsigned[:, 1::2] << 4 | unsigned[:, ::2])
    odd = editor.call(aten.floor.default, editor.call(aten.mul.Tensor, packed, 1 / 16))
    even = editor.call(aten.sub.Tensor, packed, editor.call(aten.mul.Tensor, odd, 16.0))
    codes = editor.call(aten.sub.Tensor, editor.call(aten.stack.default, [even, odd], -1), 8.0)
    sizes = [size if isinstance(size, int) else -1 for size in shape(ids)]
    groups = editor.call(aten.reshape.default, codes, [*sizes, rounded.steps.shape[1], GROUP])
    steps = editor.call(aten.unsqueeze.default, rows(rounded.steps.bfloat16()), -1)
    values = editor.call(aten.mul.Tensor, groups, steps)
    whole = editor.call(aten.reshape.default, values, [*sizes, rounded.codes.shape[1]])
    return _unbalance(editor, whole, rounded)
