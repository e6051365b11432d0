"""Work that can be done once, at export."""

import operator

import torch
from torch.export import ExportedProgram
from torch.fx import Node
from torch.nn.utils.fusion import fuse_conv_bn_weights

from etprof._pytorch.rewriting.editor import Editor, aten
from etprof._pytorch.rewriting.graphs import arguments, dtype, shape

CONVOLUTIONS = (aten.conv1d.default, aten.conv2d.default)

#: A result is stored unless it is larger than this and than the tensors that it is made from.
_MAX_NEW_BYTES = 1 << 20


def fold_constants(program: ExportedProgram) -> ExportedProgram:
    """Store what no input bears on, such as positions, causal masks and rotary tables."""
    editor = Editor(program)
    # Backwards, so that only the last of a chain is stored.
    needed: set[Node] = set()
    for node in reversed(list(editor.graph.nodes)):
        if node.op == "call_function" and editor.is_constant(node):
            if node not in needed:
                continue
            if _is_worth_storing(node):
                editor.replace(node, editor.store(editor.value(node).clone()))
                continue
        if dtype(node) or node.users or node.op == "output":  # not a mere assertion
            needed.update(node.all_input_nodes)
    return editor.finish()


def _is_worth_storing(node: Node) -> bool:
    if not dtype(node) or any(user.op == "output" for user in node.users):
        return False
    is_fixed = all(isinstance(size, int) for size in shape(node))
    return (
        is_fixed and node.meta["val"].is_cpu and _bytes(node) <= max(_MAX_NEW_BYTES, _freed(node))
    )


def _freed(node: Node) -> int:
    """The bytes that storing it takes out of the file. A source that others use stays there, as
    when a head's weight is the embedding table."""
    freed, sources = 0, [node]
    while sources:
        source = sources.pop()
        freed += _bytes(source) if source.op == "placeholder" else 0
        sources += [each for each in source.all_input_nodes if len(each.users) == 1]
    return freed


def _bytes(node: Node) -> int:
    count = node.meta["val"].numel() if dtype(node) else 0
    return count * dtype(node).itemsize if count and isinstance(count, int) else 0


def fold_batch_norms(program: ExportedProgram) -> ExportedProgram:
    """Merge each batch norm into the convolution before it, as XNNPACK does for float models."""
    editor = Editor(program)
    for norm in editor.nodes(aten._native_batch_norm_legit_no_training.default):
        convolution, *statistics = norm.args[:5]
        if not (convolution.target in CONVOLUTIONS and len(convolution.users) == 1):
            continue
        given = arguments(convolution)
        sources = [given["weight"], given["bias"], *statistics]
        if (
            dtype(convolution) == torch.float32
            and len(shape(convolution)) == len(shape(given["weight"]))  # else it has no batch
            and all(source is None or editor.is_constant(source) for source in sources)
            and all(user.target is operator.getitem and user.args[1] == 0 for user in norm.users)
        ):
            weight, bias, scale, shift, mean, variance = (s and editor.value(s) for s in sources)
            eps = arguments(norm)["eps"]
            fused = fuse_conv_bn_weights(weight, bias, mean, variance, eps, scale, shift)
            given["weight"], given["bias"] = map(editor.store, fused)
            with editor.before(convolution):
                merged = editor.call(convolution.target, *given.values())
            for user in list(norm.users):
                editor.replace(user, merged)
    return editor.finish()
