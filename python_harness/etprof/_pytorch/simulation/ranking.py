"""Running a graph with one layer rounded and every other exact."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.export import ExportedProgram
from torch.fx import Node, map_arg

from etprof._analysis.accuracy.agreement import Array, OutputArrays, accuracy, sqnr_db
from etprof._pytorch.facts import LayerError
from etprof._pytorch.rewriting.branches import flat_graph
from etprof._pytorch.rewriting.graphs import (
    NOT_TAKEN,
    Sample,
    Values,
    bind,
    dtype,
    judged_outputs,
    run,
    state_updates,
)

#: Each layer costs a pass over a sequence, so only its start is ranked on.
_MAX_RANKED_RUNS = 16


def outputs(
    program: ExportedProgram, sequences: Iterable[Iterable[Sample]]
) -> Iterator[OutputArrays]:
    """Those of each run of a functional program, with the inputs that it writes first."""
    return map(
        as_arrays, run(program, program.graph, sequences, judged_outputs(program, program.graph))
    )


def as_arrays(values: Iterable[Any]) -> OutputArrays:
    def array(value: Any) -> Array | None:
        if isinstance(value, Tensor):
            value = value.detach()
            return np.asarray(value.float() if value.dtype == torch.bfloat16 else value)
        return np.asarray(value) if isinstance(value, int | float) else None

    return [array(value) for value in values]


class Simulation(ABC):
    """A graph in which each layer can be run exactly, or as the program rounds it."""

    def __init__(self, program: ExportedProgram) -> None:
        self._program = program
        self._graph = flat_graph(program)
        #: The name of each node that rounds. Several nodes may be one layer.
        self._layers: dict[Node, str] = {}
        #: The exact values of the nodes that are the same in every run.
        self._known: Values = {}
        #: The other nodes that a run needs, in order.
        self._order = [
            node
            for node in self._graph.nodes
            if node.op != "placeholder" and (node.users or dtype(node))
        ]

    @abstractmethod
    def _exact(self, node: Node, value_of: Callable[[Node], Any]) -> Any: ...

    @abstractmethod
    def _rounded(self, node: Node, values: Values) -> tuple[Node, Any]:
        """A layer's result, and the node that holds it: its own, or one that runs as part of it."""

    @abstractmethod
    def _kind(self, node: Node) -> str: ...

    def _inputs(self, sample: Sample) -> Values:
        return bind(self._program, self._graph, sample) | self._known

    def exact_outputs(self, sample: Sample) -> OutputArrays:
        """With no layer rounded. They are the original's, if the two are one model."""
        return self._outputs(self._run(self._inputs(sample), (), None)[0])

    def errors(
        self, sequences: Sequence[Sequence[Sample]], kinds: Collection[str] = ()
    ) -> list[LayerError]:
        """Of the layers of those kinds, or else of all. The one that adds most comes first."""
        layers: dict[str, list[Node]] = {}
        for node, name in self._layers.items():
            if not kinds or self._kind(node) in kinds:
                layers.setdefault(name, []).append(node)
        found = [self._noises(runs[:_MAX_RANKED_RUNS], layers.values()) for runs in sequences]
        errors = [
            LayerError(
                name,
                self._kind(nodes[0]),
                nodes[0].meta.get("stack_trace") or "",
                fmean(own for own, _ in noises),
                fmean(noise for _, noise in noises),
            )
            for (name, nodes), *noises in zip(layers.items(), *found, strict=True)
        ]
        return sorted(errors, key=lambda error: (-error.noise, -error.own_noise))

    def _noises(
        self, runs: Sequence[Sample], layers: Iterable[list[Node]]
    ) -> list[tuple[float, float]]:
        """For each layer, the noise at its own output and at the model's."""
        inputs = [self._inputs(sample) for sample in runs]
        exact, _ = self._run(inputs[0], (), None)
        expected = [self._outputs(values) for values, _ in self._sequence(inputs, (), exact)]
        noises = []
        for layer in layers:
            actual: list[OutputArrays] = []
            own_db = float("inf")
            for values, end in self._sequence(inputs, layer, exact):
                if end and not actual and dtype(end):
                    own_db = sqnr_db(*(each[end].float().numpy() for each in (exact, values)))
                actual.append(self._outputs(values))
            judged = accuracy(("", *pair) for pair in zip(expected, actual, strict=True)).each
            # Ids are either right or wrong, which ranks nothing.
            worst_db = min((e.sqnr_db for e in judged if e.sqnr_db is not None), default=own_db)
            noises.append((10 ** (-own_db / 10), 10 ** (-worst_db / 10)))
        return noises

    def _sequence(
        self, inputs: Sequence[Values], layer: Collection[Node], first_exact: Values
    ) -> Iterator[tuple[Values, Node | None]]:
        updates = state_updates(self._program, self._graph)
        state: Values = {}
        for index, given in enumerate(inputs):
            values, end = self._run(given | state, layer, None if index else first_exact)
            state = {node: values[update] for node, update in updates.items()}
            yield values, end

    def _run(
        self, inputs: Values, layer: Collection[Node], exact: Values | None
    ) -> tuple[Values, Node | None]:
        """Every node's value, and the layer's last node. `exact` has those that it spares."""
        values = dict(inputs)
        changed: set[Node] = set()
        last = None
        with torch.no_grad():
            for node in self._order:
                if node in values:
                    continue
                sources = node.all_input_nodes
                if node in layer and not any(values.get(each) is NOT_TAKEN for each in sources):
                    last, value = self._rounded(node, values)
                    values[node] = values[last] = value
                    changed.add(last)
                elif exact is not None and changed.isdisjoint(sources):
                    values[node] = exact[node]
                else:
                    values[node] = self._exact(node, values.__getitem__)
                    changed.add(node)
        return values, last

    def _outputs(self, values: Values) -> OutputArrays:
        return as_arrays(map_arg(judged_outputs(self._program, self._graph), values.__getitem__))
