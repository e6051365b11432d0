"""A quantised graph, in which each layer can be run in float instead."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.export import ExportedProgram
from torch.fx import Node

from etprof._base.errors import EtprofError
from etprof._pytorch.rewriting.convolutions import CLAMPS
from etprof._pytorch.rewriting.editor import Editor, aten
from etprof._pytorch.rewriting.folding import fold_batch_norms
from etprof._pytorch.rewriting.graphs import (
    NOT_TAKEN,
    Values,
    arguments,
    call_node,
    constant_nodes,
    evaluate,
    functional,
    is_quantisation,
    operator_name,
    stored_tensors,
    unchanging,
)
from etprof._pytorch.rewriting.layers import kind, layer_names
from etprof._pytorch.rewriting.products import linear_layers
from etprof._pytorch.rewriting.quantising import by_row, quantized
from etprof._pytorch.simulation.ranking import Simulation

_RESHAPES = ("view", "reshape", "_unsafe_view", "_to_copy", "clone")


def as_xnnpack_runs_it(program: ExportedProgram) -> ExportedProgram:
    """XNNPACKQuantizer's dynamic graph has one scale for a linear layer's whole input, while
    XNNPACK takes one for each row. Where a few rows hold outliers, that is far more exact."""
    editor = Editor(functional(program))
    for restored in editor.nodes(quantized.dequantize_per_tensor.tensor):
        rounded, scale = restored.args[:2]
        is_dynamic = rounded.target is quantized.quantize_per_tensor.tensor and (
            scale.target is operator.getitem
        )
        if is_dynamic and all(user.target is aten.linear.default for user in restored.users):
            with editor.before(restored):
                editor.replace(restored, by_row(editor, rounded.args[0]))
    return editor.finish()


def _is_quantised_lookup(node: Node) -> bool:
    return is_quantisation(node) and kind(node) == "embedding"


class QuantisedSimulation(Simulation):
    def __init__(self, original: ExportedProgram, quantised: ExportedProgram) -> None:
        super().__init__(quantised)
        graph = self._graph
        self._stored = unchanging(quantised, stored_tensors(quantised, graph))
        # A lookup is a layer even if its ids are fixed, as those of positions often are.
        self._constant = constant_nodes(graph, self._stored, stop_at=_is_quantised_lookup)
        packed = self._constant - constant_nodes(graph, self._stored, stop_at=is_quantisation)
        #: What rounds a computed tensor to integers and back.
        self._rounding: set[Node] = set()
        for node in graph.nodes:
            follows = node.target is operator.getitem or operator_name(node) in _RESHAPES
            if node not in self._constant and (
                (is_quantisation(node) and not kind(node))
                or (follows and node.args[0] in self._rounding)
            ):
                self._rounding.add(node)
        self._layers = {
            node: name
            for node, name in layer_names(graph).items()
            if is_quantisation(node)
            or any(source in packed or source in self._rounding for source in node.all_input_nodes)
        }
        #: The float tables of the quantised lookups.
        self._tables: Values = {}
        floats = self._float_weights(_FloatWeights(original), packed) if self._layers else {}
        self._order = [node for node in self._order if node not in self._constant]
        used = {
            each
            for node in self._graph.nodes
            if node not in self._constant
            for each in node.all_input_nodes
        }
        constants = [node for node in self._constant if node in used]
        self._known = dict(zip(constants, evaluate(constants, self._stored | floats), strict=True))

    def _float_weights(self, weights: "_FloatWeights", packed: set[Node]) -> Values:
        """For the nodes that give quantised weights, and for biases, which may be corrected."""
        floats: Values = {}
        for layer, name in self._layers.items():
            if is_quantisation(layer):
                self._tables[layer] = weights.nearest(name, self._whole_table(layer)).tensor
            bias = arguments(layer)["bias"] if kind(layer) == "convolution" else None
            for source in packed.intersection(layer.all_input_nodes) - {bias}:
                restored, shifted = evaluate(
                    [source, bias if bias in self._constant else None], self._stored
                )
                found = weights.nearest(name, restored, shifted, self._input_factors(layer))
                floats[source] = found.tensor
                if shifted is not None:
                    floats[bias] = torch.zeros_like(shifted) + found.bias
        return floats

    def _input_factors(self, layer: Node) -> Tensor | None:
        """The stored vector that a linear layer's input is multiplied by, if there is one."""
        source = layer.args[0]
        while source in self._rounding:
            source = source.args[0]
        if kind(layer) == "linear" and source.target is aten.mul.Tensor:
            return self._stored.get(source.args[1])
        return None

    def _kind(self, node: Node) -> str:
        return kind(node) or ""

    def _rounded(self, node: Node, values: Values) -> tuple[Node, Any]:
        """The result comes after a ReLU that runs as a part of the layer."""

        # A corrected bias undoes the errors of earlier layers, which are exact here. It would
        # count as this layer's own error, so the float model's bias takes its place.
        bias = arguments(node)["bias"] if kind(node) == "convolution" else None

        def really(source: Node) -> Any:
            if source is bias and bias in self._known:
                return self._known[bias]
            if source in self._constant:
                return evaluate([source], self._stored)[0]
            return call_node(source, really) if source in self._rounding else values[source]

        end, value = node, call_node(node, really)
        if len(end.users) == 1 and (clamp := next(iter(end.users))).target in CLAMPS:
            end, value = clamp, call_node(clamp, lambda _: value)
        users = list(end.users)
        if users and all(user.target is quantized.quantize_per_tensor.default for user in users):
            grid = users[0].args[1:6]
            rounded = quantized.quantize_per_tensor.default(value, *grid)
            value = quantized.dequantize_per_tensor.default(rounded, *grid)
        return end, value

    def _exact(self, node: Node, value_of: Callable[[Node], Any]) -> Any:
        if node in self._tables and (ids := value_of(node.args[5])) is not NOT_TAKEN:
            return self._tables[node][ids]
        if node in self._rounding and "quantize" in operator_name(node):
            return value_of(node.args[0])
        return call_node(node, value_of)

    def _whole_table(self, lookup: Node) -> Tensor:
        table, *parameters = evaluate(lookup.args[:5], self._stored)
        return lookup.target(table, *parameters, torch.arange(len(table)), **lookup.kwargs)


