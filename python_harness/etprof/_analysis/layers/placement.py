"""Which nodes of the exported graph each instruction came from.

The record maps most of them. It leaves out operators that change their arguments, everything
inside control flow, and the views and copies that late passes add.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from etprof._base.kinds import operator_kind
from etprof._model.program import CompiledMethod
from etprof._model.record import ExportedMethod
from etprof._model.record_graph import PRIMITIVE, Node

#: Passes that run after the record's graph is saved add and replace operators of these kinds.
REWRITTEN = frozenset({"convert", "copy", "reshape", "scalar_tensor", "full", "select", "slice"})


class Place(NamedTuple):
    layer: str | None = None
    source: str | None = None
    inferred: bool = False  #: nothing in the files says so outright


def place_of(nodes: Sequence[Node | Place], inferred: bool = False) -> Place:
    """The innermost layer that holds them all, and their line if they have one in common."""
    paths = [node.layer.split(".") for node in nodes if node.layer is not None]
    shared = takewhile(lambda names: len(set(names)) == 1, zip(*paths, strict=False))
    layer = ".".join(names[0] for names in shared) if paths else None
    sources = {node.source for node in nodes}
    return Place(layer, sources.pop() if len(sources) == 1 else None, inferred)


def kernel_kinds(model: CompiledMethod) -> dict[int, str]:
    """Each kernel's kind by instruction, for the operators that a trace also names."""
    return {
        index: operator_kind(step.name)
        for index, step in enumerate(model.instructions)
        if step.call == "kernel" and not step.name.startswith(PRIMITIVE)
    }


def kernel_nodes(export: ExportedMethod, kinds: Mapping[int, str]) -> dict[int, Node]:
    """The node of each kernel that has one.

    Kernels that the record does not map are paired, in order, with the nodes of their kind that
    no instruction claims, if there are as many of each.
    """
    found = {}
    unmapped = defaultdict(list)
    for index, kind in sorted(kinds.items()):
        if index not in export.handles:
            unmapped[kind].append(index)
        elif nodes := [n for n in export.nodes_of(export.handles[index]) if n.kind == kind]:
            found[index] = nodes[0]
    claimed = {handle for handles in export.handles.values() for handle in handles}
    unclaimed = defaultdict(list)
    for node in export.nodes_of(tuple(h for h in export.nodes if h not in claimed)):
        if not node.operator.startswith(PRIMITIVE):
            unclaimed[node.kind].append(node)
    for kind, indexes in unmapped.items():
        if kind not in REWRITTEN and len(indexes) == len(unclaimed[kind]):
            found |= dict(zip(indexes, unclaimed[kind], strict=True))
    return found


def place_kernels(
    export: ExportedMethod, kinds: Mapping[int, str], model: CompiledMethod | None
) -> dict[int, Place]:
    """Each kernel's place, by instruction. Given the model, one with no node is inferred."""
    places = {
        index: place_of([node], inferred=index not in export.handles)
        for index, node in kernel_nodes(export, kinds).items()
    }
    for index, handles in export.handles.items():
        nodes = export.nodes_of(handles)
        if index not in kinds and index not in export.partitions and nodes:
            places[index] = place_of(nodes)  # it reports no name to check the node against
    return places | _among_neighbours(model, export, places) if model else places


def place_result(export: ExportedMethod, partition: int, handle: int | None) -> Place:
    """Where a delegate's result is made, given the handle of its maker if that is known."""
    handles = export.handles.get(partition, ())
    own = (handle,) if handle is not None and handle in handles else handles
    return place_of(export.nodes_of(own), inferred=True)


def _among_neighbours(
    model: CompiledMethod, export: ExportedMethod, places: Mapping[int, Place]
) -> dict[int, Place]:
    """The layer that holds both what makes a kernel's inputs and what uses its results."""
    steps = model.instructions
    known = {i: place_of(export.nodes_of(export.handles.get(i, ()))) for i in export.partitions}
    known |= places
    users = defaultdict(list)
    for index, step in enumerate(steps):
        for value in step.reads:
            users[value.index].append(index)
    made: dict[int, Place] = {}
    found = {}
    for index, step in enumerate(steps):
        if step.call == "kernel" and index not in known:
            later = {user for value in step.writes for user in users[value.index] if user > index}
            near = [known[user] for user in later if user in known]
            near += [made[v.index] for v in step.reads if v.tensor and v.index in made]
            if (place := place_of(near, inferred=True)).layer is not None:
                found[index] = place
        if own := known.get(index) or found.get(index):
            made |= {value.index: own for value in step.writes}
    return found
