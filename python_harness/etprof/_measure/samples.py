"""Running workloads on each of their samples, and comparing their outputs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from etprof._analysis.accuracy.agreement import Accuracy, accuracy
from etprof._analysis.accuracy.metric import Metric
from etprof._base.errors import EtprofError
from etprof._devices.interface import JobError
from etprof._measure.arrays import Array, TensorData, runs_of
from etprof._measure.job import Job
from etprof._measure.plan import DEFAULT_TIMEOUT_S
from etprof._measure.sequences import MADE_UP_NAME, SampleRuns, as_given, made_up_sequence
from etprof._measure.values import Outputs
from etprof._measure.workload import Input, Workload
from etprof._model import arenas

#: A sample's name, and each workload's outputs in one run of it.
RunOutputs = tuple[str, list[Outputs]]

#: One process gets this many runs, or fewer if their inputs are large. A sequence is never split.
_BATCH, _BATCH_BYTES = 32, 256 << 20


def sample_names(workload: Workload) -> list[str]:
    """One for each run, so a sequence's name is repeated."""
    if workload.samples:
        return [sample.name for sample in workload.samples for _ in runs_of(sample)]
    return [workload.inputs_file.name if workload.inputs_file else "inputs of ones"]


def check_same_samples(first: Workload, second: Workload) -> None:
    lengths = [[len(runs_of(sample)) for sample in w.samples] or [1] for w in (first, second)]
    if len(lengths[0]) != len(lengths[1]):
        raise EtprofError(
            f"{first.model} has {len(lengths[0]):,} sample(s) and {second.model} has "
            f"{len(lengths[1]):,}. Give both the same samples."
        )
    if lengths[0] != lengths[1]:
        raise EtprofError(
            f"The sequences for {first.model} and {second.model} differ in length. "
            "Give both the same samples."
        )


def has_state(workload: Workload) -> bool:
    return bool(arenas.state_of(workload.method))


def written_inputs(workload: Workload) -> tuple[int, ...]:
    return arenas.written_inputs(workload.method)


def arrays_of(outputs: Outputs) -> list[Array | None]:
    return [None if output is None else output.values for output in outputs]


def compare_outputs(job: Job, metric: Metric | None = None) -> Accuracy:
    """The second workload's outputs against the first one's, on all their samples."""
    before, after = job.workloads
    check_same_samples(before, after)
    runs = run_samples(job)
    notes: list[str] = []
    names = sample_names(before)
    are_single_runs = len(set(names)) == len(names)
    if are_single_runs and before.elements and (has_state(before) or has_state(after)):
        in_a_row, note = _run_in_a_row(job)
        runs, notes = chain(runs, in_a_row), [note]
    found = accuracy(
        ((name, arrays_of(old), arrays_of(new)) for name, (old, new) in runs),
        metric,
        written_inputs(before),
        unscored=[MADE_UP_NAME],
    )
    return replace(found, notes=tuple(notes))


def run_samples(job: Job, timeout_s: float = DEFAULT_TIMEOUT_S) -> Iterator[RunOutputs]:
    """Each run of the workloads' own samples. They have as many runs each."""
    if all(workload.samples for workload in job.workloads):
        return _run(job, [as_given(workload.samples) for workload in job.workloads], timeout_s)
    [name] = sample_names(job.workloads[0])
    outputs = job.outputs([[workload.inputs] for workload in job.workloads], timeout_s)
    return iter([(name, [only for [only] in outputs])])


def run_sequences(
    job: Job, sequences: Sequence[SampleRuns], timeout_s: float = DEFAULT_TIMEOUT_S
) -> Iterator[RunOutputs]:
    """Each run of these sequences. A sequence starts with the state that a load leaves."""
    return _run(job, [sequences] * len(job.workloads), timeout_s)


def _run(
    job: Job, sequences: Sequence[Sequence[SampleRuns]], timeout_s: float
) -> Iterator[RunOutputs]:
    """`sequences` has a list for each workload, and the lists match in their lengths."""
    for batch in _batches(job, sequences[0]):
        runs = [(each.name, run) for each in sequences[0][batch] for run in range(len(each.files))]
        inputs = [
            [workload.with_inputs(file).inputs for each in own[batch] for file in each.files]
            for workload, own in zip(job.workloads, sequences, strict=True)
        ]
        continuing = {index for index, (_, run) in enumerate(runs) if run}
        outputs = job.outputs(inputs, timeout_s, continuing=continuing)
        for (name, _), *found in zip(runs, *outputs, strict=True):
            yield name, found


def _batches(job: Job, sequences: Sequence[SampleRuns]) -> Iterator[slice]:
    inputs = (value for workload in job.workloads for value in workload.inputs)
    size = sum(value.values.nbytes for value in inputs if isinstance(value, TensorData))
    most = min(_BATCH, _BATCH_BYTES // max(size, 1))
    start = runs = 0
    for end, sequence in enumerate(sequences, 1):
        runs += len(sequence.files)
        if runs >= most or end == len(sequences):
            yield slice(start, end)
            start, runs = end, 0


def _run_in_a_row(job: Job) -> tuple[list[RunOutputs], str]:
    """For a model with state whose samples are single runs. Also says what was done."""
    made_up = [
        made_up_sequence(workload.samples or [_saved(workload.inputs, job.scratch)], job.scratch)
        for workload in job.workloads
    ]
    advice = "Real sequences tell more: give --inputs a folder with a subfolder for each."
    while (runs := _unless_the_first_fails(job, made_up)) is None:
        made_up = [shorter for each in made_up if (shorter := each.shortened())]
        if not made_up:
            return [], (
                "The model has state, but fails on these samples in a row, so only its first run "
                f"was checked. {advice}"
            )
    counted = "".join(f", with input {index} counting up" for index in made_up[0].advances)
    return runs, (
        f"The model has state, so it was also checked over {len(runs)} runs in a row{counted}. "
        f"{advice}"
    )


def _unless_the_first_fails(job: Job, made_up: Sequence[SampleRuns]) -> list[RunOutputs] | None:
    """None if the sequence overruns the reference's cache. Raises if only the other model fails."""
    try:
        return list(_run(job, [[each] for each in made_up], DEFAULT_TIMEOUT_S))
    except JobError:
        inputs = [job.workloads[0].with_inputs(file).inputs for file in made_up[0].files]
        try:
            job.outputs([inputs, []], continuing=range(len(inputs)))
        except JobError:
            return None
        raise


def _saved(inputs: Sequence[Input], scratch: Path) -> Path:
    values = (value.values if isinstance(value, TensorData) else value for value in inputs)
    arrays = {
        f"input{index}": np.asarray(value)
        for index, value in enumerate(values)
        if not isinstance(value, str | None)
    }
    path = Path(mkdtemp(dir=scratch), "inputs.npz")
    np.savez(path, **arrays)  # type: ignore[arg-type]
    return path
