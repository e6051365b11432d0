"""A language model's replies, its prompts against its steps, and a step's cost by position."""

from collections.abc import Iterator, Sequence

from etprof._analysis.layers.results import ROOT, UNPLACED
from etprof._analysis.llm_steps import DECODE, PROBE
from etprof._analysis.llm_times import LlmTimes, Phase
from etprof._analysis.times import rollups
from etprof._analysis.times.generations import replies_by_tag
from etprof._base.kinds import DELEGATE, FRAMEWORK, UNNAMED, readable_name
from etprof._base.units import percent, plural
from etprof._document.blocks import (
    Block,
    Cell,
    Chart,
    Color,
    Column,
    Figure,
    Figures,
    Note,
    Panel,
    Paragraph,
    Series,
    Table,
    TableRow,
)
from etprof._document.cells import count_cell, number_cell, time_cell
from etprof._document.report.content import Section
from etprof._document.terminal import clip
from etprof._trace import Generation

_KIND_NAMES = {
    DELEGATE: rollups.UNEXPLAINED,
    FRAMEWORK: rollups.FRAMEWORK,
    UNNAMED: "(unnamed operators)",
}
_LINE_COLORS: tuple[Color, ...] = ("portable", "good", "purple", "bad", "muted")
_POSITIONS_LISTED = 5
#: Below this share of every phase, a kind or a layer is listed only with the details.
_SMALL = 0.01
_PROFILED = (
    "These rates are of the profiled calls alone. They include the cost of profiling, and leave "
    "out the time between calls, so they differ from the rates of whole replies."
)
_COUNTED = (
    "Positions are counted from the start of each prompt, so a conversation that goes on is "
    "further along. ETDump.setPosition states them."
)


def answer(section: Section, details: bool = False) -> Iterator[Block]:
    """What a report on a language model starts with: its rates, and the chart of its steps."""
    if figures := _reply_figures(section.profile.generations) or _phase_figures(section.llm):
        yield Figures(figures)
    yield from cost_by_position(section, details)


def cost_by_position(section: Section, details: bool) -> Iterator[Block]:
    if section.llm and section.llm.by_position:
        probes = sum(len(group.runs) for group in section.groups if group.key.tag == PROBE)
        blocks = [*_positions(section.llm, probes, details)]
        hint = "bars span the middle half of the steps"
        yield Panel("A decode step's cost by position", blocks, hint)


def panels(section: Section, details: bool) -> Iterator[Block]:
    yield Panel("Replies", [_replies(section.profile.generations)])
    if not (section.llm and (phases := section.llm.phases)):
        return
    yield Panel("Prefill and decode", [_phases(phases), Paragraph(_PROFILED, "muted")])
    if section.profile.has_operators:
        yield Panel("Prefill and decode by kind of operator", [_kinds(phases, details)])
        yield Panel("By layer, with repeated blocks summed", [*_layers(section.llm, details)])


def _reply_figures(replies: Sequence[Generation]) -> list[Figure]:
    """The speeds of the tag with the most replies. The table of replies shows the other tags."""
    tags = replies_by_tag(replies)
    if not tags:
        return []
    most = max(tags, key=lambda each: each.count)
    speed, tag = most.usual, f" tagged {clip(most.tag)}" if len(tags) > 1 and most.tag else ""
    which = f"median of {plural(most.count, 'reply', 'replies')}{tag}"
    values = {
        "Decode": _per_second(speed.decode_tokens_per_s),
        "First token": time_cell(speed.ttft_ns).text,
        "Prefill": _per_second(speed.prefill_tokens_per_s),
    }
    return [Figure(label, value, which) for label, value in values.items() if value]


def _phase_figures(times: LlmTimes | None) -> list[Figure]:
    return [
        Figure(phase.name.capitalize(), rate, f"over {plural(phase.runs, 'profiled call')}")
        for phase in reversed(times.phases if times else ())
        if (rate := _per_second(phase.tokens_per_s))
    ]


def _per_second(tokens: float | None) -> str:
    return f"{_rate(tokens).text} tok/s" if tokens else ""


def _rate(per_second: float | None) -> Cell:
    return number_cell(per_second, lambda rate: f"{rate:,.{0 if rate >= 100 else 1}f}")


def _replies(replies: Sequence[Generation]) -> Table:
    rows = []
    for each in replies_by_tag(replies):
        speed = each.usual
        rates = map(_rate, (speed.prefill_tokens_per_s, speed.decode_tokens_per_s))
        counts = count_cell(each.count), count_cell(each.failed or None)
        rows.append(TableRow([*counts, time_cell(speed.ttft_ns), *rates, clip(each.tag)]))
    titles = "Replies", "Failed", "First token p50", "Prefill tokens/s", "Decode tokens/s"
    return Table([*map(Column, titles), Column("Tag", text=True)], rows)


