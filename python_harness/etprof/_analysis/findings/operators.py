"""Work that another export would delegate, fuse or leave out."""

from itertools import pairwise

from etprof._analysis.findings.timings import Step, StepTimings, rows_of, slowest_place
from etprof._analysis.layers.results import Finding
from etprof._analysis.times.profile import Profile
from etprof._base.kinds import HEAVY, JUMP, MOVE
from etprof._base.units import plural

#: Under this, a delegate's own overhead would eat the gain.
_WORTH_DELEGATING_MS = 0.25
_SAFE_SOFTMAX = frozenset({"eq", "logical_not", "any", "where"})
#: The arithmetic between the pow and the tanh of GELU's approximation, and the casts it needs.
_GELU_PARTS = frozenset({"mul", "add", "convert", "scalar_tensor", "full", "reshape", "copy"})
_NEAR = 12
#: Wider than any model's hidden state.
_SURELY_A_VOCABULARY = 20_000


def no_delegate(timings: StepTimings) -> Finding | None:
    inside = _in_control_flow(timings.profile)
    heavy = [s for s in timings.steps if s.kind in HEAVY and s.row.instruction_id not in inside]
    if timings.partitions or not heavy:
        return None
    ms = timings.ms(heavy)
    if ms < _WORTH_DELEGATING_MS or not timings.matters(ms, 0.2):
        return None
    return Finding(
        "no-delegate",
        "The model uses no delegate, so its heavy arithmetic runs on ExecuTorch's own kernels.",
        f"Convolutions and matrix multiplies ({len(heavy)}) take {timings.cost(ms)}."
        + slowest_place(heavy),
        ms,
        "Export with a partitioner: "
        "to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()]).",
        rows_of(heavy),
    )


def inside_control_flow(timings: StepTimings) -> Finding | None:
    inside = _in_control_flow(timings.profile)
    heavy = [
        step
        for step in timings.steps
        if step.kind in HEAVY and not step.delegated and step.row.instruction_id in inside
    ]
    if (
        not heavy
        or (ms := timings.ms(heavy)) < _WORTH_DELEGATING_MS
        or not timings.matters(ms, 0.2)
    ):
        return None
    return Finding(
        "inside-control-flow",
        "Heavy arithmetic lies inside a branch or a loop, where the partitioner does not look.",
        f"Convolutions and matrix multiplies there ({len(heavy)}) take {timings.cost(ms)}, on "
        "ExecuTorch's own kernels." + slowest_place(heavy),
        ms,
        "Take it out of the control flow and export with a partitioner: unroll or batch a loop, "
        "or export each branch or body as a method of its own and choose in the app.",
        rows_of(heavy),
    )


