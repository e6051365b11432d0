"""Bringing each exporter's graph to one plain form, in which only the last token has logits.

It also removes about a third of the nodes, which each later pass of ExecuTorch would trace again.
"""

import torch
from torch.export import ExportedProgram
from torch.fx import Node

from etprof._pytorch.language.network import user_inputs
from etprof._pytorch.rewriting.editor import Editor, aten
from etprof._pytorch.rewriting.gelu import fused_gelu
from etprof._pytorch.rewriting.graphs import dtype, shape

_COPIES = (aten.alias.default, aten.clone.default, aten.type_as.default, aten._to_copy.default)


def tidy(program: ExportedProgram) -> ExportedProgram:
    editor = Editor(program)
    _drop_what_does_nothing(editor)
    _read_position_once(editor, user_inputs(program, editor.graph)[1])
    _merge_repeats(editor)
    _make_products_linear(editor)
    _tie_tables(editor)
    _keep_last_token(editor)
    return fused_gelu(editor.finish())


def _drop_what_does_nothing(editor: Editor) -> None:
    for node in editor.nodes(*_COPIES, aten.mul.Tensor, aten.transpose.int):
        source = node.args[0]
        if node.target is aten.transpose.int:
            if source.target is node.target and set(source.args[1:]) == set(node.args[1:]):
                editor.replace(node, source.args[0])
        elif dtype(source) == dtype(node) and (node.target in _COPIES or node.args[1] == 1):
            editor.replace(node, source)


def _read_position_once(editor: Editor, position: Node) -> None:
    """Each layer reads it again, and PyTorch reasons about each reading as a new unknown."""

    def is_start(node: Node) -> bool:
        while node.target in (aten.select.int, aten.unsqueeze.default):
            if node.target is aten.select.int and node.args[2] != 0:
                size = shape(node.args[0])[node.args[1]]
                if not (isinstance(size, int) and size == 1):
                    return False
            node = node.args[0]
        return node is position

    readings = [node for node in editor.nodes(aten.item.default) if is_start(node.args[0])]
    for node in readings[1:]:
        editor.replace(node, readings[0])


def _merge_repeats(editor: Editor) -> None:
    """Each layer also repeats the checks of the position, and reshapes the rotary angles."""
    firsts: dict[tuple[object, ...], Node] = {}
    for node in list(editor.graph.nodes):
        is_assertion = node.target is aten._assert_scalar.default
        is_number = isinstance(node.meta.get("val"), torch.SymInt | torch.SymBool)
        if is_assertion or is_number or node.target is aten.unsqueeze.default:
            key = node.target, node.args[:1] if is_assertion else node.args
            if node.op == "call_function" and firsts.setdefault(key, node) is not node:
                editor.replace(node, firsts[key])


def _make_products_linear(editor: Editor) -> None:
    """GPT-2 keeps its weights transposed, and multiplies by them with addmm."""
    for node in editor.nodes(aten.addmm.default):
        bias, x, weight = node.args
        if editor.is_constant(weight) and editor.is_constant(bias) and not node.kwargs:
            with editor.before(node):
                stored = editor.store(editor.value(weight).T)
                editor.replace(node, editor.call(aten.linear.default, x, stored, bias))


def _tie_tables(editor: Editor) -> None:
    """export_llm holds a tied embedding as two equal weights."""
    tables = [node.args[0] for node in editor.nodes(aten.embedding.default)]
    for node in editor.nodes(aten.linear.default):
        weight = node.args[1]
        for table in filter(editor.is_constant, tables if editor.is_constant(weight) else ()):
            if shape(table) == shape(weight) and editor.value(table).equal(editor.value(weight)):
                node.update_arg(1, table)


def _keep_last_token(editor: Editor) -> None:
    """A runner reads only the last token's logits. The others can be a quarter of a prefill."""
    logits = editor.graph.output_node().args[0][-1]
    if logits.target is aten.linear.default and len(shape(logits)) == 3:
        with editor.before(logits):
            last = editor.call(aten.select.int, logits.args[0], 1, -1)
            editor.replace(logits, editor.call(aten.linear.default, last, *logits.args[1:]))
