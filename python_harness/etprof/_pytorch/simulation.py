"""What quantisation does to a model's outputs, worked out in eager PyTorch, layer by layer.

A delegate shows nothing of what happens inside it, but the graph that it was made from does.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.export import ExportedProgram
from torch.fx import Node

from etprof._analysis.accuracy.agreement import Array, accuracy, sqnr_db
from etprof._base.errors import EtprofError
from etprof._pytorch.rewriting.convolutions import CLAMPS
from etprof._pytorch.rewriting.editor import Editor, aten
from etprof._pytorch.rewriting.folding import fold_batch_norms
from etprof._pytorch.rewriting.graphs import (
    Sample,
    Values,
    bind,
    call_node,
    constant_nodes,
    dtype,
    evaluate,
    functional,
    is_quantisation,
    operator_name,
    run,
    stored_tensors,
    unchanging,
    user_outputs,
)
from etprof._pytorch.rewriting.layers import kind, layer_names
from etprof._pytorch.rewriting.products import linear_layers
from etprof._pytorch.rewriting.quantising import by_row, quantized

Outputs = list[Array | None]

#: Fetching a weight from memory takes about as long as this many multiplications.
_READING_A_WEIGHT = 16
_RESHAPES = ("view", "reshape", "_unsafe_view", "_to_copy", "clone")


@dataclass(frozen=True)
class LayerError:
    """With this layer quantised and every other in float. Noise is the error's power over the
    signal's, as a mean over the samples."""

    name: str
    kind: str
    stack_trace: str
    work: int  #: roughly in proportion to its time in float
    own_noise: float  #: at the layer's own output
    noise: float  #: at the model's worst output


def outputs(program: ExportedProgram, samples: Iterable[Sample]) -> Iterator[Outputs]:
    return map(_arrays, run(program, samples))


def _arrays(values: Iterable[Any]) -> Outputs:
    def array(value: Any) -> Array | None:
        if isinstance(value, Tensor):
            value = value.detach()
            return np.asarray(value.float() if value.dtype == torch.bfloat16 else value)
        return np.asarray(value) if isinstance(value, int | float) else None

    return [array(value) for value in values]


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


