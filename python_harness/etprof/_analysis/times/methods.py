"""Which runs of a trace belong to the same method of the same model."""

from dataclasses import dataclass, field, replace

import numpy as np

from etprof._analysis.times.profile import Profile
from etprof._base.kinds import JUMP, OPERATOR_PREFIX, XnnpackEvent
from etprof._trace import Method, Trace, limits
from etprof._trace.arrays import Array, factorize, first_of_each
from etprof._trace.identify import DELEGATE_CALL, IdentifiedEvents, Signature


def runs_by_method(trace: Trace, identified: IdentifiedEvents) -> tuple[list[Method | None], Array]:
    """The methods in order of first appearance, and each run's index among them."""
    listed = trace.capture.methods if trace.capture else ()
    if listed:
        if len(set(listed)) > limits.MAX_METHODS:
            # The first release listed a model anew for each name that it was loaded from.
            first: dict[Method, Method] = {}
            listed = tuple(first.setdefault(replace(each, model=""), each) for each in listed)
        codes = {method: code for code, method in enumerate(dict.fromkeys(listed))}
        known: list[Method | None] = [*codes, None]
        group = np.array([*map(codes.get, listed), len(codes)])[trace.runs.method]
    else:
        group = _group_by_operators(trace, identified)
        known = [None] * (int(group.max(initial=0)) + 1)
    used, group = factorize(group)
    limits.check_count(len(used), limits.MAX_METHODS, "methods")
    order = np.argsort(first_of_each(group, len(used)))
    return [known[code] for code in used[order]], np.argsort(order)[group]


def could_be_one_method(first: Profile, second: Profile) -> bool:
    """By what two traces' trailers say, or else by what their instructions did."""
    one, other = first.method, second.method
    if one and other:
        return (one.fingerprint, one.method) == (other.fingerprint, other.method)
    programs = _Program(), _Program()
    for program, profile in zip(programs, (first, second), strict=True):
        for row in profile.rows:
            program.add(row.name, row.instruction_id, row.xnnpack)
    return programs[0].could_be(programs[1]) or not all(program.steps for program in programs)


@dataclass
class _Program:
    """What some runs did at each instruction."""

    steps: dict[int, set[str]] = field(default_factory=dict)
    branches: bool = False

    def add(self, name: str, instruction_id: int, xnnpack: XnnpackEvent | None) -> None:
        self.branches |= name == JUMP
        if xnnpack:
            self.steps.setdefault(instruction_id, set()).add(xnnpack.stem)
        elif name == DELEGATE_CALL or name.startswith(OPERATOR_PREFIX):
            self.steps.setdefault(instruction_id, set()).add(name)

    def could_be(self, other: "_Program") -> bool:
        if not (self.branches and other.branches):
            return self.steps == other.steps
        return all(self.steps.get(step, names) == names for step, names in other.steps.items())


def _group_by_operators(trace: Trace, identified: IdentifiedEvents) -> Array:
    """Without a trailer, runs are of one method if their instructions do the same things."""
    run_of = trace.events.run
    complete, _ = factorize(run_of[identified.roots])
    if len(complete) < 2:
        return np.zeros(len(trace.runs), np.int64)
    bounds = np.searchsorted(run_of, np.arange(len(trace.runs) + 1, dtype=run_of.dtype))
    programs: list[_Program] = []
    # Runs with the same events are of one method, so only one of each need be looked at.
    known: dict[bytes, int] = {}
    groups = []
    for start, end in zip(bounds[complete].tolist(), bounds[complete + 1].tolist(), strict=True):
        codes = identified.signature[start:end]
        if (events := codes.tobytes()) not in known:
            known[events] = _join(programs, [identified.signatures[n] for n in set(codes.tolist())])
        groups.append(known[events])
    # A load, or a run that broke off, goes with the next complete run.
    following = np.searchsorted(complete, np.arange(len(trace.runs)))
    group_of_run: Array = np.array(groups).take(following, mode="clip")
    return group_of_run


def _join(programs: list[_Program], signatures: list[Signature]) -> int:
    """Add a run's events to the first program that they could be of, or to a new one."""
    program = _Program()
    for signature in signatures:
        program.add(signature.name, signature.instruction_id, signature.xnnpack)
    index = next((n for n, known in enumerate(programs) if known.could_be(program)), len(programs))
    if index == len(programs):
        programs.append(program)
        limits.check_count(len(programs), limits.MAX_METHODS, "methods or more")
    programs[index].steps.update(program.steps)
    return index
