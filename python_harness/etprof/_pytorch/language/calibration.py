"""Running text through a model, to round its layers and to learn what each one's rounding costs."""

from collections.abc import Callable, Mapping, MutableMapping, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node, map_arg

from etprof._pytorch.language.network import Network, Roundings, Weight, Window
from etprof._pytorch.language.rounding import Matrix, Rounded, round_linears, round_table
from etprof._pytorch.rewriting.editor import aten
from etprof._pytorch.rewriting.graphs import Values, arguments, evaluate

#: Takes the share of the work that was just done.
Progress = Callable[[float], None]


def round_layers(
    network: Network,
    windows: Sequence[Window],
    bits: Mapping[str, int],
    roundings: MutableMapping[str, Rounded],
    progress: Progress,
    *,
    in_turn: bool,
) -> None:
    """Add the layers that `roundings` lacks. With `in_turn`, each makes up for those before it.

    All windows pass through one node before the next, so the model is run only once, and only the
    values that a later node needs are held.
    """
    for table in network.weights:
        name = table.layer.name
        if not table.layer.is_linear and name not in roundings:
            roundings[name] = round_table(table.tensor, bits[name])
    exact = [network.inputs(window) for window in windows]
    given = [network.inputs(window) for window in windows] if in_turn else exact
    nodes = [node for node in network.program.graph.nodes if node.op == "call_function"]
    last_use = {source: node for node in nodes for source in node.all_input_nodes}
    linears = [node for node in network.weight_of if node.target is aten.linear.default]
    for node in nodes:
        weight = network.weight_of.get(node)
        if weight and node.target is aten.linear.default:
            if weight.layer.name not in roundings:
                roundings.update(_round_readers(network, node.args[0], bits, exact, given))
            progress(1 / len(linears))
        if node is network.logits_node:
            return
        _advance(network, node, exact, {}, last_use)
        if in_turn:
            # A tied table is rounded last, as the output layer. Until then it is read in float.
            is_pending = weight and node.target is aten.embedding.default and weight.layer.is_linear
            _advance(network, node, given, {} if is_pending else roundings, last_use)


def _advance(
    network: Network,
    node: Node,
    windows: Sequence[Values],
    roundings: Roundings,
    last_use: Mapping[Node, Node],
) -> None:
    for values in windows:
        with torch.no_grad():
            values[node] = network.compute(node, values.__getitem__, roundings)
        for source in node.all_input_nodes:
            if last_use[source] is node:
                del values[source]


def _round_readers(
    network: Network,
    source: Node,
    bits: Mapping[str, int],
    exact: Sequence[Values],
    given: Sequence[Values],
) -> dict[str, Rounded]:
    """The linear layers that read `source`, such as an attention's three projections."""
    weights = {
        weight.layer.name: weight
        for user in source.users
        if (weight := network.weight_of.get(user))
    }

    def tokens(windows: Sequence[Values]) -> Tensor:
        return torch.cat([values[source].flatten(0, -2) for values in windows])

    matrices = [Matrix(w.tensor, bits[name], w.layer.is_table) for name, w in weights.items()]
    exact_tokens = tokens(exact)
    given_tokens = exact_tokens if given is exact else tokens(given)
    return dict(zip(weights, round_linears(matrices, given_tokens, exact_tokens), strict=True))


def harms(
    network: Network, windows: Sequence[Window], roundings: Roundings, progress: Progress
) -> dict[str, float]:
    """The KL divergence that each layer's rounding would cause by itself, to second order.

    That is half the squared change in its results, weighted by the Fisher information. One backward
    pass from tokens that are drawn from the model's own predictions gives it for all layers.
    """
    totals = dict.fromkeys(roundings, 0.0)

    def add(weight: Weight, given: Mapping[str, Any], result: Tensor, gradient: Tensor) -> None:
        rounded = roundings[weight.layer.name]
        if "indices" in given:
            changed = rounded.lookup(given["indices"])
        else:
            changed = rounded.linear(given["input"], given["bias"], round_input=False)
        totals[weight.layer.name] += float(changed.sub_(result).mul_(gradient).square_().sum())

    def compute(node: Node, value_of: Callable[[Node], Any]) -> Any:
        with torch.enable_grad():
            result = network.compute(node, value_of, {})
        if weight := network.weight_of.get(node):
            given = map_arg(arguments(node), lambda source: value_of(source).detach())
            result.requires_grad_().register_hook(partial(add, weight, given, result.detach()))
        return result

    draws = torch.Generator().manual_seed(0)
    for window in windows:
        [logits] = evaluate([network.logits_node], network.inputs(window), compute)
        gradient = logits.detach()[0].softmax(-1)
        gradient[torch.arange(len(window)), gradient.multinomial(1, generator=draws)[:, 0]] -= 1
        logits.backward(gradient[None])
        progress(1 / len(windows))
    return {name: total / 2 / sum(map(len, windows)) for name, total in totals.items()}
