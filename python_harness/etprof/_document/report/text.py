"""The report for a terminal, and as Markdown."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from etprof._analysis.stats import Stats
from etprof._base.units import plural
from etprof._document.blocks import Block, Command, Document, Heading, Note, Panel, Paragraph
from etprof._document.report import answer, llm, measures, summary, why
from etprof._document.report.content import Report, Section, View
from etprof._document.report.lists import Lists
from etprof._document.terminal import clip

#: How many groups get their own lists without --details.
_FEW_GROUPS = 3
_MORE = "Add --details for shapes and layers, --top N for more rows, or --run slowest to see why."


def compose(report: Report, top: int, details: bool, before: Sequence[Block]) -> Document:
    """Each list shows its `top` slowest entries and sums up the rest; 0 shows all."""
    blocks = list(before)
    one_run = any(section.chosen_run for section in report.sections)
    for section in report.sections:
        if not one_run:
            blocks += _section(section, top, details, answered=bool(before))
        elif section.chosen_run:
            blocks += _opening(section, top)
            if len(section.groups) > 1:
                blocks.append(Heading(f"Group {clip(str(section.groups[0].key))}"))
            blocks += why.blocks(*section.chosen_run, top)
    if not (details or one_run) and any(s.profile.has_operators for s in report.sections):
        blocks.append(Panel("", [Paragraph(_MORE)]))
    return Document("", blocks)


def _opening(section: Section, top: int) -> list[Block]:
    if len(section.groups) == 1:
        sentences = [summary.identity(section.groups[0]), *_times(section, with_load=True)]
    else:
        sentences = [_total(section), _load(section)]
    return [
        Heading(summary.heading(section)),
        *(Paragraph(text[0].upper() + text[1:]) for text in sentences if text),
        *map(Note, section.notes),
        *([Command(section.command_for_operators)] if section.command_for_operators else []),
        summary.groups(section, top),
    ]


def _section(section: Section, top: int, details: bool, *, answered: bool) -> Iterator[Block]:
    heading, *opening = _opening(section, top)
    yield heading
    yield from () if answered else llm.answer(section, details)
    yield from answer.blocks(section) if len(section.groups) == 1 else ()
    yield from opening
    yield from llm.panels(section, details)
    views = section.views[: None if details else _FEW_GROUPS]
    for group, view in zip(section.groups, views, strict=False):
        if len(section.groups) > 1:
            yield Heading(f"Group {clip(str(group.key))}")
            yield from answer.blocks(view)
            yield from (Paragraph(text[0].upper() + text[1:]) for text in _times(view) if text)
            yield from map(Note, view.skew)
        yield summary.findings(view)
        if view.profile.has_operators:
            yield from _lists(Lists(view, top, details))
    yield from measures.panels(section, top, details)


def _total(view: View) -> str:
    runs, total = len(view.profile.runs), view.profile.total_ns
    return f"{plural(runs, 'run')}: {view.time(total)} in total" if runs else ""


def _load(view: View) -> str:
    return (
        "load " + ", ".join(filter(None, summary.load_times(view))) if view.profile.load_ns else ""
    )


def _times(view: View, with_load: bool = False) -> Iterator[str]:
    profile, time = view.profile, view.time

    def spread(runs: Stats) -> str:
        extremes = f"{time(runs.min)} to {time(runs.max)}"
        return f"median {time(runs.p50)}, p90 {time(runs.p90)}, range {extremes}"

    if len(profile.runs):
        yield f"{_total(view)}, {view.per_run(profile.total_ns)} per run"
    phases = [_load(view) if with_load else ""]
    if first := view.first_runs:
        phases.append(f"first run {time(first.p50)}")
    if steady := view.steady_runs:
        phases.append(("then " if first else "") + spread(steady))
    yield "; ".join(filter(None, phases))
    if (timed := view.all_runs) and timed.steady:
        yield f"With those that were not kept, {plural(timed.runs, 'run')}: {spread(timed.steady)}"


def _lists(lists: Lists) -> Iterator[Block]:
    view, events = lists.view, lists.events()
    yield Panel("Operators by self time", [events, Paragraph("" if lists.details else view.placed)])
    if lists.details:
        yield Panel("By operator type", [lists.types()])
        yield Panel("By partition", [lists.partitions()])
        yield Panel(f"By layer. {view.placed}", [lists.layers()])
        yield Panel("By source line", [lists.sources()])
    elif lists.top and sum(row.does_work for row in view.profile.rows) > lists.top:
        yield Panel("By operator type", [replace(lists, top=(lists.top + 1) // 2).types()])
