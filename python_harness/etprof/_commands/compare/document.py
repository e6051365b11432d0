"""A comparison as blocks: the verdict first, then what each row gained or lost."""

from collections.abc import Iterator
from functools import partial

from etprof._analysis.verdicts.figures import FIGURES
from etprof._analysis.verdicts.results import (
    Comparison,
    FigureChange,
    RowChange,
    SideSummary,
)
from etprof._base.units import duration, token_rate
from etprof._document import accuracy as outputs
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
    Verdict,
)
from etprof._document.judgement import (
    JUDGED,
    TONES,
    changes_table,
    judged_cells,
    percentage,
    unmatched_table,
)
from etprof._document.llm_quality import comparison_blocks
from etprof._measure.comparing.compare import Place
from etprof._measure.describe import device_line

_SLICES_SHOWN = 8
_DIFFERENT = ("slower", "faster", "new", "gone")
_SIDES = [Column("Before", minor=True), Column("After", minor=True)]


def compose(comparison: Comparison, place: Place | None, top: int) -> Document:
    """`top` limits the rows; 0 shows all."""
    accuracy = comparison.accuracy
    panels = outputs.panels(accuracy, comparison.rules.thresholds) if accuracy else []
    are_first = _outputs_come_first(comparison)
    blocks: list[Block] = [
        *_verdicts(comparison),
        *(panels if are_first else ()),
        *(comparison_blocks(comparison.text) if comparison.text else ()),
        _slices(comparison, top),
        *map(Note, wording.warnings(comparison)),
        Figures(list(_headline_figures(comparison))),
        Panel("What gained or lost time", list(_rows(comparison, top))),
        Panel("With no counterpart", [unmatched_table(comparison.judgement.unmatched, top)]),
        Panel("Besides the usual run", [_figures(comparison)]),
        *(() if are_first else panels),
        Panel("What this rests on", list(_evidence(comparison, place))),
    ]
    return Document("Before and after", blocks)


def _outputs_come_first(comparison: Comparison) -> bool:
    """Speed means nothing if the outputs cannot be trusted."""
    accuracy = comparison.accuracy
    return bool(accuracy and accuracy.verdict in ("disagree", None) and comparison.real_inputs)


def _verdicts(comparison: Comparison) -> Iterator[Block]:
    tone, accuracy = TONES.get(comparison.verdict, ""), comparison.accuracy
    speed = Verdict(wording.headline(comparison), tone, wording.under_headline(comparison))
    if accuracy is None:
        yield from (speed, *map(Verdict, wording.answers(comparison)))
    elif _outputs_come_first(comparison):
        yield from (outputs.verdict_block(accuracy), speed)
    else:
        yield from (speed, outputs.verdict_block(accuracy))
    if gate := wording.gate(comparison):
        tone = "bad" if comparison.fails else "" if comparison.cannot_tell else "good"
        yield Verdict(gate[0], tone, gate[1:])


def _headline_figures(comparison: Comparison) -> Iterator[Figure]:
    def figure(label: str, side: SideSummary) -> Figure:
        time = "Unknown" if side.slow_only else f"{duration(side.median_ns)} a {comparison.per}"
        return Figure(label, time, f"{side.name} ({wording.amount(side)})")

    yield from map(figure, ("Before", "After"), comparison.sides)
    if comparison.overall:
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
        return TableRow(
            [*names, difference, *times, *judged_cells(row.change, row.verdict, row.fails)]
        )

    # A row that fails the gate is never left out. Rows that are shown to differ come next, since
    # on a busy device the largest differences may be noise.
    rows = sorted(comparison.rows, key=lambda row: (not row.fails, row.verdict not in _DIFFERENT))
    shown = top and max(top, sum(row.fails for row in rows))
    names = [Column(title, text=True) for title in ("Inputs", "Layer", "Kind")]
    yield Paragraph(wording.matching(comparison))
    yield Table([*names, Column("Added"), *_SIDES, *JUDGED], list(map(line, rows)), shown=shown)


def _slices(comparison: Comparison, top: int) -> Table:
    """The picture of the verdict: what got worse, the overall change, and the other slices."""
    judgement = comparison.judgement
    parts = judgement.slices if wording.has_slices(comparison) else ()
    first = [*(part for part in parts if part.verdict == "slower"), *judgement.overall]
    others = [part for part in parts if part.verdict != "slower"]
    return changes_table([*first, *others], top and max(len(first), min(top, _SLICES_SHOWN)))


def _figures(comparison: Comparison) -> Table:
    def line(figure: FigureChange) -> TableRow:
        title, unit = FIGURES[figure.name]
        show = token_rate if unit == "rate" else partial(duration, unit=unit)
        values = ["-" if value is None else show(value) for value in (figure.before, figure.after)]
        judged = judged_cells(figure.change, figure.verdict or "", figure.fails)
        if not figure.change and (ratio := figure.percent) is not None:
            judged[0] = Cell(percentage(ratio), ratio)
        return TableRow([title, *values, *judged])

    columns = [Column("Figure", text=True), Column("Before"), Column("After"), *JUDGED]
    others = (each for each in comparison.figures if not comparison.judgement.whole(each.name))
    return Table(columns, list(map(line, others)))
