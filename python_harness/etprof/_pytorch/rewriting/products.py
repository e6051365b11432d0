"""Matrix products, written so that they lower well."""

from torch.export import ExportedProgram
from torch.fx import Node

from etprof._pytorch.rewriting.editor import Editor, aten, same_sizes
from etprof._pytorch.rewriting.einsum import einsums_as_linear
from etprof._pytorch.rewriting.graphs import arguments, dtype, shape
from etprof._pytorch.rewriting.recurrent import unroll_recurrent_layers


def linear_layers(program: ExportedProgram) -> ExportedProgram:
    """Write a product with a stored matrix as `linear`, which quantisers know.

    That covers `addmm`, as in the Conv1D of transformers, `mm`, `matmul` and `einsum`, and the
    products inside recurrent layers and their cells.
    """
    editor = Editor(program)
    unroll_recurrent_layers(editor)
    einsums_as_linear(editor)
    transposed: dict[Node, Node] = {}
    for node in editor.nodes(aten.addmm.default, aten.mm.default, aten.matmul.default):
        *bias, left, weight = node.args
        if editor.is_constant(weight) and not editor.is_constant(left) and _is_linear(node):
            if weight not in transposed:
                transposed[weight] = editor.store(editor.value(weight).T)
            with editor.before(node):
                editor.replace(
                    node, editor.call(aten.linear.default, left, transposed[weight], *bias)
                )
    return editor.finish()


def _is_linear(node: Node) -> bool:
    *biases, left, weight = node.args
    given = arguments(node)
    return (
        dtype(node).is_floating_point
        and len(shape(weight)) == 2
        and len(shape(left)) >= 2
        and given.get("alpha", 1) == given.get("beta", 1) == 1
        and all(same_sizes(shape(bias), shape(weight)[1:]) for bias in biases)
    )


def drop_expands(program: ExportedProgram) -> ExportedProgram:
    """Leave out each `expand` that changes no size, which ExecuTorch would run as a copy.

    Most come from the lowering of `matmul`, so that becomes `bmm` where nothing is broadcast.
    """
    editor = Editor(program)
    for node in editor.nodes(aten.expand.default, aten.expand_as.default):
        # An output must stay a tensor of its own.
        is_returned = any(user.op == "output" for user in node.users)
        if same_sizes(shape(node), shape(node.args[0])) and not is_returned:
            editor.replace(node, node.args[0])
    for node in editor.nodes(aten.matmul.default):
        if _have_one_batch(*node.args):
            with editor.before(node):
                editor.replace(node, multiply(editor, *node.args))
    return editor.finish()


def multiply(editor: Editor, left: Node, right: Node) -> Node:
    """`left @ right`."""
    if not _have_one_batch(left, right):
        return editor.call(aten.matmul.default, left, right)
    if len(shape(left)) == 3:
        return editor.call(aten.bmm.default, left, right)
    *batch, rows, inner = editor.sizes(left)
    columns = editor.sizes(right)[-1]
    count = shape(left)[:-2].numel() if all(isinstance(size, int) for size in batch) else -1
    product = editor.call(
        aten.bmm.default,
        editor.reshape(left, [count, rows, inner]),
        editor.reshape(right, [count, inner, columns]),
    )
    return editor.reshape(product, [*batch, rows, columns])


def _have_one_batch(left: Node, right: Node) -> bool:
    return len(shape(left)) > 2 and same_sizes(shape(left)[:-2], shape(right)[:-2])
