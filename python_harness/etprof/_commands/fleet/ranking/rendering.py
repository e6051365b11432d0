"""A ranking as blocks for people, or as JSON."""

from collections.abc import Iterator
from dataclasses import asdict

from etprof._base.units import duration, percent, plural
from etprof._commands.fleet.gap_table import gap_table
from etprof._commands.fleet.querying.gaps import Gap
from etprof._commands.fleet.ranking.results import Fleet, Group, Section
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
    Verdict,
)
from etprof._document.cells import count_cell, number_cell, time_cell
from etprof._document.judgement import JUDGED, amounts, judged_cells

JSON_VERSION = 1
#: A gap describes a group's usual run only if it covers at least this share of the group's runs.
_MOST = 0.9


def render(fleet: Fleet, form: str) -> bytes:
    """`form` is table, json, markdown or html."""
    if form == "json":
        return formats.json_bytes({"version": JSON_VERSION, **asdict(fleet)})
    name = Column(", ".join(fleet.by).replace("_", " ").capitalize(), text=True)
    panels = [
        Panel(section.title, list(_Section(section, name, form == "html").blocks()))
        for section in fleet.sections
    ]
    runs = fleet.all_runs + fleet.all_failed_runs
    title = f"{plural(runs, 'run') if runs else 'Replies'} by {', '.join(fleet.by)}"
    return formats.render(Document(title, [*panels, *map(Note, fleet.notes)]), form)


