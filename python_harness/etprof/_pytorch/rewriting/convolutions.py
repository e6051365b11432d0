"""Static quantisation: convolutions in int8, with ranges that are measured on samples."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.export import ExportedProgram
from torch.fx import Node

from etprof._pytorch.rewriting.editor import Editor, aten
from etprof._pytorch.rewriting.folding import CONVOLUTIONS, fold_batch_norms
from etprof._pytorch.rewriting.graphs import Sample, arguments, bind, call_node, evaluate
from etprof._pytorch.rewriting.layers import layer_names
from etprof._pytorch.rewriting.quantising import INT8, chosen_layers, int8_weight, quantized

#: What XNNPACK does as a part of the operator before.
CLAMPS = (aten.relu.default, aten.hardtanh.default, aten.relu6.default)

_BINS = 2048
_LEAST_SCALE = 2.0**-20

#: The scale and the zero point.
_Grid = tuple[float, int]


def quantise_convolutions(
    program: ExportedProgram, samples: Sequence[Sample], *, skip: Collection[str] = ()
) -> ExportedProgram:
    """Run convolutions in int8, with the additions and pooling between them.

    Each sample is a sequence of the model's inputs, as tensors or NumPy arrays. They should be real
    ones, since values beyond their range are clipped. `skip` names layers to leave in float.
    """
    if not samples:
        raise ValueError("samples is empty. Give at least one tuple of the model's inputs.")
    folded = fold_batch_norms(program)
    editor = Editor(folded)
    results = _choose(editor, skip)
    if not results:
        return program
    # Pooling picks among values, so they stay on the grid that they came on.
    pools = {node for node in results if node.target is aten.max_pool2d.default}
    measured = {*results.values(), *(x for node in results for x in _activations(node))} - pools
    grids = _calibrate(editor, folded, sorted(measured), samples)
    for pool in sorted(pools):
        grids[pool] = grids[pool.args[0]]
    for node in results:
        if node.target in CONVOLUTIONS:
            with editor.before(node):
                given = arguments(node)
                given["weight"] = int8_weight(editor, editor.value(given["weight"]))
                given["bias"] = given["bias"] and editor.store(editor.value(given["bias"]))
                node.args, node.kwargs = tuple(given.values()), {}
    made_in_int8 = set(results.values())
    for tensor, grid in sorted(grids.items()):
        users = [user for user in tensor.users if user in results or tensor in made_in_int8]
        _pass_in_int8(editor, tensor, grid, sorted(users))
    return editor.finish()


def _choose(editor: Editor, skip: Collection[str]) -> dict[Node, Node]:
    """The nodes to run in int8, each with the node that gives its result: itself, or its ReLU."""
    convolutions = set(chosen_layers(editor, CONVOLUTIONS, skip))
    names = layer_names(editor.graph)
    results: dict[Node, Node] = {}
    made_in_int8: set[Node] = set()
    for node in editor.graph.nodes:
        if node in convolutions:
            clamps: Sequence[object] = CLAMPS
        elif node.target is aten.add.Tensor and arguments(node)["alpha"] == 1:
            if names[node] in skip or not made_in_int8.issuperset(node.args):
                continue
            clamps = (aten.relu.default,)
        elif node.target is aten.max_pool2d.default and node.args[0] in made_in_int8:
            clamps = ()
        else:
            continue
        users = list(node.users)
        results[node] = users[0] if len(users) == 1 and users[0].target in clamps else node
        made_in_int8.add(results[node])
    return results


def _activations(node: Node) -> Sequence[Node]:
    return tuple(node.args[: 2 if node.target is aten.add.Tensor else 1])


def _pass_in_int8(editor: Editor, tensor: Node, grid: _Grid, users: list[Node]) -> None:
    with editor.before(users[0], like=tensor if tensor.op != "placeholder" else None):
        rounded = editor.call(quantized.quantize_per_tensor.default, tensor, *grid, *INT8)
    for user in users:  # XNNPACK's partitioner wants a dequantize for each
        with editor.before(user, like=rounded if user.op == "output" else None):
            restored = editor.call(quantized.dequantize_per_tensor.default, rounded, *grid, *INT8)
        user.replace_input_with(tensor, restored)


def _calibrate(
    editor: Editor, program: ExportedProgram, tensors: list[Node], samples: Sequence[Sample]
) -> dict[Node, _Grid]:
    """One pass over the samples finds each tensor's range, and a second how its values lie."""
    ranges = dict.fromkeys(tensors, (0.0, 0.0))
    counts = {node: torch.zeros(_BINS, dtype=torch.float64) for node in tensors}

    def widen(node: Node, value: Tensor) -> None:
        if not value.isfinite().all():
            raise ValueError(f"a sample makes {node.name} infinite or NaN. Give real inputs.")
        low, high = ranges[node]
        ranges[node] = min(low, float(value.min())), max(high, float(value.max()))

    def count(node: Node, value: Tensor) -> None:
        counts[node] += torch.histc(value, _BINS, *ranges[node])

    for observe in (widen, count):
        for sample in samples:
            _watch(bind(program, editor.graph, sample), ranges, observe)
    return {node: _best_grid(*ranges[node], counts[node]) for node in tensors}


def _watch(
    inputs: dict[Node, Any],
    tensors: Collection[Node],
    observe: Callable[[Node, Tensor], None],
) -> None:
    def compute(node: Node, value_of: Callable[[Node], Any]) -> Any:
        value = inputs[node] if node in inputs else call_node(node, value_of)
        if node in tensors:
            observe(node, value)
        return value

    evaluate(list(tensors), {}, compute)


def _best_grid(low: float, high: float, counts: Tensor) -> _Grid:
    """Clipping rare values makes the steps finer for the rest. The least squared error wins."""
    values = low + (torch.arange(_BINS, dtype=torch.float64) + 0.5) * (high - low) / _BINS
    kept = torch.linspace(1, 0.25, 31, dtype=torch.float64)[:, None]
    scales = (kept * (high - low) / 255).clamp(min=_LEAST_SCALE)
    clipping = (values - values.clamp(kept * low, kept * high)) ** 2
    # Zeros, which a ReLU makes many of, are on every grid.
    rounding = torch.where(values.abs() > (high - low) / _BINS, scales**2 / 12, 0.0)
    best = int(((clipping + rounding) @ counts).argmin())
    scale = float(scales[best].float())
    return scale, max(-128, min(127, round(-128 - float(kept[best]) * low / scale)))
