"""The ranked lists of a report. Each adds up to a usual run, so that no slow run decides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from etprof._analysis.layers.results import UNPLACED, LayerTime, SourceTime
from etprof._base.units import percent, shares
from etprof._document.blocks import Cell, Color, Column, Table, TableRow
from etprof._document.cells import count_cell, number_cell
from etprof._document.report import links, ranking
from etprof._document.report.content import View
from etprof._document.report.ranking import Line
from etprof._document.terminal import clip

_Item = TypeVar("_Item", bound=Line | LayerTime | SourceTime)

_FEW_CALLS = 3
_LAYER_WIDTH = 30
#: A layer of the tree starts unfolded if it has this share of the time.
_UNFOLDED_SHARE = 0.25


class _Entry(NamedTuple):
    usual_ns: int
    self_ns: int  #: over all runs
    key: str
    cells: Sequence[Cell | str]
    below: Sequence[str] = ()
    color: Color | None = None
    whole_microseconds: bool = False


@dataclass(frozen=True)
class Lists:
    view: View
    #: Each list shows this many of its slowest entries and sums up the rest; 0 shows all.
    top: int
    details: bool
    #: A page has room for every column, and its rows are linked.
    on_page: links.Links | None = None

    def events(self) -> Table:
        view, details, wide = self.view, self.details, self.on_page is not None
        calls = sum(row.role == "delegate" for row in view.profile.rows)
        lines = ranking.event_lines(
            view, join_calls=bool(self.top) and calls > _FEW_CALLS and not wide
        )

        def entry(line: Line) -> _Entry:
            origin, layer = line.origin, clip(ranking.layer_text(line.origin))
            gflops = origin.gflops if origin and details else None
            p90, longest = self._spread(line)
            where = [
                "" if wide else layer,
                ranking.source_text(origin.source if origin else None),
                origin.backend if origin and line.place == "unexplained" else "",
            ]
            below = [clip("  ".join(filter(None, where))), clip(ranking.shapes_text(origin))]
            cells: list[Cell | str] = [
                p90 if details else "",
                longest,
                number_cell(line.instruction_id, str),
                Cell(clip(line.label), color=line.place),
                layer if wide else "" if details else short_layer(layer),
                Cell(f"{gflops:,.1f}", gflops) if gflops else "",
            ]
            shown = [text for text in below if text and details]
            return _line_entry(line, links.row_key(line.group.rows[0]), cells)._replace(below=shown)

        columns = ["p90", "Max", "Instr", "Operator", "Layer", "GFLOP/s"]
        return self._ranked(columns, ["Operator", "Layer"], lines, entry)

    def types(self) -> Table:
        def entry(line: Line) -> _Entry:
            calls = line.calls / len(self.view.profile.runs)
            text = (
                "" if line.place == "framework" else f"{calls:,.{0 if calls.is_integer() else 1}f}"
            )
            cells: list[Cell | str] = [
                *self._spread(line),
                Cell(text, calls if text else None),
                Cell(clip(line.label), color=line.place),
                {"delegate": "delegate", "portable": "outside"}.get(line.place, ""),
            ]
            return _line_entry(line, links.type_key(line.group.rows[0]), cells)

        columns = ["p90", "Max", "Calls", "Type", "Where"]
        return self._ranked(columns, ["Type", "Where"], ranking.operator_lines(self.view), entry)

    def partitions(self) -> Table:
        view, lines = self.view, ranking.partition_lines(self.view)

        def entry(line: Line) -> _Entry:
            kernels = [row for row in line.group.rows if row.role == "kernel"]
            cells: list[Cell | str] = [
                *self._spread(line),
                number_cell(line.instruction_id, str),
                clip(line.label),
                clip(max(kernels, key=lambda row: row.self_ns).type_label) if kernels else "",
                count_cell(len(kernels)),
                Cell(view.per_run(line.group.unexplained_ns), line.group.unexplained_ns),
            ]
            return _line_entry(line, links.partition_key(line.instruction_id), cells)

        outside = _Entry(
            view.usual_of(ranking.outside_delegates(view)),
            view.profile.total_ns - view.profile.delegated_ns,
            links.partition_key(None),
            ["", "", "", links.OUTSIDE, "", "", ""],
            color="portable",
        )
        columns = ["p90", "Max", "Instr", "Partition", "Slowest", "Kernels", "Unexplained"]
        return self._ranked(
            columns, ["Partition", "Slowest"], lines, entry, [outside] if lines else []
        )

    def layers(self) -> Table:
        def entry(layer: LayerTime) -> _Entry:
            name = ("~" if layer.inferred_ns else "") + layer.name
            cells = [clip(name), clip(layer.module), clip(ranking.source_text(layer.source))]
            return _Entry(layer.usual_ns, layer.self_ns, links.own_layer_key(layer.name), cells)

        columns = ["Layer", "Module", "Source"]
        return self._ranked(columns, columns, self.view.explanation.slowest_layers, entry)

    def sources(self) -> Table:
        def entry(line: SourceTime) -> _Entry:
            cells = [clip(line.source), clip(line.code)]
            return _Entry(line.usual_ns, line.self_ns, links.source_key(line.source), cells)

        columns = ["Source", "Code"]
        lines = sorted(
            self.view.explanation.sources, key=lambda s: (s.source == UNPLACED, -s.usual_ns)
        )
        return self._ranked(columns, columns, lines, entry)

    def layer_tree(self) -> Table:
        view = self.view
        layers, total = _slowest_first(view.explanation.layers), view.usual_ns or 1
        if len(layers) > self.top:  # a layer takes as long as any in it, so this stays a tree
            floor = sorted(layer.usual_total_ns for layer in layers)[-self.top]
            layers = tuple(each for each in layers if each.usual_total_ns > floor or not each.depth)
        rows = []
        around: list[str] = []
        for layer in layers:
            del around[layer.depth :]
            name = layer.name.removeprefix(around[-1] + ".") if around else layer.name
            around.append(layer.name)
            share = layer.usual_total_ns / total
            cells: list[Cell | str] = [
                Cell(share_text(share), bar=share),
                view.time(layer.usual_total_ns),
                view.per_run(layer.total_ns),
                view.time(layer.usual_ns) if layer.self_ns else "",
                ("~" if layer.inferred_ns else "") + clip(name),
                clip(layer.module),
                clip(ranking.source_text(layer.source)),
            ]
            key = links.layer_key(layer.name)
            rows.append(TableRow(cells, (), layer.depth, share >= _UNFOLDED_SHARE, key))
        columns = [
            Column("Share", sums="share"),
            Column("p50", sums="time"),
            Column("Mean", minor=True),
            Column("Self p50", minor=True),
            Column("Layer", text=True),
            *(Column(title, text=True, minor=True) for title in ("Module", "Source")),
        ]
        return Table(columns, rows, tree=True)

    def _spread(self, line: Line) -> list[Cell]:
        per_run = line.group.per_run
        p90, longest = (
            Cell(self.view.time(value, line.whole_microseconds), value)
            for value in (per_run.p90, per_run.max)
        )
        return [p90, longest if self.on_page else Cell("")]

    def _ranked(
        self,
        titles: Sequence[str],
        text: Sequence[str],
        items: Sequence[_Item],
        entry: Callable[[_Item], _Entry],
        first: Sequence[_Entry] = (),
    ) -> Table:
        """The share and the times come before each entry's cells. `text[0]` holds the names."""
        tail = items[self.top :] if self.top else []
        hidden = [item for item in tail if not _always_shown(item) or self.on_page]
        if len(hidden) < 2:
            hidden = []
        left_out = set(map(id, hidden))
        entries = [*first, *(entry(item) for item in items if id(item) not in left_out)]
        if hidden:
            name = f"({len(hidden):,} more)"
            key = self.on_page.join(name, [entry(i).key for i in hidden]) if self.on_page else ""
            cells = [name if title == text[0] else "" for title in titles]
            usual_ns = sum(item.usual_ns for item in hidden)
            entries.append(_Entry(usual_ns, sum(item.self_ns for item in hidden), key, cells))
        times = [each.usual_ns for each in entries]
        # A page rounds each share on its own, so that it is the same in every list and filter.
        total = self.view.usual_ns or 1
        texts = [share_text(time / total) for time in times] if self.on_page else shares(times)
        longest = max(times, default=0) or 1
        rows = [
            TableRow(
                [
                    Cell(share, each.usual_ns, bar=each.usual_ns / longest, color=each.color),
                    Cell(self.view.time(each.usual_ns, each.whole_microseconds), each.usual_ns),
                    Cell(self.view.per_run(each.self_ns, each.whole_microseconds), each.self_ns),
                    *each.cells,
                ],
                each.below,
                key=each.key,
            )
            for each, share in zip(entries, texts, strict=True)
        ]
        columns = [Column(title, title in text, minor=title != text[0]) for title in titles]
        sums = [Column("Share", sums="share"), Column("p50", sums="time")]
        return Table([*sums, Column("Mean", minor=True), *columns], rows)