class Simulation:
    """A quantised graph in which each layer can be run in float or quantised."""

    def __init__(self, original: ExportedProgram, quantised: ExportedProgram) -> None:
        self._program, graph = quantised, quantised.graph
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
        weights = _FloatWeights(original)
        #: By the node that gives a quantised weight, or looks a quantised table up.
        self._floats: Values = {}
        #: How many numbers each layer gave on the last sample.
        self._results: dict[Node, int] = {}
        for layer, name in self._layers.items():
            if is_quantisation(layer):
                self._floats[layer] = weights.nearest(name, self._whole_table(layer))
            for source in packed.intersection(layer.all_input_nodes):
                self._floats[source] = weights.nearest(name, evaluate([source], self._stored)[0])

    def float_outputs(self, sample: Sample) -> Outputs:
        """With no layer quantised. They are the original's, if the two are one model."""
        return self._outputs(bind(self._program, self._program.graph, sample))

    def errors(self, samples: Sequence[Sample], kinds: Sequence[str] = ()) -> list[LayerError]:
        """Of the layers of those kinds, or else of all. The one that adds most comes first."""
        layers = [layer for layer in self._layers if not kinds or kind(layer) in kinds]
        noises = np.mean([self._noises(sample, layers) for sample in samples], axis=0)
        errors = [
            LayerError(
                self._layers[layer],
                kind(layer) or "",
                layer.meta.get("stack_trace") or "",
                self._work(layer),
                float(own_noise),
                float(noise),
            )
            for layer, (own_noise, noise) in zip(layers, noises, strict=True)
        ]
        return sorted(errors, key=lambda error: (-error.noise, -error.own_noise))

    def _work(self, layer: Node) -> int:
        """For a table, which is quantised for its size alone, that size."""
        nodes = [layer, *layer.all_input_nodes]
        weight = next((self._floats[node] for node in nodes if node in self._floats), None)
        results = self._results[layer]
        if weight is None or kind(layer) not in ("linear", "convolution"):
            return results if weight is None else int(weight.numel())
        return int(weight.numel() * (results // len(weight) + _READING_A_WEIGHT))

    def _noises(self, sample: Sample, layers: Sequence[Node]) -> list[tuple[float, float]]:
        graph = self._program.graph
        floats = bind(self._program, graph, sample)
        floats |= {node: value for node, value in self._floats.items() if not kind(node)}
        computed = [n for n in graph.nodes if kind(n) or (dtype(n) and not is_quantisation(n))]
        floats |= zip(computed, evaluate(computed, floats, self._in_float), strict=True)
        reference = self._outputs(floats)
        noises = []
        for layer in layers:
            end, value = self._quantised(layer, floats)
            self._results[layer] = value.numel()
            before = {n: v for n, v in floats.items() if n < end or n in self._constant}
            judged = accuracy([("", reference, self._outputs(before | {end: value}))]).each
            # Ids are either right or wrong, which ranks nothing.
            figures = [each.sqnr_db for each in judged if each.sqnr_db is not None]
            own = sqnr_db(floats[end].float().numpy(), value.float().numpy())
            noises.append((10 ** (-own / 10), 10 ** (-min(figures, default=own) / 10)))
        return noises

    def _quantised(self, layer: Node, floats: Values) -> tuple[Node, Tensor]:
        """The layer's result on exact inputs, after a ReLU that runs as a part of it."""

        def really(node: Node) -> Any:
            if node in self._constant:
                return evaluate([node], self._stored)[0]
            if node in self._rounding:
                return call_node(node, really)
            return evaluate([node], floats, self._in_float)[0]

        with torch.no_grad():
            end, value = layer, call_node(layer, really)
            if len(end.users) == 1 and (clamp := next(iter(end.users))).target in CLAMPS:
                end, value = clamp, call_node(clamp, lambda _: value)
            users = list(end.users)
            if users and all(
                user.target is quantized.quantize_per_tensor.default for user in users
            ):
                grid = users[0].args[1:6]
                rounded = quantized.quantize_per_tensor.default(value, *grid)
                value = quantized.dequantize_per_tensor.default(rounded, *grid)
        return end, value

    def _outputs(self, known: Values) -> Outputs:
        wanted = user_outputs(self._program, self._program.graph)
        return _arrays(evaluate(wanted, known, self._in_float))

    def _in_float(self, node: Node, value_of: Callable[[Node], Any]) -> Any:
        if node in self._floats:
            weight = self._floats[node]
            return weight[value_of(node.args[5])] if kind(node) else weight
        if node in self._rounding and "quantize" in operator_name(node):
            return value_of(node.args[0])
        return call_node(node, value_of)

    def _whole_table(self, lookup: Node) -> Tensor:
        table, *parameters = evaluate(lookup.args[:5], self._stored)
        return lookup.target(table, *parameters, torch.arange(len(table)), **lookup.kwargs)


class _FloatWeights:
    """The original's weights, also in the forms that they take on the way to being quantised."""

    def __init__(self, original: ExportedProgram) -> None:
        self._weights: list[tuple[str, Tensor]] = []
        for program in (original, fold_batch_norms(linear_layers(original))):
            editor = Editor(program)
            self._weights += [
                (name, editor.value(source).detach())
                for node, name in layer_names(editor.graph).items()
                for source in node.all_input_nodes
                if editor.is_constant(source)
            ]

    def nearest(self, layer: str, restored: Tensor) -> Tensor:
        alike = [(name, each) for name, each in self._weights if each.shape == restored.shape]
        if not alike and restored.dim() < 2:  # a bias, or a number that became a tensor
            return restored
        if not alike:
            raise EtprofError(
                f"the quantised layer {layer} has weights of shape {list(restored.shape)}, and "
                "the float model has none. Give two exports of one model."
            )
        named = [each for name, each in alike if name == layer] or [each for _, each in alike]
        return min(named, key=lambda each: float(torch.dist(each, restored))).to(restored.dtype)