def _phases(phases: Sequence[Phase]) -> Table:
    rows = []
    for phase in phases:
        counts = count_cell(phase.runs), count_cell(phase.tokens)
        times = time_cell(phase.total_ns), time_cell(phase.p50_ns)
        rows.append(TableRow([*counts, *times, _rate(phase.tokens_per_s), phase.name]))
    columns = [Column("Runs"), Column("Tokens"), Column("Total", minor=True), Column("p50")]
    return Table([*columns, Column("Tokens/s, profiled"), Column("Phase", text=True)], rows)


def _share_columns(phases: Sequence[Phase]) -> list[Column]:
    return [
        column
        for phase in phases
        for column in (Column(phase.name.capitalize()), Column("Per run", minor=True))
    ]


def _share_cells(phases: Sequence[Phase], times: Sequence[int]) -> list[Cell]:
    cells = []
    for phase, time in zip(phases, times, strict=True):
        share = time / (phase.total_ns or 1)
        cells += [Cell(percent(share), share, bar=share), time_cell(time / phase.runs)]
    return cells


def _matters(phases: Sequence[Phase], times: Sequence[int]) -> bool:
    return any(time >= _SMALL * p.total_ns for p, time in zip(phases, times, strict=True))


def _kinds(phases: Sequence[Phase], details: bool) -> Table:
    times = {
        kind: [each.kinds.get(kind, 0) for each in phases]
        for phase in reversed(phases)
        for kind in phase.kinds
    }
    small = [times.pop(k) for k in list(times) if not (details or _matters(phases, times[k]))]
    named = {_KIND_NAMES.get(kind, clip(readable_name(kind))): each for kind, each in times.items()}
    if small:
        named[f"({len(small):,} more)"] = list(map(sum, zip(*small, strict=True)))
    rows = [TableRow([*_share_cells(phases, each), name]) for name, each in named.items()]
    return Table([*_share_columns(phases), Column("Kind", text=True)], rows)


def _layers(times: LlmTimes, details: bool) -> Iterator[Block]:
    phases = times.phases
    totals = [{layer.name: layer.total_ns for layer in phase.layers} for phase in phases]
    rows = []
    for layer in phases[-1].layers:
        each = [total.get(layer.name, 0) for total in totals]
        inside_block = layer.name.partition("*")[2].count(".")
        is_brief = inside_block <= 1 and _matters(phases, each)
        if layer.name != ROOT and (details or is_brief or layer.name == UNPLACED):
            copies = f" ×{times.copies[layer.name]}" if layer.name in times.copies else ""
            cells: list[Cell | str] = [
                *_share_cells(phases, each),
                clip(layer.name) + copies,
                clip(layer.module or ""),
            ]
            rows.append(TableRow(cells, depth=max(layer.depth - 1, 0), unfolded=not inside_block))
    names = [Column("Layer", text=True), Column("Module", text=True, minor=True)]
    yield Table([*_share_columns(phases), *names], rows, tree=True)
    for phase in phases:
        if phase.name == DECODE and phase.placed_share is not None:
            yield Paragraph(f"{percent(phase.placed_share)} of decode has a layer below the root.")


def _positions(times: LlmTimes, probes: int, details: bool) -> Iterator[Block]:
    points = times.by_position
    places = [point.position for point in points]
    kinds = list(points[0].kinds)
    names = ["delegate calls" if kind == DELEGATE else clip(readable_name(kind)) for kind in kinds]
    lines = [
        Series(name, places, [point.kinds[kind] for point in points], color)
        for kind, name, color in zip(kinds, names, _LINE_COLORS, strict=False)
    ]
    low, high = zip(*(point.quartiles_ns for point in points), strict=True)
    whole = Series("Whole step", places, [point.p50_ns for point in points], low=low, high=high)
    yield Chart("Position", "ns", [whole, *lines])
    last, gaps = len(points) - 1, _POSITIONS_LISTED - 1
    listed = (
        points
        if details
        else [points[n] for n in sorted({last * n // gaps for n in range(gaps + 1)})]
    )
    rows = [
        TableRow(
            [
                count_cell(point.position),
                count_cell(point.steps),
                time_cell(point.p50_ns),
                *map(time_cell, point.kinds.values()),
            ]
        )
        for point in listed
    ]
    columns = [Column("Position"), Column("Steps", minor=True), Column("Step p50")]
    yield Table([*columns, *(Column(name, minor=True) for name in names)], rows)
    steps = plural(sum(point.steps for point in points), "step")
    caption = f"Each figure is the median of the profiled steps near that position, of {steps}."
    if probes:
        caption += (
            f" {probes:,} of them are probes: single steps that were taken after the reply, at "
            "positions across the context."
        )
    yield Paragraph(caption, "muted")
    if times.positions_counted:
        yield Note(_COUNTED)
