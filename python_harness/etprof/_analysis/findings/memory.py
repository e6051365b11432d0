"""Memory that the export spends for nothing."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from math import prod
from pathlib import Path
from weakref import WeakKeyDictionary

from etprof._analysis.findings.timings import FLOOR_BYTES, StepTimings
from etprof._analysis.layers.results import Finding
from etprof._analysis.llm_steps import method_contexts
from etprof._base.errors import EtprofError
from etprof._base.units import plural, size
from etprof._model.arenas import live_bytes, tenants_of
from etprof._model.program import Program
from etprof._model.tensors import TensorInfo
from etprof._model.weights import stored_twice, weights_of

#: How many times what ran a bound must be. Less is a fair margin.
FAR_ABOVE = 4
#: Memory that is worth saving in a model of any size.
_MUCH_BYTES = 8 << 20

_COPIES: WeakKeyDictionary[Program, Finding | None] = WeakKeyDictionary()


def bounds_above_inputs(timings: StepTimings) -> Finding | None:
    model, contexts = timings.model, method_contexts(timings.profile)
    ran = [context.shapes for context in contexts if context.shapes is not None]
    # A run whose shapes were not recorded may have been the large one.
    if model is None or not ran or len(ran) < len(contexts):
        return None
    excess = []
    for index, value in enumerate(model.inputs):
        shapes = [shape for each in ran for shape in each[index : index + 1] if shape is not None]
        if value.tensor and value.tensor.dynamic and shapes:
            largest = TensorInfo(value.tensor.dtype, max(shapes, key=prod))
            excess.append(
                (value.tensor.nbytes / (largest.nbytes or 1), index, value.tensor, largest)
            )
    if not excess or max(ratio for ratio, *_ in excess) < FAR_ABOVE:
        return None
    ratio, index, bound, largest = max(excess, key=lambda each: each[0])
    fixed = (
        t for t in tenants_of(model) if t.value and t.value.tensor and not t.value.tensor.dynamic
    )
    sized_by_bounds = model.planned_bytes - max(live_bytes(fixed, model))
    if sized_by_bounds < _MUCH_BYTES:
        return None
    return Finding(
        "bounds-above-inputs",
        "Memory is planned for far larger inputs than those that ran.",
        f"Input {index} may be {bound}, {ratio:,.0f} times the largest that ran, {largest}. "
        f"The bounds set {size(sized_by_bounds)} of the {size(model.planned_bytes)} that each "
        "load allocates; the system may leave the unused part out of resident memory.",
        0.0,
        "If these inputs are typical, export with a smaller max in torch.export.Dim "
        "(export.max_seq_length in export_llm).",
        at_stake_bytes=sized_by_bounds,
    )


def weights_stored_twice(timings: StepTimings) -> Finding | None:
    program = timings.program
    if program is not None and program not in _COPIES:
        _COPIES[program] = None
        with suppress(EtprofError):  # the file has gone since its structure was read
            _COPIES[program] = find_copies(program)
    return _COPIES[program] if program else None


def find_copies(program: Program, data: Sequence[Path] = ()) -> Finding | None:
    """It needs no trace, so `inspect` gives it too."""
    groups = stored_twice(program, data)
    spare = sum(weight.size for group in groups for weight in group[1:])
    total = sum(weight.size for weight in weights_of(program))
    if spare < max(FLOOR_BYTES, min(total // 20, _MUCH_BYTES)):
        return None
    largest = max(groups, key=lambda group: group[0].size)
    what = next((str(weight.tensor) for weight in largest if weight.tensor), size(largest[0].size))
    users = " and for ".join(sorted({weight.user for weight in largest}, key=str.lower))
    return Finding(
        "weights-stored-twice",
        "The same weights are stored more than once.",
        f"Copies of {plural(len(groups), 'weight')} take {size(spare)} of the model's "
        f"{size(total)}. The largest, {what}, is stored {len(largest)} times, for {users}.",
        0.0,
        "Kernels and delegates cannot share a weight, such as an embedding that is tied to the "
        "output layer. Quantise the copies, or keep all its users out of the delegate.",
        at_stake_bytes=spare,
    )
