"""What a method keeps in the memory that its export planned, and for how long."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, takewhile
from typing import Literal

from etprof._model.program import CompiledMethod
from etprof._model.values import Allocation, Value


@dataclass(frozen=True)
class Lifetime:
    """Where in an arena a tensor, or a delegate's scratch space, lies, and for how long."""

    role: Literal["input", "state", "intermediate", "output", "scratch"]
    allocation: Allocation
    size: int
    #: It is alive from the one instruction to the other, both included.
    first: int
    last: int
    value: Value | None = None


def state_of(method: CompiledMethod) -> list[Value]:
    """The tensors that keep their content from one run to the next, planned or not."""
    # The exporter numbers buffers before inputs. With no input, state is what is read unwritten.
    end = min((value.index for value in method.inputs), default=len(method.values))
    made: set[int] = set()
    read: set[int] = set()
    for step in method.instructions:
        read |= {value.index for value in step.reads}
        made |= {value.index for value in step.writes} - read
    return [
        value
        for value in method.values[:end]
        if value.index not in made and (value.allocation or (value.name and not value.weight))
    ]


def written_inputs(method: CompiledMethod) -> tuple[int, ...]:
    """The places of the inputs that it writes to. It returns those before its real outputs."""
    places = {value.index: place for place, value in enumerate(method.inputs)}
    written: dict[int, int] = {}
    for step in method.instructions:
        # An operator that works in place has a name such as aten::copy_, and returns its argument.
        if step.name.partition(".")[0].endswith("_") and step.reads[:1]:
            target = step.reads[0].index
            if (place := written.get(target, places.get(target))) is not None:
                written |= {value.index: place for value in (step.reads[0], *step.writes)}
    outputs = takewhile(lambda value: value.index in written, method.outputs)
    return tuple(dict.fromkeys(written[value.index] for value in outputs))


def lifetimes_of(method: CompiledMethod) -> list[Lifetime]:
    steps, end = method.instructions, max(len(method.instructions) - 1, 0)
    # A view, and the result of a branch, keep alive the tensors whose memory they use.
    bases: dict[int, set[int]] = defaultdict(set)
    uses: dict[int, list[int]] = defaultdict(list)

    def owners(values: Iterable[Value]) -> set[int]:
        return {index for value in values for index in (value.index, *bases[value.index])}

    for at, step in enumerate(steps):
        if step.call == "move" or step.is_view:
            for value in step.writes:
                for source in step.reads[:1]:
                    bases[value.index] |= bases[source.index] or {source.index}
        for index in owners((*step.reads, *step.writes)):
            uses[index].append(at)
    loops = [
        (step.destination, at)
        for at, step in enumerate(steps)
        if step.destination is not None and step.destination <= at
    ]
    state = {value.index for value in state_of(method)}
    inputs, outputs = {value.index for value in method.inputs}, owners(method.outputs)
    lifetimes = [
        Lifetime("scratch", allocation, size, at, at)
        for at, step in enumerate(steps)
        for allocation, size in step.scratch
    ]
    for value in method.values:
        index, used = value.index, uses[value.index]
        if not (value.allocation and value.tensor and (used or index in state or index in inputs)):
            continue
        first, last = 0 if index in inputs or not used else used[0], used[-1] if used else 0
        # What a loop reads must outlast all its rounds.
        last = max([last, *(stop for start, stop in loops if first < start <= last)])
        lifetime = Lifetime(
            "intermediate", value.allocation, value.tensor.nbytes, first, last, value
        )
        if index in state:
            lifetime = replace(lifetime, role="state", first=0, last=end)
        elif index in outputs:
            lifetime = replace(lifetime, role="input" if index in inputs else "output", last=end)
        elif index in inputs:
            lifetime = replace(lifetime, role="input")
        lifetimes.append(lifetime)
    return _merge_in_place(lifetimes)


def live_bytes(lifetimes: Iterable[Lifetime], method: CompiledMethod) -> list[int]:
    """How many bytes of these are alive during each instruction."""
    changes = [0] * (max(len(method.instructions), 1) + 1)
    for lifetime in lifetimes:
        changes[lifetime.first] += lifetime.size
        changes[lifetime.last + 1] -= lifetime.size
    return list(accumulate(changes[:-1]))


def _merge_in_place(lifetimes: Sequence[Lifetime]) -> list[Lifetime]:
    """An operator that works in place has two values in one spot, which must count once."""
    merged: list[Lifetime] = []
    for lifetime in sorted(lifetimes, key=lambda t: (t.allocation, t.first, -t.last)):
        if not lifetime.size:
            continue
        if (
            merged
            and (one := merged[-1]).allocation == lifetime.allocation
            and lifetime.first <= one.last
        ):
            size, last = max(one.size, lifetime.size), max(one.last, lifetime.last)
            merged[-1] = replace(one, size=size, last=last)
        else:
            merged.append(lifetime)
    return merged
