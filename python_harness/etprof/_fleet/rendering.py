"""A fleet as a table, JSON or an HTML page."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import NamedTuple

from etprof._analysis.events import readable_name
from etprof._fleet.results import Fleet, Operator, Section
from etprof._render import page, terminal
from etprof._render.numbers import duration, percent, plural
from etprof._render.page import Cell

JSON_VERSION = 1
_IN_A_TABLE = 3


class _Table(NamedTuple):
    header: list[str]
    rows: list[list[Cell]]
    text: list[str]  #: the columns that are aligned left


def as_json(fleet: Fleet) -> str:
    return json.dumps({"version": JSON_VERSION, **asdict(fleet)}, indent=2) + "\n"


def as_table(fleet: Fleet) -> str:
    blocks = []
    for section in fleet.sections:
        sentences = [section.title, *(f"Note: {note}" for note in section.notes)]
        blocks.append([line for text in sentences for line in terminal.paragraph(text, rest="  ")])
        blocks.append(_text_table(_latencies(section, fleet.by)))
        for sentence, operators in _gaps(section, _IN_A_TABLE):
            blocks.append([*terminal.paragraph(sentence), *_text_table(operators)])
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def as_html(fleet: Fleet) -> str:
    cards = []
    for section in fleet.sections:
        parts = [*map(page.paragraph, section.notes), page.table(*_latencies(section, fleet.by))]
        for sentence, operators in _gaps(section, None):
            parts += [page.paragraph(sentence), page.table(*operators)]
        cards.append(page.card(section.title, *parts))
    title = f"{plural(fleet.runs, 'run')} by {', '.join(fleet.by)}"
    return page.page(title, *cards, assets=["fleet.css"])


def _latencies(section: Section, by: list[str]) -> _Table:
    name = ", ".join(by).capitalize()
    rows = [
        [
            Cell(group.label),
            *(Cell(f"{count:,}", count) for count in (group.traces, group.runs)),
            *map(_time, (group.p50_ns, group.p90_ns, group.p99_ns, group.max_ns)),
            _operator(group.operators[0]) if group.operators else Cell(""),
        ]
        for group in section.groups
    ]
    header = [name, "Traces", "Runs", "p50", "p90", "p99", "Max", "Slowest operator"]
    return _Table(header, rows, [name, "Slowest operator"])


def _gaps(section: Section, top: int | None) -> Iterator[tuple[str, _Table]]:
    for group in section.groups:
        if gap := group.gap:
            name = "Operator" if gap.matched_by == "instruction" else "Kind of operator"
            rows = [
                [
                    _operator(operator),
                    _time(operator.extra_ns),
                    Cell(percent(operator.share), operator.share),
                    _time(operator.mean_ns),
                    _time(operator.mean_ns - (operator.extra_ns or 0)),
                ]
                for operator in gap.operators[:top]
            ]
            yield (
                f"{group.label}: the mean run is {duration(gap.extra_ns)} over {section.baseline}",
                _Table([name, "Extra", "Of the gap", "Per run", "Baseline"], rows, [name]),
            )


def _text_table(content: _Table) -> list[str]:
    rows = [[cell.text for cell in row] for row in content.rows]
    return terminal.table(content.header, rows, content.text) if rows else []


def _operator(operator: Operator) -> Cell:
    name = readable_name(operator.name)
    return Cell(name if operator.instruction_id is None else f"{name} @{operator.instruction_id}")


def _time(ns: float | None) -> Cell:
    return Cell("-" if ns is None else duration(ns), ns)
