"""Measuring workloads: which steps a process takes, and what their replies come to."""

import random
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

import numpy as np

from etprof._analysis.stats import percentile
from etprof._devices.interface import Device
from etprof._devices.libraries import calls_of
from etprof._measure import steps
from etprof._measure.arrays import Array
from etprof._measure.conditions import Conditions
from etprof._measure.launcher import Launcher, Process
from etprof._measure.memory import Memory, memory_between
from etprof._measure.plan import DEFAULT_TIMEOUT_S, Phase, Plan
from etprof._measure.script import Reply
from etprof._measure.values import Outputs, read_outputs
from etprof._measure.workload import Input, Workload

#: Thread counts cannot be loaded together, so each gets this many turns, with a load for each.
_ROUNDS = 3


@dataclass(frozen=True)
class Measurement:
    start_up_ns: int  #: what the process paid once, before any model: libraries and threads
    load_ns: int
    loaded_first: bool  #: no other model was in memory, whose packed weights it could reuse
    first_run_ns: int
    warm_up_runs: int
    settled: bool  #: False if the warm-up reached its time limit first
    threads: int  #: really used
    times_ns: Array  #: of each timed call, with profiling off
    outputs: Outputs  #: of the first run
    trace: Path  #: of the profiled runs, in the job's scratch folder
    memory: Memory | None  #: None beside other workloads, and where the system does not tell

    def percentile_ns(self, percent: float) -> float:
        return float(percentile(self.times_ns, percent))


@dataclass(frozen=True)
class Alone:
    """A workload's load and first run, in a process that does nothing else."""

    load_ns: int
    first_run_ns: int
    memory: Memory | None  #: None where the system does not tell


@dataclass(frozen=True)
class _Staged:
    load: steps.Load
    invocation: steps.Invocation


@dataclass(frozen=True)
class _FirstRun:
    load: Reply
    run: Reply
    statuses: tuple[Reply, Reply, Reply]

    def memory(self) -> Memory | None:
        return memory_between(*(status.text("text") for status in self.statuses))


@dataclass
class _Asked:
    """The replies from which one workload's measurement will be read."""

    first: _FirstRun
    loaded_first: bool
    outputs: Reply | None
    warm_ups: list[Reply] = field(default_factory=list)
    times: list[tuple[Reply, int]] = field(default_factory=list)

    def times_ns(self) -> Array:
        return np.concatenate([reply.times(index) for reply, index in self.times])


class Job:
    """Workloads that are staged on a prepared device. Each call starts a new process, and raises
    JobError, which names the model, on any failure.

    With `share_loads`, workloads that differ only in their inputs run on one loaded model, unless
    `sides` gives them different numbers.
    """

    def __init__(
        self,
        device: Device,
        workloads: Sequence[Workload],
        scratch: Path,
        *,
        share_loads: bool = False,
        sides: Sequence[int] = (),
    ) -> None:
        self.workloads = workloads
        self.scratch = scratch
        calls = {w.model: calls_of(w.files.program, [w.method.name]) for w in workloads}
        self._launcher = Launcher(device, calls, scratch)
        self._staged = []
        loads = [
            (w.model, w.data, w.method.name, w.threads, side)
            for w, side in zip_longest(workloads, sides)
        ]
        for index, (path, data, method, threads, _) in enumerate(loads):
            model = f"model{loads.index(loads[index]) if share_loads else index}"
            load = self._launcher.load(model, path, data, [method], threads)
            invocation = self._launcher.invocation(
                str(index), model, method, workloads[index].inputs
            )
            self._staged.append(_Staged(load, invocation))

    def conditions(self) -> Conditions:
        return self._launcher.conditions()

    def run(
        self, plan: Plan, *, keep_outputs: bool = False, one_trace: bool = False
    ) -> list[Measurement]:
        """One for each workload. With `one_trace`, those that share a load share a trace too."""
        traces: dict[_Staged, Reply] = {}

        def profile(process: Process, group: Sequence[_Staged]) -> None:
            for together in _by_load(group) if one_trace else [[staged] for staged in group]:
                traces.update(dict.fromkeys(together, _profile(process, together, plan)))

        process, asked = self._script(plan, keep_outputs, profile)
        with self._launcher.running(process):
            return [self._measurement(process, asked[each], traces[each]) for each in self._staged]

    def time(self, plan: Plan) -> list[Array]:
        """Each workload's times, with nothing profiled."""
        process, asked = self._script(plan, False, lambda *_: None)
        with self._launcher.running(process):
            return [asked[each].times_ns() for each in self._staged]

    def run_alone(self, index: int, timeout_s: float = DEFAULT_TIMEOUT_S) -> Alone:
        staged = self._staged[index]
        process = self._launcher.begin(staged.load.threads, timeout_s)
        process.add(staged.invocation)
        first = _load_and_run(process, staged)
        with self._launcher.running(process):
            return Alone(first.load.number("ns"), first.run.number("ns"), first.memory())

    def measure_memory(self, timeout_s: float = DEFAULT_TIMEOUT_S) -> list[Memory | None]:
        return [self.run_alone(index, timeout_s).memory for index in range(len(self._staged))]

    def outputs(
        self,
        samples: Sequence[Sequence[Sequence[Input]]],
        timeout_s: float = DEFAULT_TIMEOUT_S,
        *,
        continuing: Container[int] = (),
    ) -> list[list[Outputs]]:
        """Untimed: `samples[workload][sample]` are inputs, and the result is indexed alike.

        Each sample finds the model's state as a load leaves it. Those whose indexes are in
        `continuing` find the state that the sample before left.
        """
        process = self._launcher.begin(self._staged[0].load.threads, timeout_s)
        asked: list[list[Reply]] = []
        for workload, staged, own in zip(self.workloads, self._staged, samples, strict=True):
            model = staged.load.model
            asked.append([])
            process.add(staged.load)
            for index, inputs in enumerate(own):
                if index and index not in continuing:
                    process.add(steps.Unload(model))
                    process.add(staged.load)
                process.add(
                    self._launcher.invocation("sample", model, workload.method.name, inputs)
                )
                process.add(steps.Run("sample"))
                asked[-1].append(process.add(steps.Outputs("sample")))
            process.add(steps.Unload(model))
        with self._launcher.running(process):
            return [list(map(read_outputs, replies)) for replies in asked]

    def _script(
        self, plan: Plan, keep_outputs: bool, finish: Callable[[Process, Sequence[_Staged]], None]
    ) -> tuple[Process, dict[_Staged, _Asked]]:
        """`finish` adds the last steps for the workloads of one thread count, still loaded."""
        groups: dict[int, list[_Staged]] = {}
        # Chance decides who goes first, so that neither memory nor heat favours one.
        for staged in random.sample(self._staged, len(self._staged)):
            groups.setdefault(staged.load.threads, []).append(staged)
        order = list(groups.values())
        process = self._launcher.begin(order[0][0].load.threads, plan.timeout_s)
        for staged in self._staged:
            process.add(staged.invocation)
        asked: dict[_Staged, _Asked] = {}
        shares = plan.timed.split(_ROUNDS if len(order) > 1 else 1)
        for number, share in enumerate(shares):
            for group in order[:: -1 if number % 2 else 1]:
                loads: dict[steps.Load, Reply] = {}
                for turn in self._turns(group):
                    _load_and_time(process, turn, plan, share, loads, asked, keep_outputs)
                if number == len(shares) - 1:
                    finish(process, group)
                for load in loads:
                    process.add(steps.Unload(load.model))
        return process, asked

    def _turns(self, group: Sequence[_Staged]) -> Iterable[list[_Staged]]:
        """Each model's first inputs take turns, then each one's second, and so on. Workloads that
        take turns stop together, so a slow input beside a quick one would get too few runs."""
        turns: dict[int, list[_Staged]] = {}
        for staged in group:
            siblings = [each for each in self._staged if each.load == staged.load]
            turns.setdefault(siblings.index(staged), []).append(staged)
        return turns.values()

    def _measurement(self, process: Process, asked: _Asked, trace: Reply) -> Measurement:
        return Measurement(
            start_up_ns=process.start_up_ns(),
            load_ns=asked.first.load.number("ns"),
            loaded_first=asked.loaded_first,
            first_run_ns=asked.first.run.number("ns"),
            warm_up_runs=sum(reply.number("runs") for reply in asked.warm_ups),
            settled=all(reply.number("settled") for reply in asked.warm_ups),
            threads=asked.first.load.number("threads"),
            times_ns=asked.times_ns(),
            outputs=read_outputs(asked.outputs) if asked.outputs else (),
            trace=trace.file("etdump"),
            memory=asked.first.memory() if len(self._staged) == 1 else None,
        )


