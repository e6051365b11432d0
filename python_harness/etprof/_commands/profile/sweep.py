"""One model on several thread counts and inputs, measured in turns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle, groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from etprof._base.console import progress
from etprof._base.files import write_atomically
from etprof._base.units import duration, plural, size
from etprof._devices.interface import Device
from etprof._document.blocks import (
    Block,
    Cell,
    Chart,
    Color,
    Column,
    Document,
    Heading,
    Note,
    Panel,
    Paragraph,
    Series,
    Table,
    TableRow,
    Verdict,
)
from etprof._measure.conditions import Conditions
from etprof._measure.describe import cores_line, device_line
from etprof._measure.job import Job, Measurement
from etprof._measure.memory import Memory
from etprof._measure.plan import Plan
from etprof._measure.workload import Workload

_BAR_WIDTH = 20
_NOISE = 1.05
_COLORS: tuple[Color, ...] = ("accent", "portable", "good", "unexplained", "bad", "muted")


@dataclass(frozen=True)
class Point:
    """One combination of a sweep."""

    inputs: str  #: their name
    workload: Workload
    trace: Path


@dataclass(frozen=True)
class _Result:
    point: Point
    measured: Measurement
    memory: Memory | None

    @property
    def median_ns(self) -> float:
        return self.measured.percentile_ns(50)

    @property
    def threads(self) -> str:
        return plural(self.measured.threads, "thread")


@dataclass(frozen=True)
class Sweep:
    device: str  #: in words
    conditions: Conditions
    results: Sequence[_Result]

    def document(self, *, text_bars: bool) -> Document:
        """`text_bars` draws the chart in the table, for a terminal."""
        model = self.results[0].point.workload.model.name
        measured = [result.measured for result in self.results]
        notes = self.conditions.caveats(max(each.threads for each in measured))
        if count := sum(not each.settled for each in measured):
            notes.append(f"The cap ended {plural(count, 'warm-up')} before the times had settled.")
        contests = _contests(self.results)
        traces = [
            Paragraph(f"{r.point.trace}: {r.point.inputs}, {r.threads}") for r in self.results
        ]
        blocks: list[Block] = [
            Heading(f"{model}, in turns, with profiling off"),
            *map(Paragraph, filter(None, [f"On {self.device}", cores_line(self.conditions)])),
            *(_verdict(contest, name_inputs=len(contests) > 1) for contest in contests),
            _table(contests, text_bars),
            _chart(contests),
            *map(Note, notes),
            Panel("Traces", traces),
        ]
        return Document(model, blocks)


def make_points(
    first: Workload, sources: Sequence[Path | str], counts: Sequence[int], trace: Path
) -> list[Point]:
    """`sources` are files of inputs and shapes. `first` has the first of them, if there is any."""
    workloads = [first, *map(first.with_inputs, sources[1:])]
    names = [*map(str, sources)] or ["bundled inputs" if first.inputs_file else "ones"]
    points = []
    for number, (name, workload) in enumerate(zip(names, workloads, strict=True), 1):
        for count in counts:
            ending = f"-inputs{number}" * (len(names) > 1) + f"-threads{count}" * (len(counts) > 1)
            own_trace = trace.parent / f"{trace.stem}{ending}{trace.suffix}"
            points.append(Point(name, replace(workload, threads=count), own_trace))
    return points


def sweep(device: Device, points: Sequence[Point], plan: Plan) -> Sweep:
    """Also writes each point's trace."""
    device.prepare()
    model = points[0].workload.model.name
    with TemporaryDirectory(prefix="etprof-") as scratch:
        job = Job(device, [point.workload for point in points], Path(scratch), share_loads=True)
        with progress(f"Running {len(points)} combinations of {model} on {device.name}"):
            # A load would leave the next inputs a cold model to be profiled on.
            measured = job.run(replace(plan, trace_a_load=False))
            conditions = job.conditions()
            results = list(map(_Result, points, measured, job.measure_memory(plan.timeout_s)))
        for result in results:
            write_atomically(result.point.trace, result.measured.trace.read_bytes())
    where = device_line(device.name, device.describe(), conditions.runtime)
    return Sweep(where, conditions, results)


def _contests(results: Sequence[_Result]) -> list[list[_Result]]:
    """Thread counts compete on the same inputs. With only one count, the inputs do."""
    groups = [list(group) for _, group in groupby(results, lambda result: result.point.inputs)]
    return groups if len(groups) < len(results) else [list(results)]


def _is_of_threads(contest: Sequence[_Result]) -> bool:
    return contest[0].point.inputs == contest[1].point.inputs


def _best(contest: Sequence[_Result]) -> _Result:
    return min(contest, key=lambda result: result.median_ns)


def _verdict(contest: Sequence[_Result], *, name_inputs: bool) -> Verdict:
    def name(result: _Result) -> str:
        return result.threads if _is_of_threads(contest) else result.point.inputs

    best = _best(contest)
    # Those whose middle halves overlap, or nearly, could change places in another process.
    reach = max(best.measured.percentile_ns(75), _NOISE * best.median_ns)
    close = [name(r) for r in contest if r is not best and r.measured.percentile_ns(25) <= reach]
    scope = f" for {best.point.inputs}" if name_inputs else ""
    doubt = f" Within noise of it: {', '.join(close)}." if close else ""
    return Verdict(f"Best{scope}: {name(best)}, at {duration(best.median_ns)}.{doubt}")


def _table(contests: Sequence[Sequence[_Result]], text_bars: bool) -> Table:
    columns = [
        *(Column("Inputs", text=True), Column("Threads"), Column("Median")),
        *(Column("p90", minor=True), Column("× best"), Column("Runs", minor=True)),
        *(Column("Peak memory", minor=True), Column("Time", text=True)),
    ]
    longest = max(result.median_ns for contest in contests for result in contest)
    rows = []
    for contest in contests:
        best = _best(contest)
        for result in contest:
            measured, time, memory = result.measured, result.median_ns, result.memory
            p90, runs = measured.percentile_ns(90), len(measured.times_ns)
            color: Color = "good" if result is best else "accent"
            cells: list[Cell | str] = [
                result.point.inputs,
                Cell(str(measured.threads), measured.threads),
                Cell(duration(time), time, bar=time / longest, color=color),
                Cell(duration(p90), p90),
                Cell(f"{time / best.median_ns:.2f}", time / best.median_ns),
                Cell(f"{runs:,}", runs),
                Cell(size(memory.peak_bytes), memory.peak_bytes) if memory else "",
                "█" * max(1, round(_BAR_WIDTH * time / longest)) * text_bars,
            ]
            rows.append(TableRow(cells))
    return Table(columns, rows)


def _chart(contests: Sequence[Sequence[_Result]]) -> Chart:
    """Against the thread count; or, with only one, against the inputs' size."""
    by_threads = _is_of_threads(contests[0])
    series = []
    for contest, color in zip(contests, cycle(_COLORS), strict=False):
        places = (r.measured.threads if by_threads else r.point.workload.elements for r in contest)
        x, y = zip(*sorted(zip(places, (r.median_ns for r in contest), strict=True)), strict=True)
        name = contest[0].point.inputs if by_threads else contest[0].threads
        series.append(Series(name, x, y, color))
    return Chart("Threads" if by_threads else "Elements in the inputs", "ns", series)
