"""Changing a copy of an exported program, node by node.

Nothing is traced again, so dynamic shapes, layers and source lines stay as they were exported.
"""

import copy
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeAlias

import torch
from torch import Tensor
from torch._dispatch.python import enable_python_dispatcher
from torch._guards import detect_fake_mode
from torch.export import ExportedProgram, ExportGraphSignature, ModuleCallEntry, ModuleCallSignature
from torch.export.graph_signature import (
    InputKind,
    InputSpec,
    OutputKind,
    OutputSpec,
    SymIntArgument,
    TensorArgument,
)
from torch.fx import Graph, Node, map_arg
from torch.fx.experimental.symbolic_shapes import statically_known_true
from torch.utils._pytree import tree_structure

from etprof._pytorch.rewriting.branches import flat_graph, nest_branches
from etprof._pytorch.rewriting.graphs import (
    constant_nodes,
    dtype,
    evaluate,
    functional,
    is_quantisation,
    shape,
    stored_tensors,
    unchanging,
)

aten = torch.ops.aten

#: How the name of each constant that a rewrite adds begins.
STORED_NAME = "b_tuned"

#: A size in a graph: a number, or the node that computes it.
Size: TypeAlias = int | Node


def same_sizes(first: Sequence[Any], second: Sequence[Any]) -> bool:
    """For every input, and not just for the one that the model was exported with."""
    return len(first) == len(second) and all(
        statically_known_true(a == b) for a, b in zip(first, second, strict=True)
    )


