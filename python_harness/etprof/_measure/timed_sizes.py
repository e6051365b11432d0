"""Which of a workload's samples to time, so that every size of input is covered."""

from dataclasses import dataclass

from etprof._analysis.verdicts.slices import size_ranges
from etprof._measure.workload import Workload
from etprof._trace.facts import Shapes


@dataclass(frozen=True)
class TimedSize:
    name: str  #: of its range, such as "[1,17..32]"
    shapes: Shapes
    run: int  #: an index into the workload's `runs`

    def of(self, workload: Workload) -> Workload:
        """The workload with this run's inputs."""
        return workload.with_inputs(workload.runs[self.run]) if self.run else workload


def timed_sizes(workload: Workload) -> list[TimedSize]:
    """One run for each range of sizes, smallest range first. It is the largest in its range,
    since that is the one that a budget must allow for."""
    first = {workload.shapes: 0}
    if any(value.tensor and value.tensor.dynamic for value in workload.method.inputs):
        for index, run in enumerate(workload.runs):
            first.setdefault(workload.with_inputs(run).shapes, index)
    ranges = size_ranges(first)
    largest = {
        ranges[shapes].name: shapes for shapes in sorted(first, key=lambda s: ranges[s].size)
    }
    return [TimedSize(name, shapes, first[shapes]) for name, shapes in largest.items()]
