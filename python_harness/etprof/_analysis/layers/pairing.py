"""Which node of an XNNPACK graph each of the delegate's events timed.

The events carry no id. XNNPACK runs nodes in order, but drops some and adds others, so the nth
event of a kind is paired with the nth node of that kind only where the counts and the order agree.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import prod

from etprof._base.kinds import BATCH_NORM, HEAVY, operator_kind, xnnpack_event
from etprof._model import record
from etprof._model.xnnpack_graph import UNKNOWN, Graph, Node

_EVENT_NAMES = {
    "ApproxGELU": "GELU",
    "Depthwise Convolution": "Convolution",
    "Dynamic Fully Connected": "Fully Connected",
    "Concatenate": "Copy",
}
_BINARY = frozenset({"Add", "Subtract", "Multiply", "Divide", "Minimum", "Maximum"})

#: An event's name and the node that it stands for.
_Expected = list[tuple[str, Node]]


def pair(event_names: Sequence[str], graph: Graph) -> list[Node | None]:
    """Give each event, in the order they ran, its node, or None where that is in doubt."""
    events = [_plain_name(name) for name in event_names]
    # Whether a 1x1 convolution runs as a matrix multiply depends on the build and the data type.
    # The counts of nodes and events match for only one of the two, so take the one that pairs more.
    readings = [_pair(events, _expected(graph, as_matmul)) for as_matmul in (True, False)]
    if graph.unknown_nodes:  # their events may have the name of another node's, and spoil its count
        for name in dict.fromkeys(name for name, _ in _expected(graph, True)):
            readings += [_pair(events, _expected(graph, flag, name)) for flag in (True, False)]
    known = [[n if n and n.name != UNKNOWN else None for n in nodes] for nodes in readings]
    return max(known, key=lambda nodes: sum(node is not None for node in nodes))


def with_lost_handles(graph: Graph, export: record.ExportedMethod, handles: Sequence[int]) -> Graph:
    """Restore the handles of heavy nodes that the backend rewrote, such as addmm to linear.

    They are the partition's heavy operators that no node names, if counts and sizes agree.
    """
    own = dict.fromkeys(handles)
    heavy = {at: node for at, node in enumerate(graph.nodes) if operator_kind(node.name) in HEAVY}
    named = {node.handle for node in heavy.values()}
    lost = [at for at, node in heavy.items() if node.handle not in own]
    unnamed, before = [], ""
    for handle in own:
        for part in export.nodes.get(handle, ()):
            runs_alone = part.kind in HEAVY or (part.kind == BATCH_NORM and before not in HEAVY)
            if runs_alone and handle not in named:
                unnamed.append((handle, part))
            before = part.kind
    if len(lost) != len(unnamed):
        return graph
    nodes = list(graph.nodes)
    for at, (handle, part) in zip(lost, unnamed, strict=True):
        if part.shape is None or not all(map(part.could_make, nodes[at].outputs)):
            return graph
        nodes[at] = replace(nodes[at], handle=handle)
    return replace(graph, nodes=tuple(nodes))


def flops(node: Node) -> int | None:
    """Two for each multiply-add of a convolution or matrix multiply of fixed size."""
    if operator_kind(node.name) not in HEAVY or not node.outputs or node.outputs[0].dynamic:
        return None
    data, weights = (tensor.shape for tensor in node.inputs)
    outputs = prod(node.outputs[0].shape)
    if node.name == "Convolution":  # weights are [out, height, width, in / groups]
        return 2 * outputs * prod(weights[1:])
    if node.name == "Depthwise Convolution":  # [1, height, width, out]
        return 2 * outputs * prod(weights[:-1])
    if node.name == "Deconvolution":
        return 2 * prod(data[:-1]) * prod(weights)
    return 2 * outputs * prod(data[-1:])


def _plain_name(event_name: str) -> str:
    parts = xnnpack_event(event_name)
    return _EVENT_NAMES.get(parts.operator, parts.operator) if parts else event_name


def _expected(graph: Graph, pointwise_as_matmul: bool, unknown_as: str = UNKNOWN) -> _Expected:
    expected = []
    for node in graph.nodes:
        name = unknown_as if node.name == UNKNOWN else _EVENT_NAMES.get(node.name, node.name)
        if node.pointwise and pointwise_as_matmul:
            name = "Fully Connected"
        expected.append((name, node))
        if node.clamped and name in _BINARY:  # these cannot clamp, so XNNPACK adds an operator
            expected.append(("Clamp", replace(node, name="Clamp", inputs=node.outputs)))
    return expected


def _pair(events: list[str], expected: _Expected) -> list[Node | None]:
    places: dict[str, list[int]] = defaultdict(list)
    for place, (name, _) in enumerate(expected):
        places[name].append(place)
    counts = Counter(events)
    unused = {name: iter(found) for name, found in places.items() if len(found) == counts[name]}
    pairs = {event: next(unused[name]) for event, name in enumerate(events) if name in unused}
    while crossed := {
        events[event]
        for neighbours in pairwise(pairs)
        if pairs[neighbours[0]] > pairs[neighbours[1]]
        for event in neighbours
    }:
        pairs = {event: place for event, place in pairs.items() if events[event] not in crossed}
    return [expected[pairs[event]][1] if event in pairs else None for event in range(len(events))]
