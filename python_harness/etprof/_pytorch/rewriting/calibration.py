"""What samples tell a static quantisation: each tensor's range, and each convolution's mean."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import permutations
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.fx import Node

from etprof._pytorch.rewriting.editor import Editor, aten
from etprof._pytorch.rewriting.graphs import (
    NOT_TAKEN,
    Runs,
    Sample,
    Values,
    arguments,
    as_sequences,
    call_node,
    dtype,
    is_quantisation,
    run,
    shape,
)

#: The scale and the zero point.
Grid = tuple[float, int]

_LEAST_SCALE = 2.0**-20
#: Biases are corrected with all runs in memory at once, so fewer runs serve if tensors are large.
_MAX_BYTES = 512 << 20
_MAX_RUNS = 64
#: Corrections are taken back if they multiply the noise by this. A smaller rise can be an offset in
#: a classifier's logits, whose answers still gain.
_HARMFUL = 4.0


class _FloatRun(NamedTuple):
    inputs: Values
    means: Values  #: of each convolution, by channel
    results: list[Any]


class Calibration:
    """Made before the editor's graph is quantised, since it measures the float model."""

    def __init__(
        self,
        editor: Editor,
        samples: Sequence[Sample | Runs],
        tensors: Sequence[Node],
        convolutions: Sequence[Node],
    ) -> None:
        self._editor = editor
        self._ranges: dict[Node, tuple[float, float]] = {}
        self._tensors = set(tensors)
        self._largest_bytes = 1
        self._runs: list[_FloatRun] = []
        self._convolutions = set(convolutions)
        self._measure(samples)

    def has_run(self, convolution: Node) -> bool:
        return any(convolution in each.means for each in self._runs)

    def grid(self, tensor: Node) -> Grid:
        """It spans all that matters on the samples. To clip more changes more answers."""
        low, high = self._ranges[tensor]
        scale = float(torch.tensor(max((high - low) / 255, _LEAST_SCALE)))
        return scale, max(-128, min(127, round(-128 - low / scale)))

    def _measure(self, samples: Sequence[Sample | Runs]) -> None:
        editor = self._editor
        sequences = as_sequences(samples)
        inputs = [n for n in editor.graph.find_nodes(op="placeholder") if not editor.is_constant(n)]
        means: Values = {}

        def compute(node: Node, value_of: Callable[[Node], Any]) -> Any:
            value = call_node(node, value_of)
            if not _is_added_before_relu(node):
                self._widen(node, value)
            if node.target is aten.add.Tensor and value is not NOT_TAKEN:
                for term, other in permutations(node.all_input_nodes, 2):
                    if _is_added_before_relu(term):
                        self._widen(term, value_of(term), floor=-value_of(other))
            if node in self._convolutions and value is not NOT_TAKEN:
                means[node] = _by_channel(node, value).mean(1)
            return value

        # The last tensors make the graph run. To ask for all would hold them all in memory.
        ends = [*editor.graph.output_node().all_input_nodes]
        for values in run(editor.program, editor.graph, sequences, [*inputs, *ends], compute):
            given = dict(zip(inputs, values, strict=False))
            for node, value in given.items():
                self._widen(node, value)
            self._runs.append(_FloatRun(given, dict(means), values[len(inputs) :]))
            means.clear()

    def _widen(self, node: Node, value: Any, floor: Tensor | None = None) -> None:
        """Elements under `floor` may be clipped to it, so the range need not reach them."""
        if node not in self._tensors or value is NOT_TAKEN:
            return
        least, most = value.aminmax() if value.numel() else torch.zeros(2)
        if not (least.isfinite() and most.isfinite()):
            raise ValueError(f"a sample makes {node.name} infinite or NaN. Give real inputs.")
        if floor is not None and value.numel():
            least = torch.maximum(value, floor).min()
        low, high = self._ranges.get(node, (0.0, 0.0))
        self._ranges[node] = min(low, float(least)), max(high, float(most))
        self._largest_bytes = max(self._largest_bytes, value.nbytes)

    def correct_biases(self) -> None:
        """Shift each quantised convolution's bias so that its channels have their float means.

        Rounding errors are not random: an input's mean times a weight's error is the same in every
        run. The runs advance together, so each layer is corrected with all earlier ones corrected.
        In some models, such as timm's ResNet-50, the shifts add up to far more harm than they undo.
        They are then taken back.
        """
        count = max(1, min(_MAX_RUNS, _MAX_BYTES // (3 * self._largest_bytes)))
        chosen = self._runs[:: -(-len(self._runs) // count)]
        uncorrected = {node: node.args for node in self._convolutions}
        noise_before = _noise(chosen, self._run_together(chosen, corrects=False))
        if _noise(chosen, self._run_together(chosen, corrects=True)) > _HARMFUL * noise_before:
            for node, args in uncorrected.items():
                node.args = args

    def _run_together(self, chosen: Sequence[_FloatRun], *, corrects: bool) -> list[list[Any]]:
        """The quantised graph's results in each of these runs."""
        editor = self._editor
        runs = [dict(each.inputs) for each in chosen]
        nodes = [node for node in editor.graph.nodes if node.op != "placeholder"]
        last_use = {source: node for node in nodes for source in node.all_input_nodes}
        *nodes, output = nodes
        for node in nodes:
            if editor.is_fixed(node):
                continue
            fixed = {
                n: _detached(editor.value(n)) for n in node.all_input_nodes if editor.is_fixed(n)
            }
            for values in runs:
                values[node] = call_node(node, (values | fixed).__getitem__)
            if corrects and node in self._convolutions and is_quantisation(node.args[1]):
                self._correct(node, runs, [each.means.get(node) for each in chosen])
            for source in node.all_input_nodes:
                if last_use.get(source) is node:
                    for values in runs:
                        values.pop(source, None)
        return [[values.get(end) for end in output.all_input_nodes] for values in runs]

    def _correct(self, node: Node, runs: list[Values], means: list[Tensor | None]) -> None:
        """A run may take a branch in float and not when quantised, or the other way round."""
        taken = [values for values in runs if values[node] is not NOT_TAKEN]
        errors = [
            mean - _by_channel(node, values[node]).mean(1)
            for values, mean in zip(runs, means, strict=True)
            if mean is not None and values[node] is not NOT_TAKEN
        ]
        channels, _, *kernel = shape(node.args[1])
        shift = torch.stack(errors).mean(0).nan_to_num() if errors else torch.zeros(channels)
        bias = arguments(node)["bias"]
        node.update_arg(
            2, self._editor.store(self._editor.value(bias).detach() + shift if bias else shift)
        )
        for values in taken:
            values[node] += shift.reshape(-1, *[1] * len(kernel))


def _noise(runs: Sequence[_FloatRun], results: Sequence[Sequence[Any]]) -> float:
    """The power of each float result's error, as a share of its own, summed over the results."""
    errors: Counter[int] = Counter()
    powers: Counter[int] = Counter()
    for each, found in zip(runs, results, strict=True):
        for index, (wanted, got) in enumerate(zip(each.results, found, strict=True)):
            are_tensors = isinstance(wanted, Tensor) and isinstance(got, Tensor)
            if are_tensors and wanted.is_floating_point() and wanted.shape == got.shape:
                finite = wanted.isfinite()
                errors[index] += (got - wanted)[finite].double().square().sum().item()
                powers[index] += wanted[finite].double().square().sum().item()
    return sum(errors[index] / power for index, power in powers.items() if power)


def _is_added_before_relu(node: Node) -> bool:
    """As at the end of a residual block. Such a term has a long negative tail, which the ReLU
    turns to zeros anyway, and which would take most of the range."""
    users = list(node.users)
    return (
        len(users) == 1
        and users[0].target is aten.add.Tensor
        and arguments(users[0])["alpha"] == 1
        and len(users[0].all_input_nodes) == 2
        and all(map(dtype, users[0].all_input_nodes))
        and [user.target for user in users[0].users] == [aten.relu.default]
    )


def _detached(value: Any) -> Any:
    return value.detach() if isinstance(value, Tensor) else value


def _by_channel(convolution: Node, value: Tensor) -> Tensor:
    """A row for each channel. The value may lack the batch's axis."""
    axis = value.dim() - len(shape(convolution.args[1])) + 1
    return value.movedim(axis, 0).flatten(1)