class Editor:
    def __init__(self, program: ExportedProgram) -> None:
        self._original = program
        self.program = functional(program)
        self.graph = flat_graph(self.program)
        inputs = self.graph.find_nodes(op="placeholder")
        self._specs = dict(zip(inputs, self.program.graph_signature.input_specs, strict=True))
        self._stored = unchanging(self.program, stored_tensors(self.program, self.graph))
        self._constant = constant_nodes(self.graph, self._stored, stop_at=is_quantisation)
        self._fake_mode = detect_fake_mode([node.meta.get("val") for node in self.graph.nodes])
        self._origin: dict[str, Any] = {}
        self._changed = False

    def nodes(self, *operators: object) -> list[Node]:
        return [node for node in self.graph.nodes if node.target in operators]

    def is_constant(self, node: object) -> bool:
        """Whether no input or state bears on it. What is already quantised does not count."""
        return isinstance(node, Node) and node in self._constant

    def is_fixed(self, node: Node) -> bool:
        """As `is_constant`, but a quantised weight counts too."""
        sources = node.all_input_nodes
        return self.is_constant(node) or (
            is_quantisation(node) and all(map(self.is_fixed, sources))
        )

    def value(self, node: Node) -> Tensor:
        """Of a node that is constant or fixed."""
        return evaluate([node], self._stored)[0]

    @contextmanager
    def before(self, node: Node, like: Node | None = None) -> Iterator[None]:
        """New nodes go before `node`, and have its layer and source line, or those of `like`."""
        meta = (like or node).meta
        self._origin = {key: meta[key] for key in ("nn_module_stack", "stack_trace") if key in meta}
        with self.graph.inserting_before(node):
            yield

    def call(self, operator: Callable[..., Any], *args: Any, **kwargs: Any) -> Node:
        node = self.graph.call_function(operator, args, kwargs)
        fake_args, fake_kwargs = map_arg((args, kwargs), lambda given: given.meta["val"])
        with self._fake_mode, enable_python_dispatcher(), torch.no_grad():
            node.meta.update(self._origin, val=operator(*fake_args, **fake_kwargs))
        if not is_quantisation(node) and self._constant.issuperset(node.all_input_nodes):
            self._constant.add(node)
        self._changed = True
        return node

    def store(self, tensor: Tensor) -> Node:
        """A new constant."""
        last = [node for node, spec in self._specs.items() if spec.kind == InputKind.USER_INPUT]
        with self.graph.inserting_before(last[0] if last else next(iter(self.graph.nodes))):
            node = self.graph.placeholder(STORED_NAME)
        node.target = node.name
        self._stored[node] = tensor = tensor.detach().contiguous()
        self._specs[node] = InputSpec(InputKind.BUFFER, TensorArgument(node.name), node.name, True)
        node.meta["val"] = self._fake_mode.from_tensor(tensor, static_shapes=True)
        self._constant.add(node)
        return node

    def replace(self, old: Node, new: Node) -> None:
        old.replace_all_uses_with(new)
        self.graph.erase_node(old)  # attention may be random, so it never counts as dead code
        self._changed = True

    def sizes(self, node: Node) -> list[Size]:
        return [
            size if isinstance(size, int) else self.call(aten.sym_size.int, node, axis)
            for axis, size in enumerate(shape(node))
        ]

    def reshape(self, node: Node, sizes: Sequence[Size]) -> Node:
        # XNNPACK takes a reshape with one unknown size if that is written as -1.
        if sum(isinstance(size, Node) or size == -1 for size in sizes) == 1:
            sizes = [-1 if isinstance(size, Node) else size for size in sizes]
        return self.call(aten.reshape.default, node, list(sizes))

    def extract(
        self, nodes: Collection[Node], results: Sequence[Node]
    ) -> tuple[ExportedProgram, list[Node]]:
        """Some nodes as a program of their own, and the nodes that are its inputs."""
        used = [each for node in nodes for each in node.all_input_nodes if each not in nodes]
        sources = list(dict.fromkeys(used))
        inputs = [source for source in sources if not self.is_constant(source)]
        graph, specs, tensors = Graph(), [], {}
        copies: dict[Node, Node] = {}
        for source in sorted(sources, key=lambda source: source in inputs):
            node = copies[source] = graph.placeholder(source.name)
            node.meta["val"] = source.meta["val"]
            if source in inputs:
                specs.append(InputSpec(InputKind.USER_INPUT, _argument(node), None))
            else:
                tensors[node.name] = self.value(source)
                specs.append(InputSpec(InputKind.BUFFER, _argument(node), node.name, True))
        for node in nodes:
            copies[node] = graph.node_copy(node, copies.__getitem__)
        returned = tuple(copies[result] for result in results)
        graph.output(returned)
        outputs = [OutputSpec(OutputKind.USER_OUTPUT, _argument(node), None) for node in returned]
        layouts = tree_structure(((0,) * len(inputs), {})), tree_structure((0,) * len(returned))
        program = ExportedProgram(
            root=self.graph.owning_module,
            graph=graph,
            graph_signature=ExportGraphSignature(specs, outputs),
            state_dict=tensors,
            range_constraints=dict(self.program.range_constraints),
            module_call_graph=[ModuleCallEntry("", ModuleCallSignature([], [], *layouts))],
            verifiers=self.program.verifiers,
        )
        return program, inputs

    def finish(self) -> ExportedProgram:
        """The changed program, or the very one that was given if nothing changed."""
        if not self._changed:
            return self._original
        # ExecuTorch drops these too. Here they would keep dead nodes alive.
        for node in self.nodes(aten._assert_tensor_metadata.default):
            self.graph.erase_node(node)
        self.graph.eliminate_dead_code()
        # A view depends on how its source lies in memory, which a new operator may have changed.
        for node in self.nodes(aten.view.default, aten._unsafe_view.default):
            node.target = aten.reshape.default
        nest_branches(self.graph)
        old = self.program
        inputs = self._remaining_inputs()
        tensors = {
            spec.target: self._stored.get(node, old.state_dict.get(spec.target))
            for node, spec in inputs.items()
            if spec.kind == InputKind.PARAMETER or spec.persistent
        }
        targets = {spec.target for spec in inputs.values()}
        [returned] = self.graph.output_node().args
        signature = ExportGraphSignature(
            [_named(spec, node) for node, spec in inputs.items()],
            [
                _named(*pair)
                for pair in zip(old.graph_signature.output_specs, returned, strict=True)
            ],
        )
        program = ExportedProgram(
            root=self.graph.owning_module,
            graph=self.graph,
            graph_signature=signature,
            state_dict=tensors,
            range_constraints=dict(old.range_constraints),
            module_call_graph=copy.deepcopy(old.module_call_graph),
            example_inputs=old.example_inputs,
            constants={name: value for name, value in old.constants.items() if name in targets},
            verifiers=old.verifiers,
        )
        program.graph_module.meta.update(old.graph_module.meta)
        return program

    def _remaining_inputs(self) -> dict[Node, InputSpec]:
        for node in self._stored:
            if not node.users:
                self.graph.erase_node(node)
        return {node: self._specs[node] for node in self.graph.nodes if node.op == "placeholder"}


def _argument(node: Node) -> Any:
    return TensorArgument(node.name) if dtype(node) else SymIntArgument(node.name)


def _named(spec: Any, node: object) -> Any:
    return replace(spec, arg=replace(spec.arg, name=node.name)) if isinstance(node, Node) else spec
