"""A fleet as blocks for people, or as JSON."""

import json
from collections.abc import Iterator
from dataclasses import asdict

from etprof._base.units import duration, percent, plural
from etprof._commands.fleet.results import Fleet, Gap, Group, Operator, Section
from etprof._document import formats
from etprof._document.blocks import (
    Block,
    Cell,
    Column,
    Document,
    Note,
    Panel,
    Paragraph,
    Table,
    TableRow,
)
from etprof._document.cells import count_cell, number_cell, time_cell

JSON_VERSION = 1
#: Operators in a gap, except on a page.
_BRIEF = 3
#: A gap of fewer of a group's runs than this is not that of its usual run.
_MOST = 0.9


def render(fleet: Fleet, form: str) -> bytes:
    """`form` is table, json, markdown or html."""
    if form == "json":
        return f"{json.dumps({'version': JSON_VERSION, **asdict(fleet)}, indent=2)}\n".encode()
    name = Column(", ".join(fleet.by).capitalize(), text=True)
    top = None if form == "html" else _BRIEF
    panels = [Panel(each.title, list(_section(each, name, top))) for each in fleet.sections]
    runs = sum(_runs(group) for section in fleet.sections for group in section.groups)
    title = f"{plural(runs, 'run') if runs else 'Replies'} by {', '.join(fleet.by)}"
    return formats.render(Document(title, panels), form)


def _section(section: Section, name: Column, top: int | None) -> Iterator[Block]:
    yield _latencies(section, name)
    yield _replies(section, name)
    yield from map(Note, section.notes)
    gaps = [(group, group.gap) for group in section.groups if group.gap]
    for group, gap in gaps:
        yield Panel(_gap_sentence(group, gap, section), [_gap(gap, top)])
    if not gaps and any(group.operators for group in section.groups):
        yield Paragraph("Where the runs that were kept spend most time:")
        yield _heaviest(section, name)


def _runs(group: Group) -> int:
    return group.runs if group.all_runs is None else group.all_runs


def _latencies(section: Section, name: Column) -> Table:
    def row(group: Group) -> TableRow:
        times = group.all_p50_ns, group.all_p90_ns, group.all_p99_ns
        cause = Cell(group.cause or "")
        if group.all_runs is None:
            times, cause = (None, None, None), Cell("not ranked", tone="muted")
        elif group.label == section.baseline and len(section.groups) > 1:
            cause = Cell("(baseline)", tone="muted")
        kept = _time(group.p50_ns) if group.all_runs is None else Cell("")
        return TableRow(
            [
                group.label,
                count_cell(group.traces),
                count_cell(_runs(group)),
                _failures(group.all_failed_runs),
                *map(_time, (*times, group.all_max_ns)),
                number_cell(group.slow_share, percent),
                kept,
                cause,
            ]
        )

    columns = [
        name,
        Column("Traces", minor=True),
        Column("Runs", minor=True),
        Column("Failed"),
        Column("p50"),
        *(Column(title, minor=True) for title in ("p90", "p99", "Max", "Slow runs", "Their p50")),
        Column("Slow because of", text=True),
    ]
    return Table(columns, [row(g) for g in section.groups if _runs(g) or g.all_failed_runs])


def _replies(section: Section, name: Column) -> Table:
    def rate(value: float | None) -> Cell:
        return number_cell(value, "{:,.1f}".format, "-")

    rows = [
        TableRow(
            [
                group.label,
                count_cell(replies.count),
                _failures(replies.failed),
                count_cell(replies.prompt_tokens, "-"),
                _time(replies.ttft_ns),
                _time(replies.ttft_p90_ns),
                rate(replies.prefill_tokens_per_s),
                rate(replies.decode_tokens_per_s),
            ]
        )
        for group in section.groups
        if (replies := group.generations)
    ]
    columns = [
        name,
        *(Column(title, minor=True) for title in ("Replies", "Failed", "Prompt")),
        Column("First token"),
        *(Column(title, minor=True) for title in ("Its p90", "Prefill tok/s")),
        Column("Decode tok/s"),
    ]
    return Table(columns, rows)


def _gap_sentence(group: Group, gap: Gap, section: Section) -> str:
    run = "a usual run" if gap.same_inputs else "a usual run, on its own inputs,"
    if gap.runs_share < _MOST:
        run = f"with the inputs that both ran ({gap.runs_share:.0%} of its runs), a run"
    run = "a slow run" if gap.slow_runs_only else run
    return f"{group.label}: {run} is {duration(gap.extra_ns)} over {section.baseline}"


def _gap(gap: Gap, top: int | None) -> Table:
    def row(operator: Operator) -> TableRow:
        share = Cell(percent(operator.share), operator.share, bar=min(operator.share, 1))
        baseline = operator.mean_ns - (operator.extra_ns or 0)
        times = map(_time, (operator.mean_ns, baseline))
        return TableRow([operator.label, _time(operator.extra_ns), share, *times])

    columns = [
        Column("Operator" if gap.matched_by == "instruction" else "Kind of operator", text=True),
        Column("Extra"),
        Column("Of the gap"),
        Column("Per run", minor=True),
        Column("Baseline", minor=True),
    ]
    return Table(columns, [row(operator) for operator in gap.operators[:top]])


def _heaviest(section: Section, name: Column) -> Table:
    rows = [
        TableRow([group.label, op.label, _time(op.mean_ns), number_cell(op.share, percent)])
        for group in section.groups
        for op in group.operators[:1]
    ]
    return Table([name, Column("Operator", text=True), Column("Per run"), Column("Share")], rows)


def _failures(count: int) -> Cell:
    return Cell(f"{count:,}" if count else "", count, "bad")


def _time(ns: float | None) -> Cell:
    return time_cell(ns, "-")
