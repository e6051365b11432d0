"""Quantisation that needs no ranges from samples, in the forms that ExecuTorch runs."""

import operator
from collections.abc import Collection, Sequence

import executorch.exir  # noqa: F401  (defines embedding_byte)
import torch
import torch.ao.quantization.fx._decomposed
from torch import Tensor
from torch.export import ExportedProgram
from torch.fx import Node

from etprof._pytorch.formats import GROUP, LEAST_STEP
from etprof._pytorch.rewriting.balancing import balances, largest_weights
from etprof._pytorch.rewriting.editor import Editor, aten
from etprof._pytorch.rewriting.graphs import Runs, Sample, arguments, dtype, shape
from etprof._pytorch.rewriting.layers import layer_names

quantized = torch.ops.quantized_decomposed

#: The least, the greatest and the type of an activation.
INT8 = (-128, 127, torch.int8)


def quantise_linear(
    program: ExportedProgram,
    samples: Sequence[Sample | Runs] = (),
    *,
    bits: int = 8,
    skip: Collection[str] = (),
) -> ExportedProgram:
    """Give linear layers 8-bit or 4-bit weights. Each input row is quantised to int8 as it comes.

    With real `samples`, inputs that are much larger than the others are scaled down and their
    weights up, so that both round better. `skip` names layers to leave as they are.
    """
    if bits not in (4, 8):
        raise ValueError(f"bits is {bits!r}. Give 8 or 4.")
    editor = Editor(program)
    layers = [
        node
        for node in chosen_layers(editor, (aten.linear.default,), skip)
        if len(sizes := shape(arguments(node)["weight"])) == 2
        and (bits == 8 or sizes[1] % GROUP == 0)
    ]
    factors = balances(editor, set(layers), samples, bits) if samples and layers else {}
    inverses = {weight: editor.store(1 / each) for weight, each in factors.items()}
    rounded: dict[Node, list[Node]] = {}  # a weight that several calls use is stored once
    for node in layers:
        given = arguments(node)
        x, weight = given["input"], given["weight"]
        if weight not in rounded:
            values = editor.value(weight)
            if weight in factors:
                values = values * factors[weight]
            tensors = (int8_tensors if bits == 8 else _int4_tensors)(values)
            rounded[weight] = [*map(editor.store, tensors)]
        with editor.before(node):
            if weight in inverses:
                x = editor.call(aten.mul.Tensor, x, inverses[weight])
            node.args = (
                by_row(editor, x),
                (int8_weight if bits == 8 else _int4_weight)(editor, rounded[weight]),
                given["bias"] and editor.store(editor.value(given["bias"])),
            )
            node.kwargs = {}
    return editor.finish()


def quantise_embeddings(program: ExportedProgram, *, skip: Collection[str] = ()) -> ExportedProgram:
    """Store embedding tables as int8. The model then needs ExecuTorch's quantized kernels."""
    editor = Editor(program)
    tables: dict[Node, list[Node]] = {}
    for node in chosen_layers(editor, (aten.embedding.default,), skip):
        table, indices = node.args[:2]
        if dtype(indices) == torch.int64:
            if table not in tables:
                tables[table] = [*map(editor.store, _rounded(editor.value(table), 127))]
            with editor.before(node):
                lookup = quantized.embedding_byte.default
                editor.replace(node, editor.call(lookup, *tables[table], None, -127, 127, indices))
    return editor.finish()


def chosen_layers(
    editor: Editor, operators: Collection[object], skip: Collection[str]
) -> list[Node]:
    """The float32 nodes with stored weights, but for those named in `skip`."""
    names = layer_names(editor.graph)
    if isinstance(skip, str):
        raise TypeError(f"skip is one string. Give a list of names: [{skip!r}].")
    if unknown := sorted(set(skip) - set(names.values())):
        raise ValueError(
            f"skip names {unknown[0]!r}, which is not a layer of this model. "
            "Use the names that `etprof layer-errors` prints."
        )

    def has_stored_weights(node: Node) -> bool:
        weights = [arguments(node).get(name) for name in ("weight", "bias")]
        return all(
            weight is None or (editor.is_constant(weight) and editor.value(weight).isfinite().all())
            for weight in weights
        )

    return [
        node
        for node in editor.nodes(*operators)
        if names[node] not in skip and dtype(node) == torch.float32 and has_stored_weights(node)
    ]


def int8_tensors(weight: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The values, and a scale and a zero point for each output channel."""
    values, scales = _rounded(weight.flatten(1), 127)
    return values.reshape(weight.shape), scales, torch.zeros_like(scales, dtype=torch.int64)


def int8_weight(editor: Editor, stored: Sequence[Node]) -> Node:
    """`stored` are the nodes of `int8_tensors`."""
    return editor.call(quantized.dequantize_per_channel.default, *stored, 0, -127, 127, torch.int8)


def _int4_tensors(weight: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    groups = weight.reshape(len(weight), -1, GROUP)
    scales = (largest_weights(weight, 4) / 7.5).clamp(min=LEAST_STEP).bfloat16().float()
    values = (groups / scales[..., None]).round().clamp(-8, 7).to(torch.int8)
    return values.reshape(weight.shape), scales, torch.zeros_like(scales)


def _int4_weight(editor: Editor, stored: Sequence[Node]) -> Node:
    dequantise = quantized.dequantize_per_channel_group.default
    return editor.call(dequantise, *stored, -8, 7, torch.int8, GROUP, torch.float32)


def _rounded(rows: Tensor, most: int) -> tuple[Tensor, Tensor]:
    scales = (rows.abs().amax(-1) / most).clamp(min=LEAST_STEP)
    return (rows / scales[:, None]).round_().clamp_(-most, most).to(torch.int8), scales


def by_row(editor: Editor, node: Node) -> Node:
    chosen = editor.call(quantized.choose_qparams_per_token_asymmetric.default, node, torch.int8)
    parameters = [*(editor.call(operator.getitem, chosen, index) for index in (0, 1)), *INT8]
    rounded = editor.call(quantized.quantize_per_token.default, node, *parameters)
    return editor.call(quantized.dequantize_per_token.default, rounded, *parameters, torch.float32)