def _load_and_run(process: Process, staged: _Staged, load: Reply | None = None) -> _FirstRun:
    """`load` is the model's, if it is loaded. The peak is read before Java's garbage adds to it."""
    before = process.status(reset_peak=True)
    load = load or process.add(staged.load)
    loaded = process.status()
    run = process.add(steps.Run(staged.invocation.name))
    return _FirstRun(load, run, (before, loaded, process.status()))


def _load_and_time(
    process: Process,
    group: Sequence[_Staged],
    plan: Plan,
    phase: Phase,
    loads: dict[steps.Load, Reply],
    asked: dict[_Staged, _Asked],
    keep_outputs: bool,
) -> None:
    for staged in group:
        name = staged.invocation.name
        first = _load_and_run(process, staged, loads.get(staged.load))
        loads[staged.load] = first.load
        if staged not in asked:
            # Only the first run of a model with state has an answer that the harness can know.
            outputs = process.add(steps.Outputs(name)) if keep_outputs else None
            asked[staged] = _Asked(first, next(iter(loads)) == staged.load, outputs)
        warm_up = steps.WarmUp(name, _ns(plan.min_warm_up_s), _ns(plan.max_warm_up_s))
        asked[staged].warm_ups.append(process.add(warm_up))
    timed = process.add(_time(group, phase, rehearsed=True))
    for index, staged in enumerate(group):
        asked[staged].times.append((timed, index))


def _by_load(group: Sequence[_Staged]) -> list[list[_Staged]]:
    loads = dict.fromkeys(staged.load for staged in group)
    return [[staged for staged in group if staged.load == load] for load in loads]


def _profile(process: Process, together: Sequence[_Staged], plan: Plan) -> Reply:
    """One trace of workloads that share a load."""
    # The first profiled run sizes the recorder's buffers. A new capture discards it.
    process.add(steps.Record())
    for staged in together:
        process.add(steps.Rehearse(staged.invocation.name))
    process.add(steps.Record())
    for staged in together:
        process.add(_time([staged], plan.profiled, rehearsed=False))
    if plan.trace_a_load:  # after the runs, which would otherwise meet a cold model
        process.add(steps.Unload(together[0].load.model))
        process.add(together[0].load)
    return process.add(steps.Trace())


def _time(group: Sequence[_Staged], phase: Phase, *, rehearsed: bool) -> steps.Time:
    names = tuple(staged.invocation.name for staged in group)
    return steps.Time(names, phase.min_runs, phase.max_runs, _ns(phase.max_s), rehearsed)


def _ns(seconds: float) -> int:
    return round(seconds * 1e9)
