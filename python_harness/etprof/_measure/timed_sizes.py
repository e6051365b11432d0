"""Which of a workload's samples to time, so that every size of input is covered."""

from dataclasses import dataclass

from etprof._analysis.verdicts.slices import size_ranges
from etprof._measure.arrays import TensorData
from etprof._measure.workload import Workload
from etprof._trace.facts import Shapes


@dataclass(frozen=True)
class TimedSize:
    name: str  #: of its range, such as "[1,17..32]"
    shapes: Shapes
    sample: int  #: an index into the workload's samples

    def of(self, workload: Workload) -> Workload:
        """The workload with this sample's inputs."""
        return workload.with_inputs(workload.samples[self.sample]) if self.sample else workload


def timed_sizes(workload: Workload) -> list[TimedSize]:
    """One sample for each range of sizes, smallest range first. It is the largest in its range,
    since that is the one that a budget must allow for."""
    first = {shapes_of(workload): 0}
    if any(value.tensor and value.tensor.dynamic for value in workload.method.inputs):
        for index, sample in enumerate(workload.samples):
            first.setdefault(shapes_of(workload.with_inputs(sample)), index)
    ranges = size_ranges(first)
    largest = {
        ranges[shapes].name: shapes for shapes in sorted(first, key=lambda s: ranges[s].size)
    }
    return [TimedSize(name, shapes, first[shapes]) for name, shapes in largest.items()]


def shapes_of(workload: Workload) -> Shapes:
    inputs = workload.inputs
    return tuple(each.values.shape if isinstance(each, TensorData) else None for each in inputs)
