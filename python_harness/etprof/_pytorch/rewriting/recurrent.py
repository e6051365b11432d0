"""Recurrent layers and their cells, written out with `linear`.

ExecuTorch unrolls them too, but only after a quantiser has had its turn. The product with the input
does not depend on earlier steps, so it is made for all steps at once.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial

from torch.fx import Node

from etprof._pytorch.rewriting.editor import Editor, aten
from etprof._pytorch.rewriting.graphs import arguments, shape

#: The hidden state, and for an LSTM also the cell's.
_State = list[Node]
#: The next state, from the products with the input and with the hidden state, and from the state.
_Cell = Callable[[Editor, Node, Node, _State], _State]


def _gates(editor: Editor, joined: Node, count: int) -> list[Node]:
    width, axis = shape(joined)[-1] // count, len(shape(joined)) - 1
    starts = range(0, count * width, width)
    return [editor.call(aten.slice.Tensor, joined, axis, start, start + width) for start in starts]


def _lstm(editor: Editor, from_input: Node, from_hidden: Node, state: _State) -> _State:
    add, times = partial(editor.call, aten.add.Tensor), partial(editor.call, aten.mul.Tensor)
    sigmoid, tanh = (partial(editor.call, f) for f in (aten.sigmoid.default, aten.tanh.default))
    admit, keep, new, show = _gates(editor, add(from_input, from_hidden), 4)
    cell = add(times(sigmoid(keep), state[1]), times(sigmoid(admit), tanh(new)))
    return [times(sigmoid(show), tanh(cell)), cell]


def _gru(editor: Editor, from_input: Node, from_hidden: Node, state: _State) -> _State:
    add, times = partial(editor.call, aten.add.Tensor), partial(editor.call, aten.mul.Tensor)
    x, h = _gates(editor, from_input, 3), _gates(editor, from_hidden, 3)
    reset, keep = (editor.call(aten.sigmoid.default, add(x[i], h[i])) for i in (0, 1))
    new = editor.call(aten.tanh.default, add(x[2], times(reset, h[2])))
    return [add(new, times(keep, editor.call(aten.sub.Tensor, state[0], new)))]


def _simple(activation: Callable[..., object]) -> _Cell:
    def cell(editor: Editor, from_input: Node, from_hidden: Node, state: _State) -> _State:
        return [editor.call(activation, editor.call(aten.add.Tensor, from_input, from_hidden))]

    return cell


_LAYERS: dict[object, _Cell] = {
    aten.lstm.input: _lstm,
    aten.gru.input: _gru,
    aten.rnn_tanh.input: _simple(aten.tanh.default),
    aten.rnn_relu.input: _simple(aten.relu.default),
}
_CELLS: dict[object, _Cell] = {
    aten.lstm_cell.default: _lstm,
    aten.gru_cell.default: _gru,
    aten.rnn_tanh_cell.default: _simple(aten.tanh.default),
    aten.rnn_relu_cell.default: _simple(aten.relu.default),
}


def unroll_recurrent_layers(editor: Editor) -> None:
    for node in editor.nodes(*_CELLS):
        given = arguments(node)
        with editor.before(node):
            state = _listed(given["hx"])
            products = [
                editor.call(aten.linear.default, source, given[f"w_{name}"], given[f"b_{name}"])
                for source, name in ((given["input"], "ih"), (state[0], "hh"))
            ]
            _replace(editor, node, _CELLS[node.target](editor, products[0], products[1], state))
    for node in editor.nodes(*_LAYERS):
        given = arguments(node)
        steps = shape(given["input"])[1 if given["batch_first"] else 0]
        if isinstance(steps, int) and not (given["train"] and given["dropout"]):
            with editor.before(node):
                _replace(editor, node, _unroll(editor, node))


def _listed(state: Node | Sequence[Node]) -> _State:
    return [state] if isinstance(state, Node) else list(state)


def _replace(editor: Editor, node: Node, results: Sequence[Node]) -> None:
    if all(user.target is operator.getitem for user in node.users):
        for user in list(node.users):
            editor.replace(user, results[user.args[1]])
    editor.replace(node, results[0])


def _unroll(editor: Editor, node: Node) -> list[Node]:
    """The outputs of all steps, then each part of the last state."""
    given = arguments(node)
    directions = 2 if given["bidirectional"] else 1
    each = len(given["params"]) // (given["num_layers"] * directions)

    def time_first(x: Node) -> Node:
        return editor.call(aten.permute.default, x, [1, 0, 2]) if given["batch_first"] else x

    x = time_first(given["input"])
    last_states = []
    for layer in range(given["num_layers"]):
        outputs = []
        for index in range(layer * directions, (layer + 1) * directions):
            weights = given["params"][index * each : (index + 1) * each]
            biases = weights[2:4] if given["has_biases"] else [None, None]
            from_inputs = editor.call(aten.linear.default, x, weights[0], biases[0])
            state = [_row(editor, part, index) for part in _listed(given["hx"])]
            hidden = {}
            for step in range(shape(x)[0])[:: -1 if index % directions else 1]:
                from_hidden = editor.call(aten.linear.default, state[0], weights[1], biases[1])
                state = _LAYERS[node.target](
                    editor, _row(editor, from_inputs, step), from_hidden, state
                )
                if each % 2:  # an LSTM with proj_size
                    state[0] = editor.call(aten.linear.default, state[0], weights[-1])
                hidden[step] = state[0]
            outputs.append(_join(editor, [hidden[step] for step in sorted(hidden)], 0))
            last_states.append(state)
        x = _join(editor, outputs, 2)
    return [time_first(x), *(_join(editor, parts, 0) for parts in zip(*last_states, strict=True))]


def _row(editor: Editor, node: Node, index: int) -> Node:
    """A slice and not a `select`, which XNNPACK would leave to ExecuTorch."""
    if shape(node)[0] == 1:
        return node
    return editor.call(aten.slice.Tensor, node, 0, index, index + 1)


def _join(editor: Editor, parts: Sequence[Node], axis: int) -> Node:
    return parts[0] if len(parts) == 1 else editor.call(aten.cat.default, list(parts), axis)
