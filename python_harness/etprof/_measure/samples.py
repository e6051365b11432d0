"""Running workloads on each of their samples, for the outputs."""

from collections.abc import Iterator

from etprof._base.errors import EtprofError
from etprof._measure.arrays import Array, TensorData
from etprof._measure.job import Job
from etprof._measure.plan import DEFAULT_TIMEOUT_S
from etprof._measure.values import Outputs
from etprof._measure.workload import Input, Workload

#: One process gets so many samples, or fewer if their inputs are larger than this.
_BATCH, _BATCH_BYTES = 32, 256 << 20


def sample_names(workload: Workload) -> list[str]:
    if workload.samples:
        return [path.name for path in workload.samples]
    return [workload.inputs_file.name if workload.inputs_file else "inputs of ones"]


def check_same_samples(first: Workload, second: Workload) -> None:
    counts = [len(sample_names(workload)) for workload in (first, second)]
    if counts[0] != counts[1]:
        raise EtprofError(
            f"{first.model} has {counts[0]:,} sample(s) and {second.model} has {counts[1]:,}. "
            "Give both the same samples."
        )


def run_samples(
    job: Job, timeout_s: float = DEFAULT_TIMEOUT_S
) -> Iterator[tuple[str, list[Outputs]]]:
    """For each sample: its name, and every workload's outputs. They have as many samples each."""
    names = sample_names(job.workloads[0])
    inputs = (value for workload in job.workloads for value in workload.inputs)
    size = sum(value.values.nbytes for value in inputs if isinstance(value, TensorData))
    step = max(1, min(_BATCH, _BATCH_BYTES // max(size, 1)))
    for start in range(0, len(names), step):
        batch = slice(start, start + step)
        outputs = job.outputs([_inputs(workload, batch) for workload in job.workloads], timeout_s)
        yield from zip(names[batch], map(list, zip(*outputs, strict=True)), strict=True)


def arrays_of(outputs: Outputs) -> list[Array | None]:
    return [None if output is None else output.values for output in outputs]


def _inputs(workload: Workload, batch: slice) -> list[tuple[Input, ...]]:
    fitted = [workload.with_inputs(path).inputs for path in workload.samples[batch]]
    return fitted or [workload.inputs]
