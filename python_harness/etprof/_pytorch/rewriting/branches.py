"""The branches of `torch.cond`, moved into the graph around them and back.

With all nodes in one graph, no rewrite needs to know about branches. `enter_branch` and
`leave_branches` nodes mark where each begins and ends. Constants need no mark, so a weight is still
a constant inside a branch.
"""

import copy
from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor
from torch.export import ExportedProgram
from torch.fx import Graph, GraphModule, Node

from etprof._pytorch.rewriting.graphs import (
    constant_nodes,
    enter_branch,
    leave_branches,
    stored_tensors,
    unchanging,
)

_COND = torch.ops.higher_order.cond
_SIDES = (True, False)


def flat_graph(program: ExportedProgram) -> Graph:
    """A copy of a functional program's graph, with the nodes of its branches in it."""
    graph = copy.deepcopy(program.graph)
    graph.owning_module = torch.nn.Module()
    for name, child in program.graph_module.named_children():
        graph.owning_module.add_module(name, child)
    inputs = zip(
        graph.find_nodes(op="placeholder"), program.graph_signature.input_specs, strict=True
    )
    paths = {node: spec.target.rpartition(".")[0] for node, spec in inputs if spec.target}
    while conds := [node for node in graph.nodes if node.target is _COND and _can_flatten(node)]:
        constant = constant_nodes(graph, unchanging(program, stored_tensors(program, graph)))
        for cond in conds:
            _flatten(cond, constant, paths)
    return graph


def _can_flatten(cond: Node) -> bool:
    return all(isinstance(value, Tensor) for value in cond.meta["val"])


def _flatten(cond: Node, constant: Collection[Node], paths: dict[Node, str]) -> None:
    graph = cond.graph
    condition, *bodies, operands = cond.args
    results = []
    with graph.inserting_before(cond):
        for side, body in zip(_SIDES, bodies, strict=True):
            branch = graph.owning_module.get_submodule(body.target)
            copies = {}
            inputs = branch.graph.find_nodes(op="placeholder")
            for inner, operand in zip(inputs, operands, strict=True):
                copies[inner] = operand
                if isinstance(operand, Node) and operand not in constant:
                    marks = (operand, condition, side, cond.name)
                    copies[inner] = graph.call_function(enter_branch, marks)
                    copies[inner].meta["val"] = operand.meta["val"]
            results.append(list(graph.graph_copy(branch.graph, copies)))
            for inner, node in copies.items():
                if inner.op == "get_attr":
                    node.target = _attach(graph, branch.get_submodule(inner.target))
                elif inner.op == "call_function" and not node.meta.get("nn_module_stack"):
                    _name_after_weight(node, paths)
    cond.target, cond.args = leave_branches, (condition, *results, cond.name)
    for body in set(bodies):
        if not body.users:
            graph.erase_node(body)


def _name_after_weight(node: Node, paths: dict[Node, str]) -> None:
    """An export does not record which module made a node inside a branch."""
    if path := next((paths[each] for each in node.all_input_nodes if paths.get(each)), None):
        node.meta["nn_module_stack"] = {path: (path, "torch.nn.Module")}


def _attach(graph: Graph, module: torch.nn.Module, stem: str = "branch") -> str:
    number = len(list(graph.owning_module.children()))
    while hasattr(graph.owning_module, f"{stem}_{number}"):
        number += 1
    graph.owning_module.add_module(f"{stem}_{number}", module)
    return f"{stem}_{number}"


def attribute(graph: Graph, module: torch.nn.Module, stem: str) -> Node:
    """A new node, whose value is this module."""
    return graph.create_node("get_attr", _attach(graph, module, stem))


def nodes_inside(end: Node, side: bool) -> list[Node]:
    """Those of one side of a `leave_branches` node, in order, beginning with its entries."""
    nodes = list(end.graph.nodes)
    entries = {n for n in nodes if n.target is enter_branch and n.args[2:] == (side, end.args[3])}
    inside: set[Node] = set()
    for node in nodes:
        if node is not end and any(n in inside or n in entries for n in node.all_input_nodes):
            inside.add(node)
    # What is made from constants for this side alone, such as an unpacked weight, belongs to it.
    for node in reversed(nodes):
        is_free = node.op != "placeholder" and node not in entries
        if is_free and node.users and inside.issuperset(node.users):
            inside.add(node)
    return [*sorted(entries), *sorted(inside)]


def nest_branches(graph: Graph) -> None:
    """Undo `flat_graph`. An inner `torch.cond` ends before the one around it, so it goes first."""
    for end in [node for node in graph.nodes if node.target is leave_branches]:
        condition, *results, _ = end.args
        sides = [nodes_inside(end, side) for side in _SIDES]
        inside = {node for nodes in sides for node in nodes}
        needed = [source for node in sorted(inside) for source in _sources(node, end)]
        needed += [*results[0], *results[1]]
        operands = list(dict.fromkeys(node for node in needed if node not in inside))
        with graph.inserting_before(end):
            bodies = [
                attribute(graph, _branch(end, nodes, operands, returned), "branch")
                for nodes, returned in zip(sides, results, strict=True)
            ]
        end.target, end.args = _COND, (condition, *bodies, tuple(operands))
        for node in sorted(inside, reverse=True):
            graph.erase_node(node)


def _is_entry(node: Node, end: Node) -> bool:
    return node.target is enter_branch and node.args[3] == end.args[3]


def _sources(node: Node, end: Node) -> list[Node]:
    return [node.args[0]] if _is_entry(node, end) else list(node.all_input_nodes)


def _branch(end: Node, nodes: list[Node], operands: list[Node], results: list[Node]) -> GraphModule:
    graph = Graph()
    copies: dict[Node, Any] = {}
    for operand in operands:
        copies[operand] = graph.placeholder(operand.name)
        copies[operand].meta["val"] = operand.meta["val"]
    for node in nodes:
        is_entry = _is_entry(node, end)
        copies[node] = (
            copies[node.args[0]] if is_entry else graph.node_copy(node, copies.__getitem__)
        )
    returned: list[Node] = []
    for result in results:
        node = copies[result]
        if node.op == "placeholder" or node in returned:  # a branch must return new tensors
            node = graph.call_function(torch.ops.aten.clone.default, (node,))
            node.meta["val"] = result.meta["val"]
        returned.append(node)
    graph.output(tuple(returned))
    return GraphModule(end.graph.owning_module, graph)