def decomposed_attention(timings: StepTimings) -> Finding | None:
    """The exporter guards attention's softmax against rows that are all masked."""
    kernels = [step for step in timings.steps if not step.delegated]
    guards: dict[Step, None] = {}
    blocks = 0
    for index, step in enumerate(kernels):
        if step.kind == "any":
            near = kernels[max(0, index - _NEAR // 2) : index + _NEAR // 2]
            if {other.kind for other in near} >= _SAFE_SOFTMAX:
                guards |= {other: None for other in near if other.kind in _SAFE_SOFTMAX}
                blocks += 1
    if not (timings.partitions and guards and timings.matters(ms := timings.ms(guards), 0.02)):
        return None
    return Finding(
        "decomposed-attention",
        "Attention was decomposed into masking operators that run outside the delegate.",
        f"where, eq, logical_not and any take {timings.cost(ms)}, in {plural(blocks, 'place')} "
        f"between {plural(timings.partitions, 'partition')}." + slowest_place(list(guards)),
        ms,
        'Export with eager attention (attn_implementation="eager" in transformers; otherwise '
        "matmul, softmax, matmul) or with a fused attention operator.",
        rows_of(guards),
    )


def decomposed_gelu(timings: StepTimings) -> Finding | None:
    powers = []
    for index, step in enumerate(timings.steps):
        if step.kind == "pow" and not step.delegated:
            following = timings.steps[index + 1 : index + _NEAR]
            end = next((other for other in following if other.kind not in _GELU_PARTS), None)
            if end and end.kind == "tanh":
                layers = {step.origin.layer, end.origin.layer} - {None}
                powers += [step] if len(layers) < 2 else []
    if not (powers and timings.matters(ms := timings.ms(powers), 0.02)):
        return None
    return Finding(
        "decomposed-gelu",
        "GELU is spelled out with pow and tanh, and its pow runs on a slow general kernel.",
        f"pow before tanh takes {timings.cost(ms)}, in {plural(len(powers), 'place')}."
        + slowest_place(powers),
        ms,
        'Use one operator, nn.GELU(approximate="tanh"), which XNNPACK takes whole.',
        rows_of(powers),
    )


def needless_expand(timings: StepTimings) -> Finding | None:
    copies = [
        step
        for step in timings.steps
        if step.kind == "expand"
        and step.origin.outputs
        and step.origin.inputs == step.origin.outputs
        and not step.origin.outputs[0].dynamic  # equal bounds need not mean equal shapes
    ]
    if not (copies and timings.matters(ms := timings.ms(copies), 0.01)):
        return None
    splits = f" They help split the model into {timings.partitions} partitions."
    return Finding(
        "needless-expand",
        "expand_copy copies tensors without changing their shape.",
        f"These copies ({len(copies)}) take {timings.cost(ms)}."
        + (splits if timings.partitions > 1 else "")
        + slowest_place(copies),
        ms,
        "Remove them before partitioning, with a transform pass that replaces such an "
        "expand_copy by its input.",
        rows_of(copies),
    )


def logits_for_every_position(timings: StepTimings) -> Finding | None:
    outputs = [value.tensor for value in timings.model.outputs] if timings.model else []
    tables = [s.origin.inputs[0].shape for s in timings.steps if _is_embedding(s)]
    vocabulary = max((rows for rows, width in tables if rows > width), default=None)
    for output in outputs:
        # With a dynamic length the file holds only a bound, and a run may have had one token.
        if output is None or output.dynamic or len(output.shape) != 3:
            continue
        _, positions, width = output.shape
        if positions < 2 or not (width == vocabulary or width >= _SURELY_A_VOCABULARY):
            continue
        heads = [
            step
            for step in timings.steps
            if step.kind == "matmul" and any(o.shape[-1:] == (width,) for o in step.origin.outputs)
        ][-1:]
        if heads and timings.matters(ms := timings.ms(heads), 0.05):
            return Finding(
                "all-logits",
                f"The model computes logits for all {positions} positions.",
                f"It returns {output}, and the matrix multiply that makes it takes "
                f"{timings.cost(ms)}." + slowest_place(heads),
                ms * (positions - 1) / positions,
                "If you only need the next token, keep the last position before the head "
                "(logits_to_keep=1 in transformers).",
                rows_of(heads),
            )
    return None


def _in_control_flow(profile: Profile) -> set[int]:
    """The instructions of loops, which repeat, and of branches, which end by moving a result."""
    if not profile.branches:
        return set()
    inside = {row.instruction_id for row in profile.rows if row.time.count > len(profile.runs)}
    marks = sorted((r.instruction_id, r.name) for r in profile.rows if r.name in (JUMP, MOVE))
    ran = {row.instruction_id for row in profile.rows}
    for (start, opening), (end, closing) in pairwise(marks):
        if (opening, closing) == (JUMP, MOVE):
            inside |= {index for index in ran if start < index < end}
    return inside


def _is_embedding(step: Step) -> bool:
    inputs = step.origin.inputs
    return step.kind.startswith("embedding") and bool(inputs) and len(inputs[0].shape) == 2
