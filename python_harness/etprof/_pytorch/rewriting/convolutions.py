"""Static quantisation: convolutions in int8, with ranges that are measured on samples."""

from collections.abc import Collection, Sequence

from torch.export import ExportedProgram
from torch.fx import Node

from etprof._pytorch.rewriting.calibration import Calibration, Grid
from etprof._pytorch.rewriting.editor import Editor, aten
from etprof._pytorch.rewriting.folding import CONVOLUTIONS, fold_batch_norms
from etprof._pytorch.rewriting.graphs import Runs, Sample, arguments
from etprof._pytorch.rewriting.layers import layer_names
from etprof._pytorch.rewriting.quantising import (
    INT8,
    chosen_layers,
    int8_tensors,
    int8_weight,
    quantized,
)

#: What XNNPACK does as a part of the operator before.
CLAMPS = (aten.relu.default, aten.hardtanh.default, aten.relu6.default)


def quantise_convolutions(
    program: ExportedProgram, samples: Sequence[Sample | Runs], *, skip: Collection[str] = ()
) -> ExportedProgram:
    """Run convolutions in int8, with the additions and pooling between them.

    Each sample is a sequence of the model's inputs, as tensors or NumPy arrays. They should be real
    ones: values beyond their range are clipped, and each bias is corrected for the mean error that
    they show. A model with state runs them in order. `skip` names layers to leave in float.
    """
    if not samples:
        raise ValueError("samples is empty. Give at least one tuple of the model's inputs.")
    editor = Editor(fold_batch_norms(program))
    convolutions = chosen_layers(editor, CONVOLUTIONS, skip)
    if not convolutions:
        return program
    results = _choose(editor, convolutions, skip)
    calibration = Calibration(editor, samples, _tensors(results), convolutions)
    # No range is known inside a branch that no sample takes.
    results = _choose(editor, [node for node in convolutions if calibration.has_run(node)], skip)
    if not results:
        return program
    grids = {node: calibration.grid(node) for node in _tensors(results)}
    # Pooling picks among values, so they stay on the grid that they came on.
    for pool in (node for node in results if node.target is aten.max_pool2d.default):
        grids[pool] = grids[pool.args[0]]
    stored: dict[Node, list[Node]] = {}
    for node in (node for node in results if node.target in CONVOLUTIONS):
        given = arguments(node)
        if (weight := given["weight"]) not in stored:
            stored[weight] = [*map(editor.store, int8_tensors(editor.value(weight)))]
        with editor.before(node):
            given["weight"] = int8_weight(editor, stored[weight])
        node.args, node.kwargs = tuple(given.values()), {}
    made_in_int8 = set(results.values())
    for tensor, grid in sorted(grids.items()):
        users = [user for user in tensor.users if user in results or tensor in made_in_int8]
        _pass_in_int8(editor, tensor, grid, sorted(users))
    calibration.correct_biases()
    return editor.finish()


def _choose(editor: Editor, convolutions: list[Node], skip: Collection[str]) -> dict[Node, Node]:
    """The nodes to run in int8, each with the node that gives its result: itself, or its ReLU."""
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


def _tensors(results: dict[Node, Node]) -> list[Node]:
    """Those that go into or come out of int8 nodes."""
    inputs = (
        x for node in results for x in node.args[: 2 if node.target is aten.add.Tensor else 1]
    )
    return sorted({*results.values(), *inputs})


def _pass_in_int8(editor: Editor, tensor: Node, grid: Grid, users: list[Node]) -> None:
    with editor.before(users[0], like=tensor if tensor.op != "placeholder" else None):
        rounded = editor.call(quantized.quantize_per_tensor.default, tensor, *grid, *INT8)
    for user in users:  # XNNPACK's partitioner wants a dequantize for each
        with editor.before(user, like=rounded if user.op == "output" else None):
            restored = editor.call(quantized.dequantize_per_tensor.default, rounded, *grid, *INT8)
        user.replace_input_with(tensor, restored)
