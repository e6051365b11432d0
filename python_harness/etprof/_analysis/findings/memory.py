"""Memory that the export spends for nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from math import prod
from pathlib import Path
from weakref import WeakKeyDictionary

from etprof._analysis.findings.timings import FLOOR_BYTES, StepTimings
from etprof._analysis.findings.tunable import offer_tuning
from etprof._analysis.layers.results import Finding
from etprof._analysis.llm_steps import method_contexts
from etprof._base.errors import EtprofError
from etprof._base.units import plural, size
from etprof._model.arenas import lifetimes_of, live_bytes
from etprof._model.llm import embedding_tables
from etprof._model.program import CompiledMethod, Program
from etprof._model.storage import Weight
from etprof._model.tensors import FLOATS, TensorInfo
from etprof._model.weights import stored_twice, weights_of

#: A bound is wasteful from this many times the largest input that ran. Less is a fair margin.
FAR_ABOVE = 4
#: Memory that is worth saving in a model of any size.
_MUCH_BYTES = 8 << 20
#: The nodes whose last input is a weight that XNNPACK rearranges for its kernels.
_PACKING = frozenset({"Fully Connected", "Convolution", "Depthwise Convolution", "Deconvolution"})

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
        t for t in lifetimes_of(model) if t.value and t.value.tensor and not t.value.tensor.dynamic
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
            _COPIES[program] = _copies(program)
    return _COPIES[program] if program else None


def float_embedding(timings: StepTimings) -> Finding | None:
    return _float_embedding(timings.program) if timings.program else None


def weights_packed_again(timings: StepTimings) -> Finding | None:
    return _packed_again(timings.model) if timings.model else None


def findings_of_file(program: Program, data: Sequence[Path] = ()) -> list[Finding]:
    """Those that need no trace, for `inspect`. The one that can save most comes first."""
    packed = [finding for finding in map(_packed_again, program.methods.values()) if finding]
    found = [_copies(program, data), _float_embedding(program), *_largest_first(packed)[:1]]
    return _largest_first([offer_tuning(finding) for finding in found if finding])


def _largest_first(findings: Sequence[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -finding.at_stake_bytes)


def _float_embedding(program: Program) -> Finding | None:
    weights = weights_of(program)
    if not any(weight.tensor and weight.tensor.dtype.startswith("q") for weight in weights):
        return None
    # Methods share their tables, so the one with the most counts for all.
    each = ([t for t in embedding_tables(m) if t.dtype in FLOATS] for m in program.methods.values())
    tables = max(each, key=lambda own: sum(table.nbytes for table in own))
    stored, total = sum(table.nbytes for table in tables), sum(weight.size for weight in weights)
    if stored < max(FLOOR_BYTES, total // 4):
        return None
    return Finding(
        "float-embedding",
        "The model is quantised, but its embedding stayed in floating point.",
        f"Float tables take {size(stored)} of its {size(total)} of weights. "
        f"The largest is {max(tables, key=lambda table: table.nbytes)}.",
        0.0,
        "Quantise the embedding to 8 bits, which XNNPACKQuantizer does not do, then check the "
        "model's accuracy.",
        at_stake_bytes=stored - sum(prod(table.shape) for table in tables),
    )


def _packed_again(method: CompiledMethod) -> Finding | None:
    """XNNPACK keeps its own packed copy of a layer's weight for each partition that uses it."""
    partitions: Counter[int | str] = Counter()
    weights: dict[int | str, Weight] = {}
    for step in method.instructions:
        nodes = step.graph.nodes if step.graph else ()
        packed = {node.inputs[-1] for node in nodes if node.name in _PACKING and node.inputs}
        own = {weight.place: weight for weight in step.weights if weight.tensor in packed}
        partitions.update(own.keys())
        weights |= own
    spare = {place: weights[place].size * (count - 1) for place, count in partitions.items()}
    extra, total = sum(spare.values()), sum(weight.size for weight in method.weights)
    if extra < max(FLOOR_BYTES, min(total // 20, _MUCH_BYTES)):
        return None
    most = max(spare, key=spare.__getitem__)
    return Finding(
        "weights-packed-again",
        "Where XNNPACK's weight cache is off, several partitions pack the same weights again.",
        f"{weights[most].tensor} is used by {partitions[most]} partitions. Without the "
        f"cache, the {size(total)} of weights take {size(total + extra)} once loaded.",
        0.0,
        "The cache is on in etprof's runtime and in ExecuTorch's Android build, which need no "
        "change. Elsewhere turn it on, or export one step of the loop and call it repeatedly.",
        at_stake_bytes=extra,
    )


def _copies(program: Program, data: Sequence[Path] = ()) -> Finding | None:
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
