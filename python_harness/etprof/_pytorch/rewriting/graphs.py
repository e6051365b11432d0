"""Reading and running the graph of an exported program."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind
from torch.fx import Graph, Node, map_arg

#: A program's inputs, flattened: tensors or NumPy arrays. None stands for an exported scalar.
Sample = Sequence[Any]
Values = dict[Node, Any]

_STORED = (InputKind.PARAMETER, InputKind.BUFFER, InputKind.CONSTANT_TENSOR)
_QUANTISATION_NAMESPACES = ("quantized_decomposed", "torchao")


def functional(program: ExportedProgram) -> ExportedProgram:
    """Without operators that write in place, so that each node stands for one value."""
    return program.run_decompositions({}) if program.dialect == "TRAINING" else program


def shape(node: Node) -> Any:
    return node.meta["val"].shape


def dtype(node: object) -> Any:
    """None for what is not a tensor."""
    value = node.meta.get("val") if isinstance(node, Node) else None
    return value.dtype if isinstance(value, Tensor) else None


def arguments(node: Node) -> dict[str, Any]:
    """By the names in the operator's schema, with the defaults."""
    return {
        wanted.name: node.args[index]
        if index < len(node.args)
        else node.kwargs.get(wanted.name, wanted.default_value)
        for index, wanted in enumerate(node.target._schema.arguments)
    }


def operator_name(node: Node) -> str:
    """Such as "linear", or "" for a node that calls none of PyTorch's operators."""
    is_operator = isinstance(node.target, torch._ops.OpOverload)
    return str(node.target.overloadpacket.__name__) if is_operator else ""


def is_quantisation(node: Node) -> bool:
    return getattr(node.target, "namespace", None) in _QUANTISATION_NAMESPACES


def stored_tensors(program: ExportedProgram, graph: Graph) -> Values:
    """The weights, buffers and constants, by their nodes in the program's graph or in a copy."""
    tensors = {**program.state_dict, **program.constants}
    specs = program.graph_signature.input_specs
    return {
        node: tensors[spec.target]
        for node, spec in zip(graph.find_nodes(op="placeholder"), specs, strict=True)
        if spec.kind in _STORED
    }


def unchanging(program: ExportedProgram, stored: Values) -> Values:
    """Those of `stored_tensors` that no run writes to."""
    signature = program.graph_signature
    written = {spec.target for spec in signature.output_specs}
    specs = (spec for spec in signature.input_specs if spec.kind in _STORED)
    return {
        node: tensor
        for (node, tensor), spec in zip(stored.items(), specs, strict=True)
        if spec.target not in written
    }


def constant_nodes(
    graph: Graph, stored: Iterable[Node], stop_at: Callable[[Node], bool] = lambda node: False
) -> set[Node]:
    """The nodes that have the same value in every run."""
    constant = set(stored)
    for node in graph.nodes:
        if _is_repeatable(node) and not stop_at(node) and constant.issuperset(node.all_input_nodes):
            constant.add(node)
    return constant


def _is_repeatable(node: Node) -> bool:
    if not operator_name(node):
        return node.target is operator.getitem
    is_random = torch.Tag.nondeterministic_seeded in node.target.tags
    # Another library's operator may keep state, or run only on the device.
    is_known = node.target.namespace == "aten" or is_quantisation(node)
    return is_known and not is_random and "empty" not in operator_name(node)


def bind(program: ExportedProgram, graph: Graph, sample: Sample) -> Values:
    """The value of each input node, for a first run on this sample."""
    values = stored_tensors(program, graph)
    inputs = [node for node in graph.find_nodes(op="placeholder") if node not in values]
    if len(sample) > len(inputs):
        raise ValueError(f"the sample has {len(sample)} inputs, and the model takes {len(inputs)}")
    for index, node in enumerate(inputs):
        given = sample[index] if index < len(sample) else None
        if given is None and dtype(node):
            raise ValueError(f"the sample lacks input {index}")
        if given is None:
            values[node] = node.meta["val"]
        elif dtype(node):
            values[node] = _like(node.meta["val"], torch.as_tensor(given))
        else:
            values[node] = torch.as_tensor(given).item()
    return values


def _like(exported: Tensor, given: Tensor) -> Tensor:
    is_channels_last = given.dim() == exported.dim() == 4 and not exported.is_contiguous()
    layout = torch.channels_last if is_channels_last else torch.contiguous_format
    return given.to(exported.dtype).contiguous(memory_format=layout)


def user_outputs(program: ExportedProgram, graph: Graph) -> list[Any]:
    """Nodes, or plain values. What a run writes back into its inputs and state comes before."""
    [returned] = graph.output_node().args
    return list(returned[len(returned) - len(program.graph_signature.user_outputs) :])


def call_node(node: Node, value_of: Callable[[Node], Any]) -> Any:
    if node.op == "get_attr":  # a branch of torch.cond, say
        return operator.attrgetter(node.target)(node.graph.owning_module)
    return node.target(*map_arg(node.args, value_of), **map_arg(node.kwargs, value_of))


def evaluate(
    wanted: Sequence[Any],
    known: Mapping[Node, Any],
    compute: Callable[[Node, Callable[[Node], Any]], Any] = call_node,
) -> list[Any]:
    """The values of some nodes. Only what they need is run, and held no longer than needed."""
    order = _needed([node for node in wanted if isinstance(node, Node)], known)
    last_use = {source: node for node in order for source in node.all_input_nodes}
    kept = {node for node in wanted if isinstance(node, Node)}
    values: Values = {}

    def value_of(node: Node) -> Any:
        return known[node] if node in known else values[node]

    with torch.no_grad():
        for node in order:
            values[node] = compute(node, value_of)
            for source in node.all_input_nodes:
                if last_use[source] is node and source not in kept:
                    values.pop(source, None)
    return list(map_arg(wanted, value_of))


def _needed(wanted: list[Node], known: Mapping[Node, Any]) -> list[Node]:
    needed: set[Node] = set()
    while wanted:
        node = wanted.pop()
        if node not in needed and node not in known:
            needed.add(node)
            wanted += node.all_input_nodes
    return sorted(needed)


def run(program: ExportedProgram, samples: Iterable[Sample]) -> Iterator[list[Any]]:
    """The outputs of a functional program in eager PyTorch, each as of a first run."""
    graph = program.graph
    stored = unchanging(program, stored_tensors(program, graph))
    constant = constant_nodes(graph, stored)
    # Unpacking the weights again for each sample would take longer than the model does.
    used = [node for node in constant if not constant.issuperset(node.users)]
    known = dict(zip(used, evaluate(used, stored), strict=True))
    for sample in samples:
        yield evaluate(user_outputs(program, graph), bind(program, graph, sample) | known)