class _Weight(NamedTuple):
    layer: str
    tensor: Tensor
    bias: Tensor | float  #: of a convolution, or else 0


class _FloatWeights:
    """The original's weights, also in the forms that they take on the way to being quantised."""

    def __init__(self, original: ExportedProgram) -> None:
        self._weights: list[_Weight] = []
        for program in (original, fold_batch_norms(linear_layers(original))):
            editor = Editor(program)
            for node, name in layer_names(editor.graph).items():
                bias = arguments(node)["bias"] if kind(node) == "convolution" else None
                shift = editor.value(bias).detach() if editor.is_constant(bias) else 0.0
                self._weights += [
                    _Weight(name, editor.value(source).detach(), shift)
                    for source in node.all_input_nodes
                    if editor.is_constant(source)
                ]

    def nearest(
        self,
        layer: str,
        restored: Tensor,
        bias: Tensor | None = None,
        input_factors: Tensor | None = None,
    ) -> _Weight:
        """`input_factors` may be the model's own, or may have been taken out of the weights."""
        alike = [each for each in self._weights if each.tensor.shape == restored.shape]
        if not alike and restored.dim() < 2:  # a bias, or a number that became a tensor
            return _Weight(layer, restored, 0.0)
        if not alike:
            raise EtprofError(
                f"the quantised layer {layer} has weights of shape {list(restored.shape)}, and "
                "the float model has none. Give two exports of one model."
            )

        def distance(each: _Weight) -> float:
            apart = float(torch.dist(each.tensor, restored))
            return apart if bias is None else apart + float((bias - each.bias).norm())

        alike = [each for each in alike if each.layer == layer] or alike
        if input_factors is not None and input_factors.all():
            alike += [each._replace(tensor=each.tensor / input_factors) for each in alike]
        found = min(alike, key=distance)
        return found._replace(tensor=found.tensor.to(restored.dtype))
