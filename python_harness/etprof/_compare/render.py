"""A comparison as a table, JSON, Markdown or a page. Names stay text in each."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict
from typing import Literal

from etprof._compare import wording
from etprof._compare.intervals import Change
from etprof._compare.results import Comparison, RowChange, SideSummary
from etprof._console import printable
from etprof._render.numbers import duration
from etprof._render.terminal import paragraph, table

JSON_VERSION = 1

_TONES: dict[str, Literal["good", "bad", "muted"]] = {"faster": "good", "slower": "bad"}


def render(comparison: Comparison, form: str, top: int) -> bytes:
    """`top` limits the rows of the table and of Markdown; 0 shows all."""
    if form == "json":
        text = _json(comparison)
    elif form == "html":
        text = _html(comparison)
    else:
        text = (_markdown if form == "markdown" else _table)(comparison, top)
    return text.encode(errors="replace")


def _table(comparison: Comparison, top: int) -> str:
    def wrap(sentences: Iterable[str]) -> list[str]:
        return [line for sentence in sentences for line in paragraph(sentence, rest="  ")]

    rows, more = _top_rows(comparison, top)
    sides = [f"{label} {side.name}, {wording.side(side)}" for label, side in _sides(comparison)]
    blocks = [
        wrap([*sides, *wording.place(comparison)]),
        wrap([wording.headline(comparison), *wording.gate(comparison)]),
        wrap([" ".join(wording.evidence(comparison)), *(f"Note: {n}" for n in comparison.notes)]),
        [wording.matching(comparison), *table(wording.HEADER, rows, wording.TEXT_COLUMNS), *more],
    ]
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def _markdown(comparison: Comparison, top: int) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rows, more = _top_rows(comparison, top)
    first = 0 if comparison.matched_by == "layer and kind" else 1
    header = wording.HEADER[first:]
    grid = [
        line(header),
        line("---" if title in wording.TEXT_COLUMNS else "---:" for title in header),
        *(line([*map(_code_cell, row[first:2]), *row[2:]]) for row in rows),
    ]
    blocks = [
        f"### {wording.headline(comparison)}",
        *(f"**{_plain(sentence)}**" for sentence in wording.gate(comparison)),
        "\n".join(
            f"- {label} {_code(side.name)}, {wording.side(side)}"
            for label, side in _sides(comparison)
        ),
        *map(_plain, wording.place(comparison)),
        " ".join(wording.evidence(comparison)),
        *(f"> {_plain(note)}" for note in comparison.notes),
        wording.matching(comparison),
        *(["\n".join(grid)] if rows else []),
        *more,
    ]
    return "\n\n".join(blocks) + "\n"


def _code(name: str) -> str:
    """Inside a code span there are no links, tags or @mentions."""
    name = printable(name)
    fence = "`" * (1 + max(map(len, re.findall("`+", name)), default=0))
    padding = " " if "`" in name else ""
    return f"{fence}{padding}{name}{padding}{fence}" if name else ""


def _code_cell(name: str) -> str:
    # A table splits at a bar before code spans are read, unless a backslash comes right before.
    return re.sub(r"(\\*)\|", r"\1\1\\|", _code(name))


def _plain(sentence: str) -> str:
    """A sentence of ours that may hold names: each word that is not plain becomes code."""
    words = printable(sentence).split(" ")
    return " ".join(w if re.fullmatch(r"[A-Za-z0-9]*%?[.,:]?", w) else _code(w) for w in words)


def _json(comparison: Comparison) -> str:
    rules = comparison.rules
    gate = {"fail_above": rules.fail_above, "per_layer": rules.per_layer, "fails": comparison.fails}
    device = comparison.device
    content = {
        "version": JSON_VERSION,
        "verdict": comparison.verdict,
        "change": asdict(comparison.change),
        "evidence": comparison.evidence,
        "confidence": comparison.confidence,
        "floor_percent": rules.floor if comparison.evidence == "floor" else None,
        "row_floor_percent": rules.row_floor if comparison.row_evidence == "floor" else None,
        "ending": comparison.ending,
        "gate": None if rules.fail_above is None else gate,
        "device": device and {"name": device[0], **asdict(device[1])},
        "before": asdict(comparison.before),
        "after": asdict(comparison.after),
        "notes": [*wording.evidence(comparison), *comparison.notes],
        "matched_by": comparison.matched_by,
        "rows": [asdict(row) for row in comparison.rows],
    }
    return json.dumps(content, indent=2) + "\n"


def _html(comparison: Comparison) -> str:
    from etprof._render import page

    def toned(row: RowChange, cells: list[str]) -> list[page.Cell]:
        tone = _TONES.get("slower" if row.fails else row.verdict, "muted")
        change = row.change or Change(0, 0, 0)
        order = (row.before_ns, row.after_ns, change.percent, change.low)
        numbers = [page.Cell(text, key or 0) for text, key in zip(cells[2:6], order, strict=True)]
        return [*map(page.Cell, cells[:2]), *numbers, page.Cell(cells[6], tone=tone)]

    first = 0 if comparison.matched_by == "layer and kind" else 1
    rows = [row[first:] for row in map(toned, comparison.rows, wording.cells(comparison.rows))]
    figures = [
        (label.strip(": "), duration(side.median_ns), f"{side.name}; {wording.amount(side)}")
        for label, side in _sides(comparison)
    ]
    change = comparison.change
    figures.append(("Change", wording.percent(change.percent), wording.interval(change)))
    sentences = [*wording.gate(comparison), *wording.evidence(comparison), *comparison.notes]
    sentences += wording.place(comparison)
    return page.page(
        "Before and after",
        page.tiles(figures),
        page.card(wording.headline(comparison), *map(page.paragraph, sentences)),
        page.card(
            "What changed",
            page.paragraph(wording.matching(comparison)),
            *([page.table(wording.HEADER[first:], rows, wording.TEXT_COLUMNS)] if rows else []),
        ),
    )


def _sides(comparison: Comparison) -> list[tuple[str, SideSummary]]:
    return [("Before:", comparison.before), ("After: ", comparison.after)]


def _top_rows(comparison: Comparison, top: int) -> tuple[list[list[str]], list[str]]:
    """A row that fails the gate is never left out."""
    shown = [row for n, row in enumerate(comparison.rows) if not top or n < top or row.fails]
    hidden = len(comparison.rows) - len(shown)
    more = [f"({hidden:,} more, with smaller differences)"] if hidden else []
    return wording.cells(shown), more
