"""Lowering an exported program to a .pte for XNNPACK."""

import logging
import os
from collections.abc import Collection
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from typing import Any

import executorch.kernels.quantized  # noqa: F401  (for quantising operators that XNNPACK leaves)
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge_transform_and_lower
from executorch.exir.dialects.edge._ops import EdgeOpOverload
from torch.export import ExportedProgram
from torch.fx import GraphModule, Node
from torch.fx.passes.infra.pass_base import PassResult

from etprof._base.files import atomic_path
from etprof._pytorch.rewriting.branches import attribute, nodes_inside
from etprof._pytorch.rewriting.editor import Editor
from etprof._pytorch.rewriting.graphs import dtype, enter_branch, leave_branches, stored_tensors
from etprof._pytorch.rewriting.layers import kind

#: Larger state that starts as zeros, such as a KV cache, is not stored in the file. ExecuTorch's
#: Module, which the Android library uses, clears its memory.
_MAX_STORED_ZEROS = 1 << 20


def lower(program: ExportedProgram, path: str | os.PathLike[str]) -> None:
    """Lower with XNNPACK to the .pte at `path`. State keeps its first values.

    The ETRecord goes beside it, unless ExecuTorch cannot write one for a `torch.cond`.
    """
    with torch.no_grad():  # or ExecuTorch fails on a buffer that is given a layer's result
        edge = _to_edge(_delegate_branches(program), generate_etrecord=True)
        first_values = _KeepFirstValues(edge.exported_program())
        lowered = edge.to_executorch(ExecutorchBackendConfig(passes=[first_values]))
    model, record = Path(path), Path(path).with_suffix(".etrecord")
    with ExitStack() as files:
        with files.enter_context(atomic_path(model)).open("wb") as file:
            lowered.write_to_file(file)
        try:
            with atomic_path(record) as temporary:
                lowered.get_etrecord().save(temporary)
        except Exception as error:  # its serialiser raises anything
            if isinstance(error, OSError) or not _has_branches(program):
                raise
            logging.getLogger("etprof").warning("%s: no ETRecord: %s", model, str(error)[:200])
            record.unlink(missing_ok=True)


def _to_edge(program: ExportedProgram, *, generate_etrecord: bool = False) -> Any:
    return to_edge_transform_and_lower(
        program,
        partitioner=[XnnpackPartitioner()],
        compile_config=EdgeCompileConfig(_check_ir_validity=False),
        generate_etrecord=generate_etrecord,
    )


class _KeepFirstValues:
    """A pass. Without its mark, ExecuTorch stores only the shape of a buffer that runs write to."""

    def __init__(self, edge: ExportedProgram) -> None:
        written = set(edge.graph_signature.buffers_to_mutate.values())
        tensors = {**edge.state_dict, **edge.constants}
        self._names = {
            name
            for name, target in edge.graph_signature.inputs_to_buffers.items()
            if target in written
            and (tensors[target].nbytes <= _MAX_STORED_ZEROS or tensors[target].any())
        }

    def __call__(self, module: GraphModule) -> PassResult:
        for node in module.graph.find_nodes(op="placeholder"):
            if node.name in self._names:
                node.meta["et_init_buffer"] = True
        return PassResult(module, bool(self._names))


def _has_branches(program: ExportedProgram) -> bool:
    return any(isinstance(child, GraphModule) for child in program.graph_module.children())


def _delegate_branches(program: ExportedProgram) -> ExportedProgram:
    """XNNPACK's partitioner does not look inside `torch.cond`, and fails on a linear layer there.

    So each stretch of a branch is lowered as a program of its own, and the result put in its place.
    """
    if not _has_branches(program):
        return program
    editor = Editor(program)
    ends = editor.nodes(leave_branches)
    innermost = {
        node: (end, side)
        for end in reversed(ends)
        for side in (True, False)
        for node in nodes_inside(end, side)
    }

    def place(node: Node) -> object:
        is_mark = node.target in (enter_branch, leave_branches) or any(
            source.target is leave_branches for source in node.all_input_nodes
        )
        return None if is_mark else innermost.get(node)

    stretches = [list(nodes) for where, nodes in groupby(editor.graph.nodes, place) if where]
    for nodes in stretches:
        if any(kind(node) in ("linear", "convolution", "matmul") for node in nodes):
            _delegate(editor, nodes)
    return editor.finish()


def _delegate(editor: Editor, nodes: Collection[Node]) -> None:
    results = [node for node in nodes if any(user not in nodes for user in node.users)]
    part, inputs = editor.extract(nodes, results)
    lowered = _to_edge(part).exported_program()
    with editor.before(max(nodes).next):
        copies = {
            node: editor.store(tensor)
            for node, tensor in stored_tensors(lowered, lowered.graph).items()
        }
        free = [node for node in lowered.graph.find_nodes(op="placeholder") if node not in copies]
        copies |= zip(free, inputs, strict=True)
        for node in lowered.graph.find_nodes(op="get_attr"):
            module = lowered.graph_module.get_submodule(node.target)
            copies[node] = attribute(editor.graph, module, "lowered_module")
        returned = editor.graph.graph_copy(lowered.graph, copies)
    for node in copies.values():
        if isinstance(node.target, EdgeOpOverload):  # it is traced again with the whole program
            node.target = node.target._op
    for old, new in zip(results, returned, strict=True):
        if dtype(old):
            new.meta["val"] = old.meta["val"]
        editor.replace(old, new)
