"""A sweep as a table, Markdown, a page or JSON."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import cycle

import numpy as np

from etprof._analysis.stats import percentile
from etprof._analysis.verdicts.significance import DEFAULT_FLOOR_PERCENT
from etprof._base.units import duration, plural, size
from etprof._commands.profile.sweep import Result, Sweep
from etprof._document import formats
from etprof._document.blocks import (
    Block,
    Cell,
    Chart,
    Color,
    Column,
    Document,
    Note,
    Panel,
    Paragraph,
    Series,
    Table,
    TableRow,
    Verdict,
)
from etprof._document.judgement import JUDGED, judged_cells
from etprof._measure.describe import cores_line

JSON_VERSION = 1

_COLORS: tuple[Color, ...] = ("accent", "portable", "good", "unexplained", "bad", "muted")


def render_sweep(sweep: Sweep, form: str) -> bytes:
    if form != "json":
        return formats.render(_document(sweep), form)
    points = [
        {
            "inputs": result.point.inputs,
            "trace": str(result.point.trace),
            "timing": asdict(result.timing),
            "memory": result.memory and asdict(result.memory),
            "median_ns": result.median_ns,
            "samples_ns": result.medians_ns,
            "verdict": result.against_best.verdict if result.against_best else "best",
            "change": result.against_best and asdict(result.against_best.change),
        }
        for result in sweep.results
    ]
    content = {"version": JSON_VERSION, "conditions": asdict(sweep.conditions), "points": points}
    return formats.json_bytes(content)


def _document(sweep: Sweep) -> Document:
    results, contests = sweep.results, sweep.contests
    model = results[0].point.workload.model.name
    processes = plural(len(results[0].times_ns), "process", "processes")
    notes = sweep.conditions.caveats(max(each.timing.threads for each in results))
    if any(each.against_best and each.against_best.evidence == "floor" for each in results):
        notes.append(
            f"There was time for only {processes}, which cannot show their own noise. So only "
            f"differences beyond {DEFAULT_FLOOR_PERCENT:g}% are judged. "
            "`etprof compare` sees smaller ones."
        )
    if count := sum(not each.timing.warm_up_settled for each in results):
        notes.append(
            f"{plural(count, 'warm-up')} reached the time limit before the times had settled."
        )
    how = f"{model} ran in {processes}, in turns and with profiling off, on {sweep.device}"
    traces = [Paragraph(f"{r.point.trace}: {r.point.inputs}, {_threads(r)}") for r in results]
    blocks: list[Block] = [
        *(verdict(contest, name_inputs=len(contests) > 1) for contest in contests),
        _chart(contests),
        _table(results),
        *map(Paragraph, filter(None, [how, cores_line(sweep.conditions)])),
        *map(Note, notes),
        Panel("Traces", traces),
    ]
    return Document(model, blocks)


def _threads(result: Result) -> str:
    return plural(result.timing.threads, "thread")


def _is_of_threads(contest: Sequence[Result]) -> bool:
    return contest[0].point.inputs == contest[1].point.inputs


def verdict(contest: Sequence[Result], *, name_inputs: bool) -> Verdict:
    """One is called the best only if all the others are shown to be slower."""

    def names(*verdicts: str) -> str:
        chosen = (
            r for r in contest if (r.against_best.verdict if r.against_best else "") in verdicts
        )
        return ", ".join(_threads(r) if _is_of_threads(contest) else r.point.inputs for r in chosen)

    best = next(result for result in contest if result.against_best is None)
    same, unclear = names("same"), names("unclear", "faster")
    title = "Fastest measured" if unclear else "Best"
    scope = f" for {best.point.inputs}" if name_inputs else ""
    text = f"{title}{scope}: {names('')}, at {duration(best.median_ns)}."
    text += f" As fast: {same}." * bool(same) + f" Cannot tell it from: {unclear}." * bool(unclear)
    return Verdict(text)


def _table(results: Sequence[Result]) -> Table:
    longest = max(result.median_ns for result in results)

    def line(result: Result) -> TableRow:
        times, memory, against = np.concatenate(result.times_ns), result.memory, result.against_best
        usual, p90 = result.median_ns, percentile(times, 90)
        best = [Cell("", 0), Cell(""), Cell("best", tone="good")]
        return TableRow(
            [
                result.point.inputs,
                Cell(str(result.timing.threads), result.timing.threads),
                Cell(
                    duration(usual),
                    usual,
                    bar=usual / longest,
                    color="accent" if against else "good",
                ),
                Cell(duration(p90), p90),
                Cell(size(memory.peak_bytes), memory.peak_bytes) if memory else "",
                *(judged_cells(against.change, against.verdict) if against else best),
            ]
        )

    columns = [Column("Inputs", text=True), Column("Threads"), Column("Median")]
    columns += [Column("p90", minor=True), Column("Peak memory", minor=True)]
    columns += [replace(JUDGED[0], title="Against the best"), *JUDGED[1:]]
    return Table(columns, list(map(line, results)))


def _chart(contests: Sequence[Sequence[Result]]) -> Chart:
    """Against the thread count; or, with only one, against the inputs' size.

    An error bar reaches from the quickest process's median to the slowest one's.
    """
    by_threads = _is_of_threads(contests[0])

    def place(result: Result) -> int:
        return result.timing.threads if by_threads else result.point.workload.elements

    series = []
    for contest, color in zip(contests, cycle(_COLORS), strict=False):
        ordered = sorted(contest, key=place)
        name = contest[0].point.inputs if by_threads else _threads(contest[0])
        low, usual, high = ([percentile(r.medians_ns, p) for r in ordered] for p in (0, 50, 100))
        series.append(Series(name, [*map(place, ordered)], usual, color, low=low, high=high))
    return Chart("Threads" if by_threads else "Elements in the inputs", "ns", series)
