"""GELU that is spelled out, as one operator.

Libraries order and bracket the formula in many ways, so it is recognised by multiplying it out.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from torch.export import ExportedProgram
from torch.fx import Node

from etprof._pytorch.rewriting.editor import Editor, aten, same_sizes
from etprof._pytorch.rewriting.graphs import dtype, shape

#: The coefficient of each (power of x, power of the curve), where the curve is tanh or erf.
_Polynomial = dict[tuple[int, int], float]

_SUMS = {aten.add.Tensor: 1, aten.add.Scalar: 1, aten.sub.Tensor: -1, aten.sub.Scalar: -1}
_PRODUCTS = (aten.mul.Tensor, aten.mul.Scalar)
_QUOTIENTS = (aten.div.Tensor, aten.div.Scalar)
_ARITHMETIC = {*_SUMS, *_PRODUCTS, *_QUOTIENTS, aten.pow.Tensor_Scalar}
#: No spelling has more operators between x and the curve, or between the curve and the result.
_REACH = 6
#: Six digits of a constant such as 0.7978845608 are as good as float32 can tell.
_TOLERANCE = 1e-6


@dataclass(frozen=True)
class _Curve:
    argument: _Polynomial
    approximate: str


_ROOT = math.sqrt(2 / math.pi)
_CURVES = {
    aten.tanh.default: _Curve({(1, 0): _ROOT, (3, 0): _ROOT * 0.044715}, "tanh"),
    aten.erf.default: _Curve({(1, 0): math.sqrt(0.5)}, "none"),
}
_RESULT = {(1, 0): 0.5, (1, 1): 0.5}


def fused_gelu(program: ExportedProgram) -> ExportedProgram:
    """Write the formula of GELU, with `tanh` or with `erf`, as the one operator `gelu`."""
    editor = Editor(program)
    for curve in editor.nodes(*_CURVES):
        if found := _match(editor, curve):
            x, result = found
            approximate = _CURVES[curve.target].approximate
            with editor.before(result):
                editor.replace(result, editor.call(aten.gelu.default, x, approximate=approximate))
    return editor.finish()


def _match(editor: Editor, curve: Node) -> tuple[Node, Node] | None:
    def sources(node: Node) -> list[Node]:
        return list(node.all_input_nodes) if node is curve or node.target in _ARITHMETIC else []

    def users(node: Node) -> list[Node]:
        return [user for user in node.users if user.target in _ARITHMETIC]

    for x in _within_reach(curve, sources):
        known: dict[Node, _Polynomial | None] = {x: {(1, 0): 1.0}, curve: {(0, 1): 1.0}}
        if _is_close(_expand(editor, curve.args[0], known), _CURVES[curve.target].argument):
            for result in _within_reach(curve, users):
                is_like_x = dtype(result) == dtype(x) and same_sizes(shape(result), shape(x))
                if is_like_x and _is_close(_expand(editor, result, known), _RESULT):
                    return x, result
    return None


def _within_reach(start: Node, neighbours: Callable[[Node], Iterable[Node]]) -> list[Node]:
    found: dict[Node, None] = {}
    front = [start]
    for _ in range(_REACH):
        front = list(dict.fromkeys(n for node in front for n in neighbours(node) if n not in found))
        found |= dict.fromkeys(front)
    return list(found)


def _expand(
    editor: Editor, term: object, known: dict[Node, _Polynomial | None], depth: int = _REACH
) -> _Polynomial | None:
    """None unless the term is made of what is known and of numbers alone."""
    if not isinstance(term, Node):
        return {(0, 0): float(term)} if isinstance(term, int | float) else None
    if term in known:
        return known[term]
    if editor.is_constant(term) and dtype(term) and shape(term).numel() == 1:
        return {(0, 0): float(editor.value(term))}
    if term.target not in _ARITHMETIC or term.kwargs or len(term.args) != 2 or depth == 0:
        return None
    left, right = (_expand(editor, argument, known, depth - 1) for argument in term.args)
    if left is None or right is None:
        return None
    if term.target in _SUMS:
        return _collect([*left.items(), *((p, _SUMS[term.target] * c) for p, c in right.items())])
    if term.target in _PRODUCTS:
        return _times(left, right)
    number = right.get((0, 0)) if len(right) == 1 else None
    if term.target in _QUOTIENTS:
        return _times(left, {(0, 0): 1 / number}) if number else None
    square = _times(left, left)
    return square if number == 2 else _times(square, left) if number == 3 else None


def _times(left: _Polynomial, right: _Polynomial) -> _Polynomial:
    return _collect(
        ((i + k, j + m), a * b) for (i, j), a in left.items() for (k, m), b in right.items()
    )


def _collect(terms: Iterable[tuple[tuple[int, int], float]]) -> _Polynomial:
    total: _Polynomial = {}
    for powers, coefficient in terms:
        total[powers] = total.get(powers, 0.0) + coefficient
    return total


def _is_close(found: _Polynomial | None, wanted: _Polynomial) -> bool:
    return found is not None and all(
        math.isclose(found.get(powers, 0.0), wanted.get(powers, 0.0), rel_tol=_TOLERANCE)
        for powers in found | wanted
    )