def share_text(share: float) -> str:
    """A small share gets a second decimal, so that many of them still add up."""
    return f"{share:.2%}" if 0 < share < 0.00995 else percent(share)


def short_layer(text: str) -> str:
    """Leave out the outer modules, which most layers share."""
    if len(text) <= _LAYER_WIDTH:
        return text
    tail = text[1 - _LAYER_WIDTH :].split(".", 1)[-1]
    return ("~…" if text.startswith("~") else "…") + tail


def _slowest_first(tree: Sequence[LayerTime]) -> tuple[LayerTime, ...]:
    """The same flattened tree, with the layers inside each one ordered by their usual time."""
    path: list[tuple[bool, int, str]] = []
    paths = {}
    for layer in tree:
        path[layer.depth :] = [(layer.name == UNPLACED, -layer.usual_total_ns, layer.name)]
        paths[layer] = tuple(path)
    return tuple(sorted(tree, key=paths.__getitem__))


def _always_shown(item: Line | LayerTime | SourceTime) -> bool:
    """Time that nothing explains is never hidden."""
    if isinstance(item, Line):
        return item.place == "unexplained"
    return (item.name if isinstance(item, LayerTime) else item.source) == UNPLACED


def _line_entry(line: Line, key: str, cells: Sequence[Cell | str]) -> _Entry:
    return _Entry(line.usual_ns, line.self_ns, key, cells, (), line.place, line.whole_microseconds)
