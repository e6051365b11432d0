"""`einsum` of an input and a stored weight, as `linear`."""

import math

from torch.fx import Node

from etprof._pytorch.rewriting.editor import Editor, aten, same_sizes
from etprof._pytorch.rewriting.graphs import dtype, shape


def einsums_as_linear(editor: Editor) -> None:
    stored: dict[tuple[Node, tuple[int, ...], int], Node] = {}
    for node in editor.nodes(aten.einsum.default):
        equation, operands = node.args[:2]
        if len(operands) != 2 or sum(map(editor.is_constant, operands)) != 1:
            continue
        *labels, result = _labels(equation, [len(shape(each)) for each in operands])
        step = 1 if editor.is_constant(operands[1]) else -1
        (x, weight), (of_x, of_weight) = operands[::step], labels[::step]
        summed = [label for label in of_x if label in of_weight]
        rows = [label for label in of_x if label not in summed]
        columns = [label for label in of_weight if label not in summed]
        widths = [shape(weight)[of_weight.index(label)] for label in summed]
        is_linear = (
            dtype(node).is_floating_point
            and summed
            and all(len(set(each)) == len(each) for each in labels)
            and sorted(result) == sorted(rows + columns)
            and same_sizes([shape(x)[of_x.index(label)] for label in summed], widths)
        )
        if not is_linear:
            continue
        order, width = tuple(map(of_weight.index, columns + summed)), math.prod(widths)
        if (key := (weight, order, width)) not in stored:
            stored[key] = editor.store(editor.value(weight).permute(order).reshape(-1, width))
        with editor.before(node):
            x = _permute(editor, x, of_x, rows + summed)
            kept = editor.sizes(x)[: len(rows)]
            if len(summed) > 1 or not rows:
                x = editor.reshape(x, [*(kept or [1]), width])
            y = editor.call(aten.linear.default, x, stored[key])
            if len(columns) != 1 or not rows:
                y = editor.reshape(y, [*kept, *(shape(weight)[i] for i in order[: len(columns)])])
            editor.replace(node, _permute(editor, y, rows + columns, result))


def _labels(equation: str, ranks: list[int]) -> list[list[str]]:
    """Of each operand's axes and of the result's. Those of an ellipsis count from its end."""
    given, arrow, result = equation.replace(" ", "").partition("->")
    terms = given.split(",")
    counts = [rank - len(term.replace("...", "")) for term, rank in zip(terms, ranks, strict=True)]
    if not arrow:
        once = [letter for letter in given if letter.isalpha() and given.count(letter) == 1]
        result = "..." + "".join(sorted(once))

    def spelled(term: str, count: int) -> list[str]:
        before, dots, after = term.partition("...")
        return [*before, *map(str, range(-count if dots else 0, 0)), *after]

    return [*map(spelled, terms, counts), spelled(result, max(counts))]


def _permute(editor: Editor, node: Node, labels: list[str], wanted: list[str]) -> Node:
    if labels == wanted:
        return node
    return editor.call(aten.permute.default, node, [*map(labels.index, wanted)])
