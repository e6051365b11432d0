"""Counting a program's weights and work, and watching its state."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.export import ExportedProgram
from torch.fx import GraphModule, Node

from etprof._pytorch.facts import Export, Filling, Layer, Weights
from etprof._pytorch.rewriting.branches import flat_graph, nodes_inside
from etprof._pytorch.rewriting.editor import STORED_NAME
from etprof._pytorch.rewriting.graphs import (
    NOT_TAKEN,
    Sample,
    call_node,
    dtype,
    is_quantisation,
    is_random,
    judged_outputs,
    leave_branches,
    operator_name,
    run,
    shape,
    state_updates,
    stored_tensors,
    unchanging,
    written_inputs,
)
from etprof._pytorch.rewriting.layers import WEIGHTED, kind, layer_names, module_path, stored_weight


def describe(program: ExportedProgram) -> Export:
    modules = (each for each in program.graph_module.modules() if isinstance(each, GraphModule))
    random = (operator_name(n) for each in modules for n in each.graph.nodes if is_random(n))
    has_state = bool(state_updates(program, program.graph))
    return Export(has_state, tuple(written_inputs(program)), next(random, None))


def weighted_layers(program: ExportedProgram, sequences: Sequence[Sequence[Sample]]) -> list[Layer]:
    """Of a float program: the float32 layers with stored weights."""
    graph = flat_graph(program)
    stored = unchanging(program, stored_tensors(program, graph))
    names = {
        node: name
        for node, name in layer_names(graph).items()
        if stored_weight(node) in stored and dtype(node) == torch.float32
    }
    if not any(node.target is leave_branches for node in graph.nodes):
        sequences = [sequences[0][:1]]  # every run takes the same path
    multiplications: Counter[str] = Counter()

    def weight_shape(node: Node) -> Any:
        return shape(node.args[0 if kind(node) == "embedding" else 1])

    def count(node: Node, value_of: Callable[[Node], Any]) -> Any:
        value = call_node(node, value_of)
        if node in names and value is not NOT_TAKEN:
            each = 0 if kind(node) == "embedding" else int(weight_shape(node)[1:].numel())
            multiplications[names[node]] += value.numel() * each
        return value

    runs = sum(1 for _ in run(program, graph, sequences, judged_outputs(program, graph), count))
    layers = {
        name: Layer(
            name,
            kind(node) or "",
            int(weight_shape(node).numel()),
            multiplications[name] / runs,
            # A layer on constants is worked out once, before the runs.
            name in multiplications or not _is_in_a_branch(node),
        )
        for node, name in names.items()
    }
    return list(layers.values())


def _is_in_a_branch(node: Node) -> bool:
    ends = (end for end in node.graph.nodes if end.target is leave_branches)
    return any(node in nodes_inside(end, side) for end in ends for side in (True, False))


def count_weights(program: ExportedProgram) -> Weights:
    """Vectors, such as biases and scales, are left out: no quantiser takes them."""
    graph = flat_graph(program)
    targets = program.graph_signature.input_specs
    names = dict(zip(graph.find_nodes(op="placeholder"), (s.target for s in targets), strict=True))
    # A folded constant has no name of the user's, so it takes that of the layer that reads it.
    names |= {
        node: module_path(next(iter(node.users))) or "a constant"
        for node, name in names.items()
        if str(name).startswith(STORED_NAME) and node.users
    }
    names |= {
        stored_weight(node): name
        for node, name in layer_names(graph).items()
        if kind(node) in WEIGHTED
    }
    in_float: Counter[str] = Counter()
    quantised = 0
    for node, tensor in unchanging(program, stored_tensors(program, graph)).items():
        unpackers = [user for user in node.users if is_quantisation(user)]
        if sum(size > 1 for size in tensor.shape) < 2 or not node.users:
            continue
        if tensor.is_floating_point() and len(unpackers) < len(node.users):
            in_float[names[node]] += tensor.numel()
        elif any(user.args[0] is node for user in unpackers):
            quantised += tensor.numel()
    largest = max(in_float, key=in_float.__getitem__, default=None)
    return Weights(quantised + in_float.total(), in_float.total(), largest)


class StateWatcher:
    """Finds how much of the state one sequence of runs writes to."""

    def __init__(self, program: ExportedProgram) -> None:
        graph = program.graph
        self.updates = state_updates(program, graph)
        specs = program.graph_signature.input_specs
        names = dict(zip(graph.find_nodes(op="placeholder"), specs, strict=True))
        stored = stored_tensors(program, graph)
        self._first = {names[node].target: stored[node] for node in self.updates}
        self._written = {
            name: torch.zeros_like(t, dtype=torch.bool) for name, t in self._first.items()
        }

    def see(self, values: Sequence[Tensor]) -> None:
        """The values of `updates` after a run."""
        for (name, first), value in zip(self._first.items(), values, strict=True):
            self._written[name] |= value != first

    def fillings(self) -> list[Filling]:
        def along(name: str, axis: int) -> Filling:
            rows = self._written[name].movedim(axis, 0)
            return Filling(name, int(rows.reshape(len(rows), -1).any(1).sum()), len(rows))

        return [
            min((along(name, axis) for axis in range(each.dim())), key=lambda f: f.filled / f.size)
            for name, each in self._written.items()
            if each.numel() > 1
        ]
