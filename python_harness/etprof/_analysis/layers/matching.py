"""Refusing a model or ETRecord from another export, which would give plausible but wrong layers."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from etprof._analysis.layers.placement import REWRITTEN, kernel_kinds, kernel_nodes
from etprof._analysis.times.profile import Profile, Row
from etprof._base.console import printable
from etprof._base.errors import EtprofError
from etprof._base.kinds import BATCH_NORM, HEAVY, UNNAMED, operator_kind
from etprof._model import program, record
from etprof._model.record_graph import Node

Candidate = TypeVar("Candidate")


def model_method(profile: Profile, model: program.Program) -> program.CompiledMethod:
    """The method of `model` that the profile timed."""
    recorded = profile.method
    if recorded and recorded.fingerprint and recorded.fingerprint != model.fingerprint:
        raise _refusal(
            model.path,
            f"model of the trace {profile.source}",
            f"the trace is of {recorded.model or 'a model'} with fingerprint "
            f"{recorded.fingerprint}, and this file has {model.fingerprint}",
        )
    if recorded and recorded.fingerprint and recorded.method in model.methods:
        return model.methods[recorded.method]
    return _choose(profile, model.path, "model", model.methods, lambda m: _model_fault(profile, m))


def record_method(
    profile: Profile, source: record.Record, model: program.CompiledMethod | None
) -> record.ExportedMethod | None:
    """The method of the record that the profile timed, and that `model` was exported with.

    None if the record has no graph of the method, and could not have one.
    """
    name = model.name if model else profile.method.method if profile.method else None
    idle = not model.instructions if model else not profile.has_operators
    if name in source.without_graph or (name and idle and name not in source.methods):
        return None
    methods = source.methods
    if model:
        methods = {name: method for name, method in methods.items() if name == model.name}

    def fault(method: record.ExportedMethod) -> str | None:
        return _export_fault(model, method) if model else _record_fault(profile, method)

    return _choose(profile, source.path, "ETRecord", methods, fault)


def check_same_export(model: program.Program, source: record.Record) -> None:
    """Refuse a record that is not the model's, before there is any trace."""
    for name, method in source.methods.items():
        ours = model.methods.get(name)
        if cause := _export_fault(ours, method) if ours else f"the model has no method {name!r}":
            raise _refusal(source.path, f"ETRecord of {model.path}", cause)


def kernels_that_ran(profile: Profile) -> dict[int, str]:
    """The kind of each kernel that reported its name, by instruction."""
    return {index: row.kind for index, row in _calls(profile).items() if row.role != "delegate"}


def _choose(
    profile: Profile,
    path: Path,
    what: str,
    methods: Mapping[str, Candidate],
    fault: Callable[[Candidate], str | None],
) -> Candidate:
    """Without a trailer the trace names no method, so take the first that fits."""
    names = sorted(methods, key=lambda name: name != "forward")
    if profile.method:
        names = [name for name in names if name == profile.method.method]
    faults = []
    for name in names:
        if not (found := fault(methods[name])):
            return methods[name]
        faults.append(found)
    cause = faults[0] if faults else "it lacks the method that ran"
    raise _refusal(path, f"{what} of the trace {profile.source}", cause)


def _refusal(path: Path, what: str, cause: str) -> EtprofError:
    return EtprofError(
        f"{path}: not the {what}: {printable(cause)}. Give the files of the export that ran."
    )


def _calls(profile: Profile) -> dict[int, Row]:
    """The row that says what each instruction ran."""
    return {
        row.instruction_id: row
        for row in profile.rows
        if row.role == "delegate" or (row.role == "operator" and row.kind != UNNAMED)
    }


def _ran_to_the_end(profile: Profile) -> bool:
    """Whether every instruction must have left an event."""
    return bool(_calls(profile)) and not profile.branches and not profile.runs.failed.all()


def _heavy_events(profile: Profile) -> dict[int, list[str]]:
    """The convolutions and matrix multiplies that each XNNPACK partition reported, as kinds."""
    kinds: dict[int, list[str]] = {}
    # One node has several rows if its microkernel changed between runs.
    for row in {(r.instruction_id, r.kind, r.ordinal): r for r in profile.rows}.values():
        if row.xnnpack:
            found = kinds.setdefault(row.instruction_id, [])
            if row.kind in HEAVY:
                found.append(row.kind)
    return kinds


def _model_fault(profile: Profile, method: program.CompiledMethod) -> str | None:
    calls, steps = _calls(profile), method.instructions
    for index, row in calls.items():
        if not 0 <= index < len(steps):
            return f"the trace ran instruction {index}, and this has {len(steps)} instructions"
        step = steps[index]
        if row.role == "delegate":
            agrees = step.call == "delegate"
        else:
            agrees = step.call == "kernel" and operator_kind(step.name) == row.kind
        if not agrees:
            return f"instruction {index} is {row.name} there and {step.name or step.call} here"
    if _ran_to_the_end(profile):
        ran = {row.instruction_id for row in profile.rows if row.role != "run"}
        for index, step in enumerate(steps):
            if step.name and index not in ran:
                return f"the trace never ran instruction {index}, {step.name}"
        for index, events in _heavy_events(profile).items():
            graph = steps[index].graph if index in calls else None
            if graph and not graph.unknown_nodes:
                kinds = [operator_kind(node.name) for node in graph.nodes]
                if fault := _heavy_fault(index, len(events), kinds):
                    return fault
    return None


