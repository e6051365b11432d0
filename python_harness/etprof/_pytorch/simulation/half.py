"""A half or bfloat16 graph, in which each layer can be run in float32 instead."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.export import ExportedProgram
from torch.fx import Node, map_arg
from torch.utils._pytree import tree_leaves, tree_map

from etprof._pytorch.rewriting.graphs import (
    NOT_TAKEN,
    Sample,
    Values,
    call_node,
    dtype,
    operator_name,
    stored_tensors,
)
from etprof._pytorch.rewriting.layers import kind, module_path
from etprof._pytorch.simulation.ranking import Simulation

_NARROW = (torch.float16, torch.bfloat16)


def _is_narrow(node: Node) -> bool:
    return any(
        getattr(each, "dtype", None) in _NARROW for each in tree_leaves(node.meta.get("val"))
    )


def _widen(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.float() if value.dtype in _NARROW else value
    return torch.float32 if isinstance(value, torch.dtype) and value in _NARROW else value


class HalfSimulation(Simulation):
    """A layer is all the operators of one module, since any of them may overflow."""

    def __init__(self, original: ExportedProgram, narrow: ExportedProgram) -> None:
        super().__init__(narrow)
        floats = {**original.state_dict, **original.constants}
        inputs = self._graph.find_nodes(op="placeholder")
        specs = dict(zip(inputs, narrow.graph_signature.input_specs, strict=True))
        for node, tensor in stored_tensors(narrow, self._graph).items():
            wide = floats.get(specs[node].target)
            if _is_narrow(node) and wide is not None and wide.shape == tensor.shape:
                self._known[node] = wide.float()
        self._layers = {
            node: module_path(node) or f":{operator_name(node)}"
            for node in self._order
            if operator_name(node) and _is_narrow(node)
        }

    def _inputs(self, sample: Sample) -> Values:
        return {node: _widen(value) for node, value in super()._inputs(sample).items()}

    def _kind(self, node: Node) -> str:
        return kind(node) or operator_name(node)

    def _exact(self, node: Node, value_of: Callable[[Node], Any]) -> Any:
        if node not in self._layers or any(value_of(n) is NOT_TAKEN for n in node.all_input_nodes):
            return call_node(node, value_of)
        args, kwargs = map_arg((node.args, node.kwargs), value_of)
        return node.target(*map(_widen, args), **{k: _widen(v) for k, v in kwargs.items()})

    def _rounded(self, node: Node, values: Values) -> tuple[Node, Any]:
        def as_exported(source: Node) -> Any:
            return values[source].to(dtype(source)) if dtype(source) else values[source]

        return node, tree_map(_widen, call_node(node, as_exported))
