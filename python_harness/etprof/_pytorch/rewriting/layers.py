"""The operators that can be quantised, and the names that users know them by."""

from torch.fx import Graph, Node

from etprof._pytorch.rewriting.graphs import operator_name

_KINDS = {
    "linear": "linear",
    **dict.fromkeys(("addmm", "mm", "bmm", "matmul"), "matmul"),
    **dict.fromkeys(("conv1d", "conv2d", "convolution"), "convolution"),
    **dict.fromkeys(("conv_transpose1d", "conv_transpose2d"), "convolution"),
    **dict.fromkeys(("embedding", "embedding_byte", "embedding_4bit"), "embedding"),
    **{name: name for name in ("add", "mul", "cat")},
}
WEIGHTED = ("linear", "convolution", "embedding")


def kind(node: Node) -> str | None:
    return _KINDS.get(operator_name(node))


def stored_weight(node: Node) -> Node | None:
    """The input node that a layer's weight is made from, if the layer has one."""
    if kind(node) not in WEIGHTED:
        return None
    source = node.args[0 if kind(node) == "embedding" else 1]
    while source.all_input_nodes:
        source = source.all_input_nodes[0]
    return source


def module_path(node: Node) -> str:
    modules = list(node.meta.get("nn_module_stack", {}).values())
    return modules[-1][0] if modules else ""


def layer_names(graph: Graph) -> dict[Node, str]:
    """A module's path names its operator with weights: "blocks.0.fc".

    Other operators have their kind added, and from the second on a number: "blocks.0:add#2".
    All calls of a module with one weight, such as the steps of an LSTM, are one layer.
    """
    names: dict[Node, str] = {}
    seen: dict[str, dict[Node, int]] = {}
    for node in graph.nodes:
        if found := kind(node):
            path = module_path(node)
            name = path if path and found in WEIGHTED else f"{path}:{found}"
            numbers = seen.setdefault(name, {})
            number = numbers.setdefault(stored_weight(node) or node, len(numbers) + 1)
            names[node] = name if number == 1 else f"{name}#{number}"
    return names