class _Section:
    def __init__(self, section: Section, name: Column, on_a_page: bool) -> None:
        self._section, self._name, self._on_a_page = section, name, on_a_page
        self._baselines = {section.baseline, *(group.baseline for group in section.groups)}

    def blocks(self) -> Iterator[Block]:
        section = self._section
        yield from self._answer()
        if self._on_a_page and any(map(self._card, section.groups)):
            yield Paragraph("Choose a row to see why it is slower.", "muted")
        yield self._latencies()
        yield self._replies()
        yield from map(Note, section.notes)
        for group in () if self._on_a_page else section.groups:
            title = f"{group.label} against {group.baseline}"
            yield Panel(_gap_sentence(group, group.gap) if group.gap else title, self._card(group))
        if not any(group.gap for group in section.groups):
            yield from self._heaviest()

    def _answer(self) -> Iterator[Block]:
        compared = [group for group in self._section.groups if group.baseline and group.change]
        if not compared:
            return
        slower = [group for group in compared if group.verdict == "slower"]
        group = (slower or compared)[0]
        assert group.change is not None
        middle, interval = amounts(group.change)
        details = [f"Its usual run, like for like: {middle} ({interval})."]
        # Off a page, the group's card follows with these sentences.
        details += group.worse[:3] if self._on_a_page else []
        if not slower:
            text = f"{group.label} ranks slowest, but within noise of {group.baseline}."
        elif group.change.low > 0:
            text = f"{group.label} is slower than {group.baseline}."
        else:
            text = f"{group.label} is worse than {group.baseline} in part."
        yield Verdict(text, "bad" if slower else "", details)

    def _row(self, group: Group, cells: list[Cell]) -> TableRow:
        is_baseline = group.label == self._section.baseline
        return TableRow([group.label, *cells], opens=self._card(group), pinned=is_baseline)

    def _judged(self, group: Group) -> list[Cell]:
        if group.change:
            cells = judged_cells(group.change, group.verdict or "")
            if group.verdict == "slower" and group.change.low <= 0:
                cells[-1] = Cell("worse in part", tone="bad")
        elif group.all_runs is None:
            cells = judged_cells(None, "not ranked")
        else:
            is_baseline = group.label in self._baselines and len(self._section.groups) > 1
            cells = judged_cells(None, "baseline" if is_baseline else "")
        # A terminal has no room for the interval, which the group's card gives.
        return [
            cell if self._on_a_page or not column.minor else Cell("")
            for column, cell in zip(JUDGED, cells, strict=True)
        ]

    def _latencies(self) -> Table:
        def cells(group: Group) -> list[Cell]:
            runs = group.runs if group.all_runs is None else group.all_runs
            times = group.usual_p50_ns, group.usual_p90_ns, group.usual_p99_ns
            return [
                count_cell(group.processes),
                count_cell(runs + group.all_failed_runs),
                # A trace that kept only slow and failed runs says nothing of the rate.
                _failures(group.all_failed_runs, None if group.all_runs is None else runs),
                _failures(group.died_runs),
                *(time_cell(ns, "-") for ns in times),
                time_cell(group.all_max_ns if self._on_a_page else None),
                number_cell(group.slow_share, percent),
                time_cell(group.p50_ns if group.all_runs is None else None),
                *self._judged(group),
                Cell(group.cause or ""),
            ]

        columns = [
            self._name,
            *(Column(title, minor=True) for title in ("Processes", "Runs", "Failed", "Died")),
            Column("p50"),
            *(
                Column(title, minor=True)
                for title in ("p90", "p99", "Max", "Slow runs", "Their p50")
            ),
            *JUDGED,
            Column("Slow because of", text=True, minor=True),
        ]
        rows = [
            self._row(group, cells(group))
            for group in self._section.groups
            if group.all_runs or group.runs or group.all_failed_runs or group.died_runs
        ]
        return Table(columns, rows)

    def _replies(self) -> Table:
        def rate(value: float | None) -> Cell:
            return number_cell(value, "{:,.1f}".format, "-")

        rows = [
            self._row(
                group,
                [
                    count_cell(replies.count),
                    _failures(replies.failed, replies.count),
                    count_cell(replies.cancelled or None),
                    count_cell(replies.prompt_tokens, "-"),
                    time_cell(replies.ttft_ns, "-"),
                    time_cell(replies.ttft_p90_ns, "-"),
                    rate(replies.prefill_tokens_per_s),
                    rate(replies.decode_tokens_per_s),
                ],
            )
            for group in self._section.groups
            if (replies := group.generations)
        ]
        columns = [
            self._name,
            *(Column(title, minor=True) for title in ("Replies", "Failed", "Cancelled", "Prompt")),
            Column("First token"),
            *(Column(title, minor=True) for title in ("Its p90", "Prefill tok/s")),
            Column("Decode tok/s"),
        ]
        return Table(columns, rows)

    def _card(self, group: Group) -> list[Block]:
        blocks: list[Block] = []
        if group.change and (self._on_a_page or group.gap or group.worse):
            middle, interval = amounts(group.change)
            text = f"Against {group.baseline}, like for like: {middle} ({interval})."
            blocks += [Paragraph(text), *(Paragraph(each, "bad") for each in group.worse)]
        if group.gap:
            blocks += [Paragraph(f"{_gap_sentence(group, group.gap)}.")] * self._on_a_page
            blocks.append(gap_table(group.gap, ("Per run", "Baseline"), self._on_a_page))
        return blocks

    def _heaviest(self) -> Iterator[Block]:
        rows = [
            TableRow([group.label, op.label, time_cell(op.mean_ns), number_cell(op.share, percent)])
            for group in self._section.groups
            for op in group.operators[:1]
        ]
        if rows:
            yield Paragraph("Where the runs that were kept spend most time:")
            columns = [Column("Operator", text=True), Column("Per run"), Column("Share")]
            yield Table([self._name, *columns], rows)


def _gap_sentence(group: Group, gap: Gap) -> str:
    run = "a usual run" if gap.same_inputs else "a usual run, on its own inputs,"
    if gap.runs_share < _MOST:
        run = f"with the inputs that both ran ({gap.runs_share:.0%} of its runs), a run"
    run = "a slow run" if gap.slow_runs_only else run
    return f"{group.label}: {run} is {duration(gap.extra_ns)} over {group.baseline}"


def _failures(count: int, succeeded: int | None = None) -> Cell:
    """As a share, if it is known how many others there were."""
    if not count:
        return Cell("", 0)
    if succeeded is None:
        return Cell(f"{count:,}", count, "bad")
    share = count / (count + succeeded)
    return Cell(percent(share) if share >= 0.0005 else "<0.1%", share, "bad")
