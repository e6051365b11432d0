"""A language model's graph, run in PyTorch on one window of text, in float or as it is rounded."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.export import ExportedProgram
from torch.fx import Graph, Node, map_arg

from etprof._base.errors import EtprofError
from etprof._pytorch.language.formats import Layer
from etprof._pytorch.language.rounding import Rounded
from etprof._pytorch.rewriting.editor import aten
from etprof._pytorch.rewriting.graphs import (
    Values,
    arguments,
    call_node,
    evaluate,
    operator_name,
    shape,
    stored_tensors,
)
from etprof._pytorch.rewriting.layers import layer_names

Window = Sequence[int]
#: The layers that are rounded, by name. The others run in float.
Roundings = Mapping[str, Rounded]


@dataclass(frozen=True)
class Weight:
    layer: Layer
    tensor: Tensor
    #: The linear layers and lookups that read it.
    users: tuple[Node, ...]


def user_inputs(program: ExportedProgram, graph: Graph) -> list[Node]:
    """The tokens and the position."""
    names = program.graph_signature.user_inputs
    return [node for node in graph.find_nodes(op="placeholder") if node.name in names]


def is_last_token(node: Node) -> bool:
    """Whether this drops all tokens but the last, whose logits are the only ones wanted."""
    is_select = node.target is aten.select.int and node.args[1:] == (1, -1)
    return is_select and not isinstance(shape(node.args[0])[1], int)


def writes_cache(node: Node) -> bool:
    writer = node.args[0] if node.args else None
    return getattr(writer, "namespace", "") == "llama" and "update_cache" in str(writer)


def attentions(graph: Graph) -> list[Node]:
    return [node for node in graph.nodes if operator_name(node) == "custom_sdpa"]


class Network:
    """A window starts at position 0, so attention needs no cache. It may be longer than one call of
    the real model, and every token's logits can be had."""

    def __init__(self, program: ExportedProgram) -> None:
        self.program = program
        graph = program.graph
        self._stored = {n: tensor.detach() for n, tensor in stored_tensors(program, graph).items()}
        self._tokens, self._position = user_inputs(program, graph)
        self.logits_node: Node = graph.output_node().args[0][-1]
        users = defaultdict(list)
        for node in graph.nodes:
            if node.target in (aten.linear.default, aten.embedding.default):
                users[arguments(node)["weight"]].append(node)
        names = layer_names(graph)
        self.weights = [
            _weight(_short(names[nodes[0]]), self._stored[source], nodes)
            for source, nodes in users.items()
            if source in self._stored
        ]
        self.weight_of = {node: weight for weight in self.weights for node in weight.users}

    def inputs(self, window: Window) -> Values:
        one_position = isinstance(shape(self._position)[0], int)
        return self._stored | {
            self._tokens: torch.tensor([window]),
            self._position: torch.arange(1 if one_position else len(window)),
        }

    def logits(self, window: Window, roundings: Roundings, first: int = 0) -> Tensor:
        """A row for each token from `first` on."""

        def compute(node: Node, value_of: Callable[[Node], Any]) -> Any:
            return self.compute(node, value_of, roundings, first)

        return evaluate([self.logits_node], self.inputs(window), compute)[0][0]

    def compute(
        self, node: Node, value_of: Callable[[Node], Any], roundings: Roundings, first: int = 0
    ) -> Any:
        weight = self.weight_of.get(node)
        if weight and (rounded := roundings.get(weight.layer.name)):
            given = map_arg(arguments(node), value_of)
            if node.target is aten.embedding.default:
                return rounded.lookup(given["indices"])
            return rounded.linear(given["input"], given["bias"])
        if is_last_token(node):
            return value_of(node.args[0])[:, first:]
        if writes_cache(node):
            return None, value_of(node.kwargs["value"])
        if operator_name(node) == "custom_sdpa":
            return _attention(map_arg(arguments(node), value_of))
        return call_node(node, value_of)


def _short(name: str) -> str:
    """Without the exporter's wrappers."""
    while name.startswith("model."):
        name = name.removeprefix("model.")
    return name


def _weight(name: str, tensor: Tensor, users: Sequence[Node]) -> Weight:
    if not tensor.isfinite().all():
        raise EtprofError(f"{name} holds NaN or infinity. Check the model's weights.")
    targets = {node.target for node in users}
    kinds = aten.linear.default in targets, aten.embedding.default in targets
    return Weight(Layer(name, len(tensor), tensor.shape[1], *kinds), tensor, tuple(users))


def _attention(given: Mapping[str, Any]) -> Tensor:
    query, key, value = (given[name].transpose(1, 2) for name in ("query", "key", "value"))
    mask = given["attn_mask"]
    return torch.nn.functional.scaled_dot_product_attention(
        query,
        key,
        value,
        attn_mask=None if mask is None else mask[..., : key.shape[2]],
        is_causal=given["is_causal"],
        scale=given["scale"],
        enable_gqa=True,
    ).transpose(1, 2)
