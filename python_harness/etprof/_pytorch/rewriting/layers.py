"""The operators that can be quantised, and the names that users know them by."""

from collections import Counter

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
_WEIGHTED = ("linear", "convolution", "embedding")


def kind(node: Node) -> str | None:
    return _KINDS.get(operator_name(node))


def layer_names(graph: Graph) -> dict[Node, str]:
    """A module's path names its operator with weights: "blocks.0.fc".

    Other operators have their kind added, and from the second on a number: "blocks.0:add#2".
    """
    names: dict[Node, str] = {}
    seen: Counter[str] = Counter()
    for node in graph.nodes:
        if found := kind(node):
            modules = list(node.meta.get("nn_module_stack", {}).values())
            path = modules[-1][0] if modules else ""
            name = path if path and found in _WEIGHTED else f"{path}:{found}"
            seen[name] += 1
            names[node] = name if seen[name] == 1 else f"{name}#{seen[name]}"
    return names
