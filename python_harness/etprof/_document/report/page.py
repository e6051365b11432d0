"""The report as a page, cut to a budget so that it stays small for any trace."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from etprof._base.units import percent, plural
from etprof._document import formats
from etprof._document.blocks import (
    Beside,
    Block,
    Cell,
    Choice,
    Column,
    Command,
    Document,
    Figure,
    Figures,
    Note,
    Option,
    Panel,
    Paragraph,
    Table,
    TableRow,
)
from etprof._document.report import answer, links, llm, measures, ranking, runs, summary
from etprof._document.report.content import Report, Section, View
from etprof._document.report.lists import Lists, share_text
from etprof._document.terminal import clip

MAX_BYTES = 9_000_000

_CHOICE = "view"
_MAX_ROWS = 5000
_SLOWEST = 5


@dataclass(frozen=True)
class Budget:
    """How many of each thing the page may hold."""

    rows: int = 40_000
    timelines: int = 200
    slices: int = 300_000
    points: int = 20_000

    def divided(self, parts: int) -> "Budget":
        return Budget(*(max(count // parts, 4) for count in vars(self).values()))


def render(report: Report, before: Sequence[Block]) -> bytes:
    budget = Budget().divided(sum(len(section.views) or 1 for section in report.sections))
    while True:
        content = formats.render(compose(report, budget, before), "html")
        smaller = budget.divided(4)
        if len(content) <= MAX_BYTES or smaller == budget:
            return content
        budget = smaller


def compose(report: Report, budget: Budget, before: Sequence[Block] = ()) -> Document:
    """`budget` is for each group of runs."""
    sections = report.sections
    options, first = [], None
    for number, section in enumerate(sections, 1):
        chosen_view, chosen_run = section.chosen_run or (None, None)
        for index, view in enumerate(section.views or [section]):
            title = summary.heading(section)
            if len(section.groups) > 1 and section.views:
                group = clip(str(section.groups[index].key))
                title = f"{title}: {group}" if len(sections) > 1 else group
            blocks = [
                *(() if before else llm.answer(section)),
                *_opening(section, view, f"{number}.", budget),
                *_view(view, budget, chosen_run if view is chosen_view else None),
                *llm.panels(section, details=True),
                *measures.panels(section, min(budget.rows, _MAX_ROWS) // 4, details=True),
            ]
            options.append(Option(f"{number}.{index + 1}", title, blocks))
            first = first or (options[-1] if view is chosen_view else None)
    options.sort(key=lambda option: option is not first)
    label = "Model and method" if len(sections) > 1 else "Group"
    return Document(
        sections[0].title if len(sections) == 1 else plural(len(sections), "profile"),
        [
            *before,
            *(Note(f"Skipped {message}") for message in report.skipped),
            *([Choice(_CHOICE, label, options)] if len(options) > 1 else options[0].blocks),
        ],
    )


def _opening(section: Section, view: View, prefix: str, budget: Budget) -> Iterator[Block]:
    is_one = len(section.groups) == 1
    facts = [*section.circumstances, summary.identity(section.groups[0]) if is_one else ""]
    yield from answer.blocks(view)
    yield Figures(list(_figures(view)))
    yield Paragraph(" · ".join(filter(None, facts)), "muted")
    yield from map(Note, section.notes if is_one else section.notes + view.skew)
    if section.command_for_operators:
        yield Command(section.command_for_operators)
    yield summary.groups(section, min(budget.rows, _MAX_ROWS), (_CHOICE, prefix))


def _figures(view: View) -> Iterator[Figure]:
    profile, time, timed = view.profile, view.time, view.all_runs
    total = f"{time(profile.total_ns)} in total" if len(profile.runs) else ""
    kept = f"{len(profile.runs):,}"
    yield (
        Figure("Runs kept", kept, f"of {timed.runs:,} timed")
        if timed
        else Figure("Runs", kept, total)
    )
    usual = timed.steady if timed else view.steady_runs
    if usual:
        which = " of all timed" if timed else " of the slow" if profile.only_slow_runs else ""
        yield Figure(f"Median{which or ' run'}", time(usual.p50), f"fastest {time(usual.min)}")
        yield Figure(f"p90{which}", time(usual.p90), f"slowest {time(usual.max)}")
    if first := view.first_runs:
        ratio = f"{first.p50 / usual.p50:.2f}× the median" if usual and usual.p50 else ""
        yield Figure("First run", time(first.p50), ratio)
    if profile.load_ns:
        yield Figure("Load", *summary.load_times(view))
    if profile.has_operators:
        partitions = plural(len({row.partition for row in profile.rows} - {None}), "partition")
        share = percent(view.usual_of(ranking.outside_delegates(view)) / (view.usual_ns or 1))
        yield Figure("Outside delegates", share, partitions)


def _view(view: View, budget: Budget, wanted_run: int | None) -> list[Block]:
    if not len(view.profile.runs):
        return []
    chart = Panel(
        "Latency across runs", [runs.chart(view, budget.points)], "choose a run to see why"
    )
    chosen = Panel("", runs.chosen_run(view, budget.timelines, budget.slices, wanted_run))
    if not view.profile.has_operators:
        return [summary.findings(view), chart, chosen]
    linking = links.Links(view)
    lists = Lists(view, min(budget.rows, _MAX_ROWS), details=True, on_page=linking)
    tables = {
        "Operator": lists.events(),
        "Type": lists.types(),
        "Partition": lists.partitions(),
        "Source line": lists.sources(),
    }
    tabs = [Option(name.split()[0].lower(), name, [t]) for name, t in tables.items() if t.rows]
    blocks: list[Block] = [
        Beside([_slowest(lists), _split(view)]),
        summary.findings(view),
        Panel("Self time", [Choice("by", "Self time by", tabs, tabs=True)], "in a usual run"),
        Panel("Layers", [lists.layer_tree()], view.placed),
        chart,
        chosen,
    ]
    return [linking.around(blocks)]


def _slowest(lists: Lists) -> Panel:
    """The picture under the answer. It has few columns, since the lists below have the rest."""
    if lists.view.explanation.placed_share:
        title, name, table = "Slowest layers", "Layer", lists.layers()
    else:
        title, name, table = "Slowest types of operator", "Type", lists.types()
    kept = [n for n, each in enumerate(table.columns) if each.title in ("Share", "p50", name)]
    rows = [replace(row, cells=[row.cells[n] for n in kept]) for row in table.rows[:_SLOWEST]]
    return Panel(title, [Table([replace(table.columns[n], sums="") for n in kept], rows)])


def _split(view: View) -> Panel:
    times = dict.fromkeys(ranking.PLACES, 0)
    for row, usual_ns in zip(view.profile.rows, view.explanation.usual_ns, strict=True):
        times[ranking.place(row)] += usual_ns
    total = view.usual_ns or 1
    rows = [
        TableRow(
            [
                Cell(share_text(time / total), time, bar=time / total, color=place),
                Cell(view.time(time), time),
                Cell(ranking.PLACES[place], color=place),
            ],
            key=links.place_key(place),
        )
        for place, time in times.items()
    ]
    columns = [Column("Share"), Column("p50"), Column("Where", text=True)]
    return Panel("Inside and outside delegates", [Table(columns, rows)])