def _can_be_heavy(node: Node) -> bool:
    return node.kind in HEAVY or node.kind == BATCH_NORM


def _heavy_fault(partition: int, events: int, kinds: list[str]) -> str | None:
    nodes = sum(kind in HEAVY for kind in kinds)
    if nodes <= events <= nodes + kinds.count(BATCH_NORM):
        return None
    return (
        f"partition {partition} runs {events} convolutions and matrix multiplies, "
        f"and here it has {nodes}"
    )


def _record_fault(profile: Profile, method: record.ExportedMethod) -> str | None:
    """Compare a record with the trace alone."""
    ran = kernels_that_ran(profile)
    if fault := _call_fault(method, ran, set(_calls(profile)) - set(ran), profile.branches):
        return fault
    if not _ran_to_the_end(profile):
        return None
    seen = {row.instruction_id for row in profile.rows if row.role != "run"}
    if absent := sorted(set(method.handles) - seen):
        return f"the trace never ran instruction {absent[0]}"
    for index, events in _heavy_events(profile).items():
        if fault := _members_fault(method, index, events):
            return fault
    return None


def _members_fault(method: record.ExportedMethod, partition: int, heavy: list[str]) -> str | None:
    handles = method.handles.get(partition, ())
    # The parts of a decomposed operator share a handle and may lie in several partitions.
    if any(len(method.nodes.get(handle, ())) != 1 for handle in handles):
        return None
    members = method.nodes_of(handles)
    if heavy.count("convolution") < sum(node.spatial for node in members):
        return f"partition {partition} runs fewer convolutions than it has here"
    return _heavy_fault(partition, len(heavy), [node.kind for node in members])


def _call_fault(
    method: record.ExportedMethod, kernels: dict[int, str], delegates: set[int], branches: bool
) -> str | None:
    if branches:  # the exporter maps no instruction inside control flow
        kernels = {index: kind for index, kind in kernels.items() if index in method.handles}
        delegates = delegates & set(method.handles)
    if strays := sorted(delegates - set(method.partitions) | set(kernels) & set(method.partitions)):
        return f"instruction {strays[0]} is a delegate in only one of them"
    checked = [index for index, kind in kernels.items() if kind not in REWRITTEN]
    nodes = kernel_nodes(method, kernels)
    unlike = [index for index in checked if index not in nodes]
    # A user's own late pass may swap a few operators; those rows get their neighbours' layer.
    if len(unlike) > len(checked) // 4:
        return f"instruction {unlike[0]} is {kernels[unlike[0]]}, which the record does not have"
    return None


def _export_fault(model: program.CompiledMethod, method: record.ExportedMethod) -> str | None:
    """Compare a record with the model, which also gives the shapes."""
    steps = dict(enumerate(model.instructions))
    if absent := sorted(index for index in method.handles if index not in steps):
        return f"it has an instruction {absent[0]}, which the model lacks"
    kernels = kernel_kinds(model)
    delegates = {index for index, step in steps.items() if step.call == "delegate"}
    branches = any(step.call == "jump" for step in steps.values())
    if fault := _call_fault(method, kernels, delegates, branches):
        return fault
    for index, step in steps.items():
        if branches and index not in method.handles:
            continue
        handles = method.handles.get(index, ())
        if index in method.partitions and method.partitions[index].backend != step.name:
            return f"instruction {index} goes to another backend than the model's {step.name}"
        results = [(kernels[index], handles, out) for out in step.outputs[:1] if index in kernels]
        if step.graph:
            members = set(handles)
            heavy = [node for node in step.graph.nodes if operator_kind(node.name) in HEAVY]
            kinds = [operator_kind(node.name) for node in heavy]
            if not step.graph.unknown_nodes and (fault := _members_fault(method, index, kinds)):
                return fault
            for node, kind in zip(heavy, kinds, strict=True):
                if node.handle is not None and (parts := method.nodes.get(node.handle)):
                    if node.handle not in members or not any(map(_can_be_heavy, parts)):
                        return f"partition {index} holds other layers than the model's"
                    results += [(kind, (node.handle,), output) for output in node.outputs]
        for kind, made_by, output in results:
            makers = [node for node in method.nodes_of(made_by) if node.kind == kind]
            if kind not in REWRITTEN and makers and not any(n.could_make(output) for n in makers):
                return f"a {kind} of instruction {index} gives {output} in the model, not here"
    return None
