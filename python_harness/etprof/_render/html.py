"""The report as one HTML page. The templates, styles and scripts are in web/."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from markupsafe import Markup

from etprof._analysis.profile import Stats
from etprof._render import page, ranking
from etprof._render.content import Report, Section
from etprof._render.html_data import Budget, chart_data
from etprof._render.numbers import measure, percent, plural, shares, size
from etprof._render.page import Cell
from etprof._render.terminal import clip

MAX_BYTES = 9_000_000

_ASSETS = (
    "vendor/uplot/LICENSE",
    "vendor/uplot/uPlot.min.css",
    "vendor/uplot/uPlot.iife.min.js",
    "report.css",
    "common.js",
    "latency.js",
    "timeline.js",
    "lists.js",
    "report.js",
)
_PLACES = {
    "delegate": "Kernels inside delegates",
    "unexplained": "Inside delegates, unexplained",
    "portable": "Operators outside delegates",
    "framework": "Framework overhead",
}
#: A layer of the tree starts open if it has this share of the time.
_OPEN_SHARE = 0.25


@dataclass(frozen=True)
class _Layer:
    name: str
    label: str
    module: str
    source: str
    own: str
    total: str
    share: str
    depth: int
    has_children: bool
    is_open: bool
    #: How many of the layers around it end here.
    closes: int


def render(report: Report) -> str:
    budget = Budget().divided(len(report.sections))
    while True:
        text = _page(report, budget)
        smaller = budget.divided(2)
        if len(text.encode(errors="replace")) <= MAX_BYTES or smaller == budget:
            return text
        budget = smaller


def _page(report: Report, budget: Budget) -> str:
    sections = report.sections
    views = [
        {
            "section": section,
            "notes": section.notes,
            "tiles": _tiles(section),
            "split": _split(section),
            "layers": _layers(section, budget.rows),
            "cards": _cards(section, budget.rows // 4),
        }
        for section in sections
    ]
    return page.page(
        sections[0].title if len(sections) == 1 else plural(len(sections), "profile"),
        page.template("report.html", views=views, skipped=report.skipped),
        assets=_ASSETS,
        data=[chart_data(section, budget) for section in sections],
    )


def _tiles(section: Section) -> list[tuple[str, str, str]]:
    profile, time = section.profile, section.time
    total = f"{time(profile.total_ns)} in total"
    tiles = [("Runs", f"{len(profile.runs):,}", total if len(profile.runs) else "")]
    if steady := section.steady_runs:
        tiles.append(("Median run", time(steady.p50), f"fastest {time(steady.min)}"))
        tiles.append(("90th percentile", time(steady.p90), f"slowest {time(steady.max)}"))
    if first := section.first_runs:
        ratio = f"{first.p50 / steady.p50:.2f}× the median" if steady and steady.p50 else ""
        tiles.append(("First run", time(first.p50), ratio))
    if loads := profile.load_ns:
        tiles.append(("Load", time(sum(loads) / len(loads)), plural(len(loads), "load")))
    if section.has_operators:
        partitions = plural(len({row.partition for row in profile.rows} - {None}), "partition")
        share = percent(profile.delegated_ns / (profile.total_ns or 1))
        tiles.append(("Inside delegates", share, partitions))
    return tiles


def _split(section: Section) -> list[tuple[str, str, str, str, int]]:
    if not section.has_operators:
        return []
    times = dict.fromkeys(_PLACES, 0)
    for row in section.profile.rows:
        times[ranking.place(row)] += row.self_ns
    return [
        (place, _PLACES[place], section.per_run(time), share, time)
        for (place, time), share in zip(times.items(), shares(list(times.values())), strict=True)
    ]


def _layers(section: Section, limit: int) -> list[_Layer]:
    layers, total = section.explanation.layers, section.profile.total_ns or 1
    if len(layers) > limit:  # a layer takes at least as long as those in it, so this stays a tree
        floor = sorted(layer.total_ns for layer in layers)[-limit]
        layers = tuple(layer for layer in layers if layer.total_ns > floor or not layer.depth)
    nodes = []
    around: list[str] = []
    for index, layer in enumerate(layers):
        following = layers[index + 1].depth if index + 1 < len(layers) else 0
        del around[layer.depth :]
        label = layer.name.removeprefix(around[-1] + ".") if around else layer.name
        around.append(layer.name)
        nodes.append(
            _Layer(
                name=clip(layer.name),
                label=("~" if layer.inferred_ns else "") + clip(label),
                module=clip(layer.module),
                source=clip(layer.source),
                own=section.per_run(layer.self_ns) if layer.self_ns else "",
                total=section.per_run(layer.total_ns),
                share=percent(layer.total_ns / total),
                depth=layer.depth,
                has_children=following > layer.depth,
                is_open=layer.total_ns >= _OPEN_SHARE * total,
                closes=max(layer.depth - following, 0),
            )
        )
    return nodes


def _cards(section: Section, limit: int) -> list[Markup]:
    profile = section.profile
    memory: list[list[str | Cell]] = [
        [
            clip(use.name),
            Cell(f"{use.allocations:,}", use.allocations),
            *(Cell(size(n), n) for n in (use.largest_bytes, use.peak_run_bytes, use.total_bytes)),
        ]
        for use in profile.memory
    ]
    spread = ["Count", "Min", "p50", "Max"]
    values: list[list[str | Cell]] = [
        [
            clip(value.name),
            Cell(str(value.instruction_id), value.instruction_id),
            *_spread(value.stats, partial(measure, unit=value.unit)),
        ]
        for value in sorted(profile.values, key=lambda value: (value.unit, -value.stats.total))
    ]
    loads: list[list[str | Cell]] = [
        [clip(step.name), *_spread(step.stats, section.time)]
        for step in sorted(profile.loads, key=lambda step: -step.stats.total)
    ]
    tables = {
        "Backends' own values, which are not added to the times above": (
            ["Name", "Instr", *spread],
            values,
        ),
        "Memory by allocator": (
            ["Name", "Allocations", "Largest", "Most in a run", "Total"],
            memory,
        ),
        "Loading": (["Name", *spread], loads),
    }
    return [
        page.card(
            heading + (f" (first {limit:,} of {len(rows):,})" if len(rows) > limit else ""),
            page.table(header, rows[:limit], ["Name"]),
        )
        for heading, (header, rows) in tables.items()
        if rows
    ]


def _spread(stats: Stats, text: Callable[[float], str]) -> list[Cell]:
    count = Cell(f"{stats.count:,}", stats.count)
    return [count, *(Cell(text(value), value) for value in (stats.min, stats.p50, stats.max))]
