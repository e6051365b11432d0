"""Balancing a linear layer's inputs against its weights, before both are rounded.

A few large inputs otherwise leave the others few of their row's 256 levels. So each input is
divided by a factor, and its weights are multiplied by it. This is the idea of SmoothQuant (Xiao et
al. 2022) and AWQ (Lin et al. 2023).
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node

from etprof._pytorch.formats import GROUP, LEAST_STEP
from etprof._pytorch.rewriting.editor import Editor
from etprof._pytorch.rewriting.graphs import (
    NOT_TAKEN,
    Runs,
    Sample,
    arguments,
    as_sequences,
    call_node,
    run,
)

#: How far inputs and weights may be balanced against each other. 0.5 gives both the same spread.
_STRENGTHS = (0.0, 0.25, 0.5)
#: A row counts as if it were at most this many times as long as the median one. A language model's
#: first token can be a thousand times as large as the others, and would hide them.
_LONGEST_ROW = 8.0
#: About this many rows of the inputs, and of the weights, are enough to estimate an error.
_INPUT_ROWS, _WEIGHT_ROWS = 1024, 4096
#: An input that the samples leave near zero may be larger later. So this share of the median
#: variance is added to each.
_VARIANCE_FLOOR = 0.05
#: A layer of `balances` must gain 1.5 dB.
_WORTH_IT = 0.7


def row_weights(rows: Tensor) -> Tensor:
    """What to multiply each row of inputs by, so that no single one outweighs the rest."""
    lengths = rows.norm(dim=1, keepdim=True)
    return (_LONGEST_ROW * lengths.median() / lengths.clamp(min=LEAST_STEP)).clamp(max=1)


def largest_weights(rows: Tensor, bits: int) -> Tensor:
    """The largest among those that share a step: a whole row's at 8 bits, and a group's at 4."""
    return rows.reshape(len(rows), -1, rows.shape[1] if bits == 8 else GROUP).abs().amax(-1)


def best_balance(
    weights: Sequence[tuple[Tensor, int]],
    rows: Tensor,
    variances: Tensor,
    importance: Tensor,
    worth_it: float,
) -> Tensor | None:
    """The factors for layers that share the input `rows`.

    Each of `weights` comes with its bits. `importance` is what an error in a column of them costs.
    Balancing adds a multiplication to every run, so there are no factors unless they bring the
    error under the share `worth_it`.
    """
    rows = rows[:: max(1, len(rows) // _INPUT_ROWS)]
    some = [weight[:: max(1, len(weight) // _WEIGHT_ROWS)] for weight, _ in weights]
    columns = torch.cat(some).square().sum(0)
    ratio = (variances / (columns + 1e-3 * columns.mean() + LEAST_STEP)).sqrt()

    def error(factors: Tensor) -> float:
        low, high = (rows / factors).aminmax(dim=1)
        total = ((high - low) / 255).square().mean() * (columns * factors**2).sum()
        for (_, bits), weight in zip(weights, some, strict=True):
            steps = largest_weights(weight * factors, bits) / (127 if bits == 8 else 8)
            cost_by_group = (importance / factors**2).view(steps.shape[1], -1).sum(1)
            total += steps.square().sum(0) @ cost_by_group
        return float(total)

    tried = [(ratio / ratio.median()) ** strength for strength in _STRENGTHS]
    errors = [error(factors) for factors in tried]
    return tried[errors.index(min(errors))] if min(errors) < worth_it * errors[0] else None


def balances(
    editor: Editor, layers: Collection[Node], samples: Sequence[Sample | Runs], bits: int
) -> dict[Node, Tensor]:
    """The factors for each weight of these linear layers that gains by them, on the samples."""
    found = {}
    for weight, rows in _input_rows(editor, layers, samples).items():
        rows = rows * row_weights(rows)
        variances = rows.square().mean(0)
        floored = variances + _VARIANCE_FLOOR * variances.median() + LEAST_STEP
        weights = [(editor.value(weight).detach(), bits)]
        factors = best_balance(weights, rows, floored, floored, _WORTH_IT)
        if factors is not None:
            found[weight] = factors
    return found


def _input_rows(
    editor: Editor, layers: Collection[Node], samples: Sequence[Sample | Runs]
) -> dict[Node, Tensor]:
    """For each weight, finite rows of the inputs that it meets, from all through the samples."""
    sequences = as_sequences(samples)
    rows_per_call = max(1, _INPUT_ROWS // sum(map(len, sequences)))
    seen: dict[Node, list[Tensor]] = defaultdict(list)

    def compute(node: Node, value_of: Callable[[Node], Any]) -> Any:
        if node in layers:
            given = arguments(node)
            if (value := value_of(given["input"])) is not NOT_TAKEN:
                rows = value.reshape(-1, value.shape[-1])
                rows = rows[:: max(1, len(rows) // rows_per_call)]
                seen[given["weight"]].append(rows[rows.isfinite().all(1)])
        return call_node(node, value_of)

    ends = editor.graph.output_node().all_input_nodes
    for _ in run(editor.program, editor.graph, sequences, ends, compute):
        pass
    return {weight: torch.cat(rows) for weight, rows in seen.items() if any(map(len, rows))}
