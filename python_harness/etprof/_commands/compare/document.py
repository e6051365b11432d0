"""A comparison as blocks: the verdict first, then what each row gained or lost."""

from collections.abc import Iterator
from functools import partial

from etprof._analysis.accuracy.agreement import MAX_SQNR_DB, Accuracy
from etprof._analysis.accuracy.thresholds import describe
from etprof._analysis.verdicts.figures import FIGURES
from etprof._analysis.verdicts.intervals import Change
from etprof._analysis.verdicts.results import (
    Comparison,
    FigureChange,
    GroupChange,
    RowChange,
    SideSummary,
)
from etprof._base.units import duration, percent, token_rate
from etprof._document import comparison as wording
from etprof._document.blocks import (
    Block,
    Cell,
    Column,
    Document,
    Figure,
    Figures,
    Note,
    Panel,
    Paragraph,
    Table,
    TableRow,
    Tone,
    Verdict,
)
from etprof._document.cells import time_cell
from etprof._measure.comparing.compare import Place
from etprof._measure.describe import device_line

_TONES: dict[str | None, Tone] = {"faster": "good", "slower": "bad"}
_SIDES = [Column("Before", minor=True), Column("After", minor=True)]
_JUDGED = [Column("Change"), Column("Interval", minor=True), Column("Verdict", text=True)]


def compose(comparison: Comparison, place: Place | None, top: int) -> Document:
    """`top` limits the rows; 0 shows all."""
    blocks: list[Block] = [
        *_verdicts(comparison),
        *map(Note, comparison.warnings),
        Figures(list(_headline_figures(comparison))),
        Panel("What gained or lost time", list(_rows(comparison, top))),
        Panel("By inputs", [_groups(comparison.groups)]),
        Panel("Besides the usual run", [_figures(comparison.figures)]),
        Panel("Outputs", [_outputs(comparison.accuracy)] if comparison.accuracy else []),
        Panel("What this rests on", list(_evidence(comparison, place))),
    ]
    return Document("Before and after", blocks)


def _verdicts(comparison: Comparison) -> Iterator[Block]:
    yield Verdict(wording.headline(comparison), _TONES.get(comparison.verdict, ""))
    for sentence in wording.answers(comparison):
        yield Verdict(sentence, "bad" if wording.outputs_disagree(comparison) else "")
    if gate := wording.gate(comparison):
        tone: Tone = "bad" if comparison.fails else "" if comparison.cannot_tell else "good"
        yield Verdict(gate[0], tone, gate[1:])


def _headline_figures(comparison: Comparison) -> Iterator[Figure]:
    def figure(label: str, side: SideSummary) -> Figure:
        time = f"{'under ' * side.slow_only}{duration(side.median_ns)} a {comparison.per}"
        return Figure(label, time, f"{side.name} ({wording.amount(side)})")

    yield from map(figure, ("Before", "After"), comparison.sides)
    if not comparison.is_bound_only:
        yield Figure("Difference", f"{wording.added(comparison.added_ns)} a {comparison.per}")


def _evidence(comparison: Comparison, place: Place | None) -> Iterator[Block]:
    if place:
        yield Paragraph(f"Run on {device_line(place.name, place.info, place.conditions.runtime)}")
    if sentences := wording.evidence(comparison):
        yield Paragraph(" ".join(sentences))
    yield from map(Note, comparison.notes)


def _rows(comparison: Comparison, top: int) -> Iterator[Block]:
    largest = max((abs(row.added_ns) for row in comparison.rows), default=0) or 1

    def line(row: RowChange) -> TableRow:
        difference = Cell(
            wording.added(row.added_ns),
            row.added_ns,
            bar=abs(row.added_ns) / largest,
            color="bad" if row.added_ns > 0 else "good",
        )
        times = [
            Cell("-" if ns is None else duration(ns, whole_microseconds=True), ns)
            for ns in (row.before_ns, row.after_ns)
        ]
        names = row.inputs or "", wording.layer(row), row.label
        return TableRow([*names, difference, *times, *_judged(row.change, row.verdict, row.fails)])

    # A row that fails the gate is never left out.
    shown = [row for n, row in enumerate(comparison.rows) if not top or n < top or row.fails]
    names = [Column(title, text=True) for title in ("Inputs", "Layer", "Kind")]
    yield Paragraph(wording.matching(comparison))
    yield Table([*names, Column("Added"), *_SIDES, *_JUDGED], list(map(line, shown)))
    if hidden := len(comparison.rows) - len(shown):
        yield Paragraph(f"({hidden:,} more, with smaller differences)")


def _groups(groups: tuple[GroupChange, ...]) -> Table:
    def line(group: GroupChange) -> TableRow:
        runs = " / ".join(f"{side.runs if side else 0:,}" for side in group.sides)
        times = [time_cell(side.p50_ns if side else None, "-") for side in group.sides]
        verdict = group.verdict or ("gone" if group.before else "new")
        name = group.tag or group.shapes or "(unknown)"
        return TableRow([name, runs, *times, *_judged(group.change, verdict)])

    columns = [Column("Inputs", text=True), Column("Runs", minor=True), *_SIDES, *_JUDGED]
    return Table(columns, list(map(line, groups)))


def _figures(figures: tuple[FigureChange, ...]) -> Table:
    def line(figure: FigureChange) -> TableRow:
        title, unit = FIGURES[figure.name]
        show = token_rate if unit == "rate" else partial(duration, unit=unit)
        values = ["-" if value is None else show(value) for value in (figure.before, figure.after)]
        change = figure.change
        if change and unit == "rate":  # beside two rates, a change of time would read backwards
            change = change.inverted()
        judged = _judged(change, figure.verdict or "", figure.fails)
        if not figure.change and (ratio := figure.percent) is not None:
            judged[0] = Cell(wording.amounts(Change(ratio, ratio, ratio))[0], ratio)
        return TableRow([title, *values, *judged])

    columns = [Column("Figure", text=True), Column("Before"), Column("After"), *_JUDGED]
    return Table(columns, list(map(line, figures)))


def _outputs(accuracy: Accuracy) -> Table:
    """The verdict says all that there is to say of one output, or of identical ones."""
    outputs = accuracy.by_output()
    rows = [
        TableRow(
            [
                str(each.output),
                "" if each.max_error is None or not each.differing else f"{each.score_db:.1f} dB",
                "" if each.cosine is None else f"{each.cosine:.6g}",
                "" if each.max_error is None else f"{each.max_error:.3g}",
                *("" if share is None else percent(share) for share in (each.top1, each.top5)),
                each.sample if accuracy.samples > 1 and each.differing else "",
                describe(each) if each.max_error is None or not each.differing else "",
            ]
        )
        for each in outputs
        if len(outputs) > 1 and accuracy.sqnr_db < MAX_SQNR_DB
    ]
    figures = [Column(t, minor=True) for t in ("Cosine", "Largest error", "Top-1", "Top-5")]
    words = [Column(title, text=True) for title in ("Worst sample", "Remark")]
    return Table([Column("Output"), Column("SQNR"), *figures, *words], rows)


def _judged(change: Change | None, verdict: str, fails: bool = False) -> list[Cell]:
    tone = "bad" if fails else _TONES.get(verdict, "muted")
    said = Cell("FAILS" if fails else verdict, tone=tone)
    if change is None:
        # What is gone lost all its time.
        return [Cell("", -100 if verdict == "gone" else None), Cell(""), said]
    middle, interval = wording.amounts(change)
    return [Cell(middle, change.percent), Cell(interval, change.low), said]
