"""Reading and running the graph of an exported program."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx import Graph, Node, map_arg

#: A program's inputs, flattened: tensors or NumPy arrays. None stands for an exported scalar.
Sample = Sequence[Any]
Values = dict[Node, Any]

#: The value of every node in a branch that a run does not take.
NOT_TAKEN = object()

_STORED = (InputKind.PARAMETER, InputKind.BUFFER, InputKind.CONSTANT_TENSOR)
_QUANTISATION_NAMESPACES = ("quantized_decomposed", "torchao")


class Runs(list[Sample]):
    """The inputs of runs that follow each other, with the model's state kept between them."""


def as_sequences(samples: Sequence[Sample | Runs]) -> list[Sequence[Sample]]:
    """The samples that are single runs follow each other, as one more sequence."""
    singles = [sample for sample in samples if not isinstance(sample, Runs)]
    return [singles, *(sample for sample in samples if isinstance(sample, Runs))]


def enter_branch(value: Any, condition: Any, side: bool, key: str) -> Any:
    """In a graph without nested branches, a value on its way into one side of a `torch.cond`."""
    return value if bool(condition) == side else NOT_TAKEN


def leave_branches(condition: Any, if_true: list[Any], if_false: list[Any], key: str) -> Any:
    """The results of the side that was taken. `key` is that of the sides' `enter_branch`."""
    return NOT_TAKEN if condition is NOT_TAKEN else if_true if condition else if_false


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


def first_equals(graph: Graph) -> dict[Node, Node]:
    """For each node of a functional graph, the first that does the same to the same values."""
    equals: dict[Node, Node] = {}
    firsts: dict[str, Node] = {}
    for node in graph.nodes:
        equals[node] = node
        if _is_repeatable(node):
            # As text, since 1, 1.0 and True are equal in Python and give different tensors.
            call = repr((node.target, map_arg((node.args, node.kwargs), equals.__getitem__)))
            equals[node] = firsts.setdefault(call, node)
    return equals


def _is_repeatable(node: Node) -> bool:
    if not operator_name(node):
        return node.target is operator.getitem
    # Another library's operator may keep state, or run only on the device.
    is_known = node.target.namespace == "aten" or is_quantisation(node)
    return is_known and not is_random(node) and "empty" not in operator_name(node)


def is_random(node: Node) -> bool:
    if not operator_name(node) or torch.Tag.nondeterministic_seeded not in node.target.tags:
        return False
    # Dropout, attention and recurrent layers have the tag even where they drop nothing.
    given = arguments(node)
    return given.get("train") is not False and given.get("dropout_p", given.get("dropout")) != 0


def bind(program: ExportedProgram, graph: Graph, sample: Sample) -> Values:
    """The value of each input node, with the state at its first values."""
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


def judged_outputs(program: ExportedProgram, graph: Graph) -> list[Any]:
    """Nodes or plain values, in a .pte's order: the inputs that it writes, then its results."""
    kinds = (OutputKind.USER_INPUT_MUTATION, OutputKind.USER_OUTPUT)
    pairs = zip(program.graph_signature.output_specs, graph.output_node().args[0], strict=True)
    return [result for spec, result in pairs if spec.kind in kinds]


def written_inputs(program: ExportedProgram) -> list[int]:
    """The positions of the inputs that a run writes to."""
    signature = program.graph_signature
    names = [spec.arg.name for spec in signature.input_specs if spec.kind == InputKind.USER_INPUT]
    return [names.index(name) for name in signature.user_inputs_to_mutate.values()]


def state_updates(program: ExportedProgram, graph: Graph) -> dict[Node, Node]:
    """For the input node of each tensor of state, the node that gives its next value."""
    signature = program.graph_signature
    inputs = zip(signature.input_specs, graph.find_nodes(op="placeholder"), strict=True)
    stored = {spec.target: node for spec, node in inputs if spec.kind in _STORED}
    outputs = zip(signature.output_specs, graph.output_node().args[0], strict=True)
    return {
        stored[spec.target]: result
        for spec, result in outputs
        if spec.kind != OutputKind.USER_INPUT_MUTATION and spec.target in stored
    }


def call_node(node: Node, value_of: Callable[[Node], Any]) -> Any:
    if node.op == "get_attr":  # the body of a loop, say
        return operator.attrgetter(node.target)(node.graph.owning_module)
    values = {source: value_of(source) for source in node.all_input_nodes}
    if node.target is not leave_branches and any(each is NOT_TAKEN for each in values.values()):
        return NOT_TAKEN
    args, kwargs = map_arg((node.args, node.kwargs), values.__getitem__)
    return node.target(*args, **kwargs)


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


def run(
    program: ExportedProgram,
    graph: Graph,
    sequences: Iterable[Iterable[Sample]],
    wanted: Sequence[Any],
    compute: Callable[[Node, Callable[[Node], Any]], Any] = call_node,
) -> Iterator[list[Any]]:
    """The values of `wanted` in each run. Each sequence starts from the state's first values.

    `graph` is that of the functional `program`, or a copy with the same inputs and outputs.
    """
    stored = unchanging(program, stored_tensors(program, graph))
    constant = constant_nodes(graph, stored)
    # Unpacking the weights again for each run would take longer than the model does.
    used = [node for node in constant if not constant.issuperset(node.users)]
    known = dict(zip(used, evaluate(used, stored), strict=True))
    updates = state_updates(program, graph)
    for sequence in sequences:
        state: Values = {}
        for sample in sequence:
            inputs = bind(program, graph, sample) | known | state
            values = evaluate([*wanted, *updates.values()], inputs, compute)
            state = dict(zip(updates, values[len(wanted) :], strict=True))
            yield values[: len(wanted)]
