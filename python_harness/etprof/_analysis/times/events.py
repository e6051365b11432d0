"""What each event of a run is. Reports, comparisons, fleets and findings all ask here."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from etprof._base.kinds import (
    DELEGATE,
    FRAMEWORK,
    OPERATOR_PREFIX,
    UNNAMED,
    operator_kind,
    readable_name,
)
from etprof._trace.identify import DELEGATE_CALL, OPERATOR_CALL, RUN, Signature

#: run: `Method::execute`. operator: one of ExecuTorch's kernels or a custom one; an
#: `OPERATOR_CALL` that wraps nothing stands for its kernel. wrapper: any other `OPERATOR_CALL`.
#: delegate: `DELEGATE_CALL`, whose self time is what no event explains. kernel: an event inside a
#: delegate. other: control flow, and names we do not know.
Role = Literal["run", "operator", "wrapper", "delegate", "kernel", "other"]

#: ExecuTorch's own kernels have OPERATOR_PREFIX; a custom one reports "llama::custom_sdpa.out".
_CUSTOM_OPERATOR = re.compile(r"\w+::\w+(\.\w+)?")
_RUNTIME_PREFIXES = ("Method::", "Program::")


class EventClass(NamedTuple):
    role: Role
    type: str
    kind: str
    label: str


def classify(signatures: Sequence[Signature]) -> list[EventClass]:
    """Takes all the events of a method, since a role can depend on the instruction's others."""
    partitions = {
        s.instruction_id for s in signatures if s.from_delegate or s.name == DELEGATE_CALL
    }
    built_in = {s.instruction_id for s in signatures if s.name.startswith(OPERATOR_PREFIX)}
    taken = partitions | built_in
    custom = {s for s in signatures if s.instruction_id not in taken and _could_be_custom(s)}
    wrapped = built_in | {s.instruction_id for s in custom}

    def role_of(signature: Signature) -> Role:
        name, instruction = signature.name, signature.instruction_id
        if signature.from_delegate:
            return "kernel"
        if name == RUN:
            return "run"
        if name == DELEGATE_CALL:
            return "delegate"
        if name == OPERATOR_CALL:
            return "wrapper" if instruction in wrapped else "operator"
        if name.startswith(OPERATOR_PREFIX) or signature in custom:
            return "operator"
        # Ethos-U reports under plain names, with the instruction of its call.
        return "kernel" if instruction in partitions and not signature.from_framework else "other"

    return [_describe(signature, role_of(signature)) for signature in signatures]


def _could_be_custom(signature: Signature) -> bool:
    name = signature.name
    own = signature.from_framework or name.startswith(_RUNTIME_PREFIXES)
    return not own and _CUSTOM_OPERATOR.fullmatch(name) is not None


def _describe(signature: Signature, role: Role) -> EventClass:
    name = signature.name
    if role == "operator" and name == OPERATOR_CALL:
        return EventClass(role, name, UNNAMED, "(unnamed operator)")
    label = readable_name(name)
    if role == "operator":
        return EventClass(role, label.partition(".")[0], operator_kind(label), label)
    if xnnpack := signature.xnnpack:
        return EventClass(role, xnnpack.operator, operator_kind(xnnpack.operator), label)
    if role == "delegate":
        return EventClass(role, name, DELEGATE, label)
    is_ours = role != "kernel" and name.endswith("_CALL")
    is_ours |= name.startswith(_RUNTIME_PREFIXES)
    return EventClass(role, name, FRAMEWORK if is_ours else name, label)
