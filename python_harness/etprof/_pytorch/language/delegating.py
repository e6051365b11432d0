"""Rewrites that let XNNPACK run everything between one attention and the next in a single call.

XNNPACK takes no slice of a tensor whose length varies, and no mean of one axis. In the usual export
those cut each block into a dozen calls with slow kernels between them, and ExecuTorch's lowering
takes time in proportion to the calls times the nodes.
"""

import operator

import torch
from torch import Tensor
from torch.fx import Node

from etprof._pytorch.rewriting.editor import Editor, aten
from etprof._pytorch.rewriting.graphs import arguments, shape


def delegate_more(editor: Editor) -> None:
    _means_as_products(editor)
    _rotate_halves_by_product(editor)
    _rotate_pairs_by_product(editor)
    _infer_token_counts(editor)


def _product(editor: Editor, x: Node, weight: Tensor) -> Node:
    return editor.call(aten.linear.default, x, editor.store(weight))


def _means_as_products(editor: Editor) -> None:
    """In RMSNorm."""
    for node in editor.nodes(aten.mean.dim):
        given = arguments(node)
        *others, width = shape(given["self"])
        is_last_axis = list(given["dim"] or ()) in ([-1], [len(others)])
        if is_last_axis and given["keepdim"] and not given["dtype"] and isinstance(width, int):
            with editor.before(node):
                mean = _product(editor, given["self"], torch.full((1, width), 1 / width))
                editor.replace(node, mean)


def _rotate_halves_by_product(editor: Editor) -> None:
    """transformers' rotary embedding has `cat([-x[..., half:], x[..., :half]], -1)`."""
    for node in editor.nodes(aten.cat.default):
        parts, axes = node.args[0], len(shape(node))
        if len(parts) != 2 or parts[0].target is not aten.neg.default:
            continue
        high, low = parts[0].args[0], parts[1]
        if {high.target, low.target} != {aten.slice.Tensor} or high.args[0] is not low.args[0]:
            continue
        width = shape(low.args[0])[-1]
        slices = [arguments(high), arguments(low)]
        if (
            isinstance(width, int)
            and {given["dim"] % axes for given in (*slices, arguments(node))} == {axes - 1}
            and [range(width)[given["start"] : given["end"] : given["step"]] for given in slices]
            == [range(width // 2, width), range(width // 2)]
        ):
            eye = torch.eye(width)
            with editor.before(node):
                turn = torch.cat([-eye[width // 2 :], eye[: width // 2]])
                editor.replace(node, _product(editor, low.args[0], turn))


def _rotate_pairs_by_product(editor: Editor) -> None:
    """export_llm's has `stack([a * cos - b * sin, a * sin + b * cos], -1)`, where a and b are the
    even and the odd values of x."""
    doubled: dict[Node, Node] = {}
    for node in editor.nodes(aten.stack.default):
        if not (match := _match_pairs(node)):
            continue
        pairs, *angles = match
        width = 2 * shape(pairs)[-2]
        turn = torch.kron(torch.eye(width // 2), torch.tensor([[0.0, -1.0], [1.0, 0.0]]))
        with editor.before(node):
            for angle in angles:
                table = angle.args[0]
                if table not in doubled:
                    twice = _product(editor, angle, torch.eye(width // 2).repeat_interleave(2, 0))
                    doubled[table] = twice
            cos, sin = (doubled[angle.args[0]] for angle in angles)
            x = pairs.args[0]
            kept = editor.call(aten.mul.Tensor, x, cos)
            turned = editor.call(aten.mul.Tensor, _product(editor, x, turn), sin)
            editor.replace(next(iter(node.users)), editor.call(aten.add.Tensor, kept, turned))


def _match_pairs(stack: Node) -> tuple[Node, Node, Node] | None:
    """x reshaped into pairs, and the cosines and the sines, each reshaped from its table."""
    parts = stack.args[0]
    if stack.args[1:] != (-1,) or [p.target for p in parts] != [aten.sub.Tensor, aten.add.Tensor]:
        return None
    products = [term for part in parts for term in part.args]
    if [getattr(term, "target", None) for term in products] != [aten.mul.Tensor] * 4:
        return None
    (a, cos), (b, sin), third, fourth = (term.args for term in products)
    if (third, fourth) != ((a, sin), (b, cos)) or {a.target, b.target} != {operator.getitem}:
        return None
    unbind = a.args[0]
    if (a.args, b.args) != ((unbind, 0), (unbind, 1)) or unbind.target is not aten.unbind.int:
        return None
    pairs, users = unbind.args[0], list(stack.users)
    reshapes = [getattr(node, "target", None) for node in (pairs, cos, sin, *users)]
    if unbind.args[1:] != (-1,) or reshapes != [aten.reshape.default] * 4:
        return None
    heads = [str(shape(node)) for node in (pairs.args[0], users[0])]
    return (pairs, cos, sin) if heads[0] == heads[1] and len(shape(cos)) == 4 else None


def _infer_token_counts(editor: Editor) -> None:
    """XNNPACK takes a reshape only if the size that varies is written as -1."""
    for node in editor.nodes(aten.reshape.default):
        sizes = [size if isinstance(size, int) else -1 for size in shape(node)]
        if sizes.count(-1) == 1:
            node.update_arg(1, sizes)
