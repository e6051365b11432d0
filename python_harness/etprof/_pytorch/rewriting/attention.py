"""Attention as operators that XNNPACK takes."""

import math

import torch
from torch.export import ExportedProgram
from torch.fx import Node

from etprof._pytorch.rewriting.editor import Editor, aten, same_sizes
from etprof._pytorch.rewriting.graphs import arguments, dtype, first_equals, operator_name, shape
from etprof._pytorch.rewriting.products import multiply

#: What to add to the scores, and what to multiply the result by, if anything.
_Mask = tuple[Node, Node | None]


def plain_attention(program: ExportedProgram) -> ExportedProgram:
    """Write `scaled_dot_product_attention` as matmul, softmax and matmul.

    PyTorch's own lowering searches every layer's scores for rows that are wholly masked, outside
    the delegate. This looks at each mask once, even if every layer makes it again. Such rows still
    give zeros.
    """
    editor = Editor(program)
    masks: dict[Node, _Mask] = {}
    equals = first_equals(editor.graph)
    for node in editor.nodes(aten.scaled_dot_product_attention.default):
        if _can_rewrite(node):
            mask = arguments(node)["attn_mask"]
            if mask in equals and not editor.is_constant(mask) and equals[mask] in masks:
                masks[mask] = masks[equals[mask]]
            with editor.before(node):
                editor.replace(node, _attend(editor, node, masks))
    return editor.finish()


def _can_rewrite(node: Node) -> bool:
    given = arguments(node)
    query, key, value, mask = (given[name] for name in ("query", "key", "value", "attn_mask"))
    heads = [shape(each)[-3:-2] for each in (query, key, value)] if given["enable_gqa"] else []
    return (
        # For narrower types PyTorch computes in float32, and plain operators would not.
        dtype(node) == torch.float32
        and given["dropout_p"] == 0
        and isinstance(given["is_causal"], bool)
        and (mask is None or (not given["is_causal"] and len(shape(mask)) > 0))
        and isinstance(_scale(node), float)
        and all(len(count) == 1 and isinstance(count[0], int) for count in heads)
    )


def _scale(node: Node) -> object:
    given = arguments(node)
    width = shape(given["query"])[-1]
    if given["scale"] is None and isinstance(width, int) and width > 0:
        return 1 / math.sqrt(width)
    return float(given["scale"]) if isinstance(given["scale"], int) else given["scale"]


def _attend(editor: Editor, node: Node, masks: dict[Node, _Mask]) -> Node:
    given = arguments(node)
    query, key, mask = given["query"], given["key"], given["attn_mask"]
    product = _multiply_grouped if given["enable_gqa"] else multiply
    if _scale(node) != 1:
        query = editor.call(aten.mul.Tensor, query, editor.store(torch.tensor([_scale(node)])))
    scores = product(editor, query, editor.call(aten.transpose.int, key, -2, -1))
    bias = live_rows = None
    if given["is_causal"]:
        bias = _causal_bias(editor, editor.sizes(query)[-2], editor.sizes(key)[-2])
    elif mask is not None:
        if mask not in masks:
            masks[mask] = _prepare_mask(editor, mask)
        bias, live_rows = masks[mask]
    if bias:
        scores = editor.call(aten.add.Tensor, scores, bias)
    result = product(editor, editor.call(aten.softmax.int, scores, -1), given["value"])
    return editor.call(aten.mul.Tensor, result, live_rows) if live_rows else result


def _multiply_grouped(editor: Editor, left: Node, right: Node) -> Node:
    """The heads of `left` that share one of `right` become more rows, so nothing is repeated."""
    if same_sizes(shape(left)[-3:-2], shape(right)[-3:-2]):
        return multiply(editor, left, right)
    *batch, heads, rows, width = editor.sizes(left)
    stacked = editor.reshape(left, [*batch, shape(right)[-3], -1, width])
    result = multiply(editor, stacked, right)
    *batch, _, _, width = editor.sizes(result)
    return editor.reshape(result, [*batch, heads, rows, width])


def _causal_bias(editor: Editor, rows: int | Node, columns: int | Node) -> Node:
    """Row i sees columns 0 to i, so no row is wholly masked."""
    if isinstance(rows, int) and isinstance(columns, int):
        return editor.store(torch.full((rows, columns), -math.inf).triu(1))
    row = editor.call(aten.unsqueeze.default, editor.call(aten.arange.default, rows), -1)
    return _bias(
        editor, editor.call(aten.ge.Tensor, row, editor.call(aten.arange.default, columns))
    )


def _bias(editor: Editor, seen: Node) -> Node:
    zero, never = (editor.store(torch.tensor([number])) for number in (0.0, -math.inf))
    return editor.call(aten.where.self, seen, zero, never)


def _prepare_mask(editor: Editor, mask: Node) -> _Mask:
    """Softmax of a wholly masked row is NaN. So it is left unmasked, and its result zeroed."""
    while mask.target is aten.expand.default and len(shape(mask.args[0])) > 0:
        mask = mask.args[0]  # the addition broadcasts it
    is_boolean = dtype(mask) == torch.bool
    if not is_boolean and _is_finite(editor, mask):
        return mask, None
    seen = mask if is_boolean else editor.call(aten.ne.Scalar, mask, -math.inf)
    is_live = editor.call(aten.any.dim, seen, -1, True)
    if editor.is_constant(mask) and editor.value(is_live).all():
        return editor.store(editor.value(_bias(editor, mask))) if is_boolean else mask, None
    if is_boolean:
        is_dead = editor.call(aten.logical_not.default, is_live)
        bias = _bias(editor, editor.call(aten.logical_or.default, mask, is_dead))
    else:
        bias = editor.call(aten.where.self, is_live, mask, editor.store(torch.zeros(1)))
    return bias, editor.call(aten._to_copy.default, is_live, dtype=torch.float32)


def _is_finite(editor: Editor, value: Node | float) -> bool:
    """Whatever the inputs, as when T5 chooses between a stored bias and the least float."""
    if not isinstance(value, Node):
        return math.isfinite(value)
    if editor.is_constant(value):
        return bool(editor.value(value).isfinite().all())
    sources = {"clone": value.args[:1], "where": value.args[1:]}.get(operator_name(value))
    return bool(sources and all(_is_finite(editor, source) for source in sources))
